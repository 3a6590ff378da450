// What a command's text says that its git will do. A script's use of git does not show.
import { ToolError } from "../base/error.ts";
import type { Launch } from "../os/child.ts";
import { absolutePath, childOf, isWithin, relativeWithin } from "../os/paths.ts";
import { aliasesOf, isInWorkTree, type Repository, smallFile } from "./git_files.ts";
import { unlessClosed } from "./tool_folders.ts";

const MAX_PATCH_BYTES = 16 * 1024 * 1024;
const MAX_WORDS = 200;

export interface GitIntent {
  usesGit: boolean;
  /** It moves the work tree to another commit. */
  checksOut: boolean;
  /** It also takes uncommitted changes away. */
  cleans: boolean;
  commits: boolean;
  appliesPatch: boolean;
}

export function intentOf({ program, args }: Launch, repositories: readonly Repository[]): GitIntent {
  const text = [program, ...args].join(" ");
  const start = text.search(/\bgit\b/);
  const words = new Set(start < 0 ? [] : text.slice(start).split(/[\s;&|()'"]+/));
  for (const [name, expansion] of words.size ? repositories.flatMap(aliasesOf) : []) {
    if (words.has(name)) { for (const word of expansion.split(/[\s;&|()'"!]+/)) words.add(word); }
  }
  const has = (list: string): boolean => list.split(" ").some((word) => words.has(word));
  const cleans = has("stash --autostash") || (has("reset") && has("--hard"));
  const moves = has("checkout switch pull merge rebase cherry-pick revert am bisect") ||
    (has("reset") && has("--merge --keep"));
  return {
    usesGit: start >= 0,
    // A new work tree would inherit the patterns of a sparse checkout.
    checksOut: (cleans || moves) && !/\bworktree\s+add\b/.test(text),
    cleans,
    commits: has("add commit"),
    appliesPatch: /\bgit(\s+-\S+)*\s+(apply|am)\b/.test(text) &&
      !/\s--(check|stat|numstat|cached|(ex|in)clude)\b/.test(text),
  };
}

/** git removes every file of a patch before it writes any, so one that it cannot write would lose the others. */
export function refusePatchOf(paths: readonly string[], { args, cwd }: Launch, repository: Repository): void {
  const words = args.join(" ").split(/[\s;&|()<>'"]+/, MAX_WORDS).filter((word) => /^[^\0]{1,1000}$/.test(word));
  const files = words.map((word) => absolutePath(word, cwd)).filter((file) => !/^\/(dev|proc)\//.test(file));
  for (const text of [...args, ...files.map((file) => unlessClosed(() => smallFile(file, MAX_PATCH_BYTES)) ?? "")]) {
    for (const [, name] of text.matchAll(/^(?:--- a\/|\+\+\+ b\/|rename (?:from|to) )([^\t\r\n]+)/gm)) {
      const target = childOf(repository.root, name);
      const path = paths.find((it) => isInWorkTree(repository, it) && isWithin(it, target));
      if (!path) continue;
      const message =
        `The command was not started: its patch changes ${relativeWithin(repository.root, path)}, which the ` +
        "guard covers, and git would delete the patch's other files before it failed. Leave that out with --exclude, " +
        "use the patch tool, or `escalate`, which asks the user for one run outside the sandbox.";
      throw new ToolError("permission_denied", message);
    }
  }
}
