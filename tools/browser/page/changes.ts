import { diffArrays } from "diff";
import type { Line } from "./outline.ts";

const MAX_EDITS = 2000;
const MAX_REMOVED_SHOWN = 10;

/**
 * How an outline changed: `+` is new, `~` is the new form of a known ref, and `-` is gone.
 * It gives `undefined` when so little is left that the new outline itself is the better answer.
 */
export function changesBetween(before: readonly Line[], after: readonly Line[]): string[] | undefined {
  const [oldRefs, newRefs] = [before, after].map((lines) => new Set(lines.map((line) => line.ref).filter(Boolean)));
  if ([...newRefs].every((ref) => !oldRefs.has(ref)) && oldRefs.size + newRefs.size > 0) return undefined;
  const parts = diffArrays([...before], [...after], {
    comparator: (a: Line, b: Line) => a.text === b.text,
    maxEditLength: MAX_EDITS,
  });
  if (!parts) return undefined;
  const oldTexts = new Set(before.map((line) => line.text));
  const changes: string[] = [];
  for (const { added, removed, value } of parts) {
    if (removed) changes.push(...summarise(value.filter((line) => !newRefs.has(line.ref))));
    if (!added) continue;
    const outdent = value.reduce((least, line) => Math.min(least, line.depth), Infinity);
    for (const { ref, text, depth } of value) {
      const moved = oldRefs.has(ref) && oldTexts.has(text);
      changes.push(`${oldRefs.has(ref) ? "~" : "+"} ${" ".repeat(depth - outdent)}${text}${moved ? " (moved)" : ""}`);
    }
  }
  return changes;
}

/** What is gone needs no detail: the outermost lines, and a count of the others. */
function summarise(gone: readonly Line[]): string[] {
  const outermost: Line[] = [];
  for (const line of gone) if (line.depth <= (outermost.at(-1)?.depth ?? Infinity)) outermost.push(line);
  const shown = outermost.slice(0, MAX_REMOVED_SHOWN).map((line) => `- ${line.text}`);
  if (gone.length > shown.length) shown[shown.length - 1] += ` (and ${gone.length - shown.length} more lines)`;
  return shown;
}
