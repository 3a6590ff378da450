// How a failed request is worded, alike for every engine.
import { ToolError } from "../../core/kit/tool.ts";

export const NO_STATEMENT = "The SQL holds no statement.";
export const ONE_STATEMENT = "Give one statement: only database_execute, without params, takes several.";
export const CONNECTION_LOST = "The connection was lost, so check whether the change was committed.";

/** `reason` is the engine's own, if it gave one. */
export function notAQuery(reason?: string): ToolError {
  const message = "database_query only reads, and takes a statement that returns rows. Use database_execute.";
  return new ToolError("read_only", reason ? `${reason} ${message}` : message);
}

/** Where a write failed. A deferred constraint is checked only by the commit. */
export function failedAt(finished: number, committing = false): string {
  return committing ? "The commit failed: " : finished ? `Statement ${finished + 1} failed: ` : "";
}

/** What a failed write leaves behind, when so many statements had finished, and the first so many were committed. */
export function aftermath(finished: number, committed: number): string {
  if (!committed) return "The transaction was rolled back.";
  if (committed === finished) return "Statements before this one were already committed.";
  return `Everything up to statement ${committed} was already committed, and the rest was rolled back.`;
}
