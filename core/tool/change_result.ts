import type { ToolResult } from "../base/result.ts";
import { fullyVisible, withoutUnseen } from "../protocol/wording.ts";
import type { Changed } from "../services/changes/change.ts";

/** The longest diff that is looked at for a change that cannot be seen. */
const SMALL_DIFF = 100_000;

/** The summary, with the id that `undo` takes, then the notes, then any diff, which may be cut. */
export function changeResult({ id, notes }: Changed, summary: string, data: object, diff = ""): ToolResult {
  const lines = [
    id === undefined ? summary : `${summary} (change ${id})`,
    ...notes,
    unseenNote(diff),
    diff.replace(/\n$/, ""),
  ];
  return { text: lines.filter(Boolean).join("\n"), data: { ...data, change_id: id, ...notes.length ? { notes } : {} } };
}

/** For a diff in which a line seems to be replaced by itself. */
function unseenNote(diff: string): string {
  if (diff.length > SMALL_DIFF || withoutUnseen(diff) === diff) return "";
  const lines = (sign: string): string[] => diff.split("\n").filter((it) => it[0] === sign).map((it) => it.slice(1));
  const [removed, added] = [lines("-"), new Set(lines("+"))];
  const alike = new Map([...added].map((line) => [withoutUnseen(line), line]));
  const was = removed.find((line) => !added.has(line) && alike.has(withoutUnseen(line)));
  if (was === undefined) return "";
  const [before, after] = [was, alike.get(withoutUnseen(was))!].map((line) => fullyVisible(line).slice(0, 200));
  return `A line differs only by a character that cannot be seen: "${before}" became "${after}".`;
}

/** The result of a change to code, which always gives its files and its diff. */
export function diffResult(changed: Changed, summary: string, data: object, preview?: boolean): ToolResult {
  const { id, files, diff, notes } = changed;
  const heading = preview ? `Preview, with nothing written: ${summary}` : id ? summary : "Nothing had to change.";
  return changeResult(changed, heading, { ...data, files, diff, notes }, diff);
}

/** Such as `1 file` or `2 files`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}
