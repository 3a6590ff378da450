// Walking and watching a folder.
export { IgnoreRules } from "../os/gitignore.ts";
export { MAX_WATCHED_FOLDERS, type TreeChange, TreeWatch } from "../os/tree_watch.ts";
export { FileTree, type SkipReason, withoutDot } from "../services/file_tree.ts";
export { type Accesses, AccessWatch } from "../os/access_watch.ts";
