import type { Changed } from "../host/changes/change.ts";
import type { ToolResult } from "./result.ts";

/** A change to code as its result: what was done, the notes on it, and then the diff, which may be cut. */
export function changeResult(summary: string, changed: Changed, preview?: boolean, data: object = {}): ToolResult {
  const { id, files, diff, notes } = changed;
  const heading = preview
    ? `Preview, with nothing written: ${summary}`
    : id
    ? `${summary} (change ${id})`
    : "Nothing had to change.";
  return {
    text: [heading, ...notes, diff].filter(Boolean).join("\n"),
    data: { ...data, change_id: id, files, diff, notes },
  };
}

/** Such as `1 file` or `2 files`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}
