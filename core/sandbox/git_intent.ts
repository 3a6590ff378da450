// What a command's text says that its git will do. A script's use of git does not show.
import type { Launch } from "../os/child.ts";
import { nameOf } from "../os/paths.ts";
import { aliasesOf, type Repository } from "./git_files.ts";

export interface GitIntent {
  usesGit: boolean;
  /** Whether it goes on to another program, such as a server, and not round a loop. */
  goesOn: boolean;
  beginsWithGit: boolean;
  /** It moves the work tree to another commit. */
  checksOut: boolean;
  /** It also takes uncommitted changes away. */
  cleans: boolean;
  commits: boolean;
  showsChanges: boolean;
  appliesPatch: boolean;
  /** It applies one with `git am`, or with a git that it names by its path. */
  appliesUnseen: boolean;
  runsHooks: boolean;
  /** It names a manager of hooks. Those put unstaged changes away while they work. */
  runsManager: boolean;
  stagesAll: boolean;
  /** The words of its `git add`. */
  staged: string[];
  /** The last part of each work tree that it removes or moves. */
  movedWorktrees: string[];
}

export function intentOf({ program, args, cwd }: Launch, repositories: readonly Repository[]): GitIntent {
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
  const steps = text.split(/[;&|\n]+/).filter((it) => it.trim());
  const lastGit = steps.findLastIndex((it) => /\bgit\b/.test(it));
  return {
    usesGit: start >= 0,
    goesOn: lastGit < steps.length - 1 && !/\b(do|while|until)\s/.test(steps.slice(0, lastGit + 1).join(" ")),
    beginsWithGit: start >= 0 && steps.slice(0, lastGit).every((it) => /\b(git|cd)\s/.test(it)),
    // A new work tree would inherit the patterns of a sparse checkout.
    checksOut: (cleans || moves) && !/\bworktree\s+add\b/.test(text),
    cleans,
    commits: has("add commit"),
    showsChanges: has("status"),
    runsHooks: has("commit push"),
    runsManager: /\b(pre[-_]?commit|prek|lint-staged|lefthook)(?![\w-])/.test(text.replace(/(hooks|husky)\/\S+/g, "")),
    stagesAll: /\bcommit\s+(-\S+\s+)*(-[a-z]*a[a-z]*|--all)\s|\badd\s+(-A|-u|--all)\s*($|[;&])/.test(`${text} `) ||
      (/\badd\s+(-A\s+)?\.\s*($|[;&])/.test(text) && repositories.some(({ root }) => root === cwd)),
    staged: args.join(" ").match(/\bgit\s+add\s[^;&|\n]*/g)?.join(" ").split(/[\s"']+/).filter(Boolean) ?? [],
    movedWorktrees: [...text.matchAll(/\bworktree\s+(?:remove|move)\s+(?:-\S+\s+)*["']?([^\s;&|"']+)/g)]
      .map(([, path]) => nameOf(path.replace(/\/+$/, ""))),
    appliesPatch: has("apply"),
    // An option that leaves part of a patch out counts for its own call alone.
    appliesUnseen: [...text.matchAll(/(?:\bgit(?:\s+(?:-[Cc]\s+\S+|-\S+))*\s+am|\s\S*\/git\s+apply)\b([^;&|\n]*)/g)]
      .some(([, rest]) => !/\s--(check|stat|numstat|cached|(ex|in)clude)\b/.test(rest)),
  };
}
