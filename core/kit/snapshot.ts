// Snapshots of a tree, and what differs between two of them.
export { type Difference, differences, type Entry, entryAt, isSameInode, walk } from "../os/snapshot/entry.ts";
export { hashBytes } from "../os/snapshot/hash.ts";
export { type Choice, type ScanOptions, TreeScanner } from "../os/snapshot/scanner.ts";
export { loadSnapshot, saveSnapshot } from "../os/snapshot/stored.ts";
export { ContentStore, writeUnflushed } from "../os/snapshot/content_store.ts";
