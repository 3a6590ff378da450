import type { ToolResult } from "../base/result.ts";
import type { Changed } from "../services/changes/change.ts";

/** The summary, with the id that `undo` takes, then the notes, then any diff, which may be cut. */
export function changeResult({ id, notes }: Changed, summary: string, data: object, diff = ""): ToolResult {
  const lines = [id === undefined ? summary : `${summary} (change ${id})`, ...notes, diff.replace(/\n$/, "")];
  return { text: lines.filter(Boolean).join("\n"), data: { ...data, change_id: id, ...notes.length ? { notes } : {} } };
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
