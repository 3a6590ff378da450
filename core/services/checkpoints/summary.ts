import { listed } from "../../base/words.ts";
import { relativeWithin } from "../../os/paths.ts";
import type { Difference } from "../../os/snapshot/entry.ts";
import type { Scope } from "../../policy/scope.ts";
import type { Attributed } from "./attribution.ts";
import type { Coverage } from "./coverage.ts";

const NAMED = 3;
const MAX_NAME_LENGTH = 80;

/**
 * One line with the counts, the first few names and the id. Ignored and denied files are only counted.
 * `apart` are the call's changes that have entries of their own, such as outputs restored from a cache.
 */
export function summaryOf(
  found: Attributed,
  id: string | undefined,
  apart: string[],
  scope: Scope,
  coverage: Coverage,
): string | undefined {
  const isShown = (path: string): boolean => !scope.permissions.isDenied(path) && !coverage.ignores(path);
  const list = (verb: string, paths: string[]): string[] => {
    const names = paths.values().filter(isShown).take(NAMED).map((it) => nameFor(scope.workspace, it)).toArray();
    const rest = names.length === paths.length ? [] : [names.length ? "…" : "ignored or denied"];
    return paths.length > 0 ? [`${verb} ${paths.length} (${[...names, ...rest].join(", ")})`] : [];
  };
  // A folder is named only if nothing in it is.
  const isLeaf = ({ before, after }: Difference): boolean =>
    Boolean(before && after) || !(before ?? after)!.entries?.length;
  const leaves = [...found.early, ...found.own].filter(isLeaf);
  const where = (test: (it: Difference) => unknown): string[] => [...new Set(leaves.filter(test).map((it) => it.path))];
  const counts = [
    ...list("changed", where(({ before, after }) => before && after)),
    ...list("created", where(({ before }) => !before)),
    ...list("removed", where(({ after }) => !after)),
    ...list("moved", found.moves.map(({ from }) => from)),
  ];
  const sentences = [
    ...id === undefined ? [] : [`Files ${counts.join(", ") || "changed: only folders"}. undo ${id} takes that back.`],
    ...apart.length > 0 ? [`Its steps made change ${listed(apart.map(String), NAMED)}, for undo by id.`] : [],
    ...list("Could not save", found.uncovered).map((it) => `${it}: too large, unreadable, or moved in from elsewhere.`),
  ];
  return sentences.join(" ") || undefined;
}

function nameFor(workspace: string, path: string): string {
  const name = relativeWithin(workspace, path);
  const short = name.length > MAX_NAME_LENGTH ? `…${name.slice(-MAX_NAME_LENGTH).toWellFormed()}` : name;
  return /\p{Cc}/u.test(short) ? JSON.stringify(short) : short;
}
