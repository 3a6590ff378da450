import { DatabaseSync } from "node:sqlite";
import { concatBytes, readChunks, statIfPresent, writeAll } from "../../core/kit/system.ts";
import { messageOf, ToolError } from "../../core/kit/tool.ts";
import type { Answer, Request } from "./results.ts";
import { SqliteSession } from "./sqlite_session.ts";

const BUSY_MS = 30_000;
const ROWS_A_LINE = 1000;

function answer(path: string, request: Request): Answer {
  const isNew = path !== ":memory:" && !statIfPresent(path);
  try {
    using database = new DatabaseSync(path, { readOnly: request.mode === "read", timeout: BUSY_MS });
    const { sets, notes } = new SqliteSession(database, request).run();
    return { sets, notes };
  } catch (error) {
    // A mistyped path must not leave an empty database behind.
    if (isNew && statIfPresent(path)?.size === 0) Deno.removeSync(path);
    throw error;
  }
}

const { path, request } = JSON.parse(
  new TextDecoder().decode(concatBytes(await Array.fromAsync(readChunks(Deno.stdin)))),
);
let reply: { answer: Answer } | { error: object };
try {
  reply = { answer: answer(path, request) };
} catch (error) {
  const code = error instanceof ToolError ? error.code : "database_error";
  reply = { error: { code, message: messageOf(error) } };
}
// The rows follow in lines of their own, each with its set's index, so that the caller can parse them in slices.
const rowsOfSets = "answer" in reply ? reply.answer.sets.map((set) => set.rows.splice(0)) : [];
writeAll(Deno.stdout, `${JSON.stringify(reply)}\n`);
for (const [index, rows] of rowsOfSets.entries()) {
  for (let at = 0; at < rows.length; at += ROWS_A_LINE) {
    writeAll(Deno.stdout, `${JSON.stringify([index, rows.slice(at, at + ROWS_A_LINE)])}\n`);
  }
}
