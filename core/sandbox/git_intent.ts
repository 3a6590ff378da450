// What a command's text says that its git will do. A script's use of git does not show.
import type { Launch } from "../os/child.ts";
import { aliasesOf, type Repository } from "./git_files.ts";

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
    // Options that only look at a patch, or leave part of it out, count for their own call alone.
    appliesPatch: [...text.matchAll(/\bgit(?:\s+(?:-C\s+\S+|-\S+))*\s+(?:apply|am)\b([^;&|\n]*)/g)]
      .some(([, rest]) => !/\s--(check|stat|numstat|cached|(ex|in)clude)\b/.test(rest)),
  };
}
