import { lstatIfPresent } from "../../core/kit/system.ts";
import { counted } from "../../core/kit/tool.ts";
import type { FileTree, SkipReason } from "../../core/kit/tree.ts";
import type { Page } from "./page.ts";

export type Skipped = Partial<Record<SkipReason, number>>;

const WORDING: Record<SkipReason, (count: number) => string> = {
  unreadable: (count) => `${counted(count, "path")} that could not be read`,
  binary: (count) => `${counted(count, "binary file")}`,
  ignored: (count) => `${counted(count, "ignored file or folder", "ignored files or folders")}`,
  links: (count) => `${counted(count, "link")}`,
  denied: (count) => counted(count, "denied file"),
};

/** How many paths that might have matched were passed over. A folder might hold anything. */
export function countSkipped(tree: FileTree | undefined, wanted: (name: string) => boolean): Skipped | undefined {
  const counts = Object.entries(tree?.skipped ?? {}).map(([reason, names]): [string, number] => {
    const mightMatch = (name: string): boolean =>
      reason === "unreadable" || wanted(name) || lstatIfPresent(tree!.realPath(name))?.isFile === false;
    return [reason, [...names].filter(mightMatch).length];
  }).filter(([, count]) => count > 0);
  return counts.length > 0 ? Object.fromEntries(counts) : undefined;
}

export function skippedNote(skipped: Skipped = {}): string[] {
  const reasons = (Object.keys(skipped) as SkipReason[]).filter((reason) => skipped[reason]);
  return reasons.length > 0 ? [`Skipped ${reasons.map((it) => WORDING[it](skipped[it]!)).join(", ")}.`] : [];
}

/** Says why a result of glob or search may hold less than was hoped for. Beside matches, only a fault is worth a line. */
export function treeNotes(skipped: Skipped = {}, page: Page<unknown>, found: number, hint = ""): string[] {
  const notes = skippedNote(found === 0 ? skipped : { unreadable: skipped.unreadable });
  if (page.items.length > 0) return notes;
  if (found === 0 && skipped.ignored) notes.push("Ignored files are left out without include_ignored.");
  return [
    found > 0 && page.offset > 0 ? `There are no matches past offset ${page.offset}.` : `No matches.${hint}`,
    ...notes,
  ];
}
