// The limits that the docs state.
import { file, fresh, functions, lines, many, MB, notebook, rows } from "./samples.ts";
import type { Prepare } from "./trial.ts";

const x = (count: number) => "x".repeat(count);
const text = (bytes: number) => lines(1000).repeat(bytes / 40_000 + 1).slice(0, bytes);
const padded = (start: string, bytes: number) => start.padEnd(bytes);

/** Each is tried at its limit and at one more. `reserve` is for a limit that also counts what surrounds the input. */
export const LIMITS: [what: string, limit: number, prepare: Prepare, reserve?: number][] = [
  ["a message of # bytes", 64 * MB, (n) => ["write", { path: fresh(), content: x(n) }], 200],
  ["edit, a file of # bytes", 256 * MB, (n, it) => [
    "edit",
    { path: file(it, `first\n${text(n - 6)}`), old_string: "first", new_string: "First" },
  ]],
  ["edit, # edits", 1000, (n, it) => [
    "edit",
    { path: file(it, lines(n)), edits: many(n, (at) => ({ old_string: `value${at} `, new_string: "v " })) },
  ]],
  ["search, a pattern of # characters", 32_768, (n) => ["search", { pattern: x(n) }]],
  ["glob, a pattern of # characters", 4096, (n) => ["glob", { pattern: `*${x(n - 1)}` }]],
  ["shell, a command of # bytes", 131_000, (n) => ["shell", { command: `: ${x(n - 2)}` }]],
  ["shell, a variable of # bytes", 131_000, (n) => ["shell", { command: "true", env: { A: x(n) } }], 2],
  ["dag, # steps", 100_000, (n) => ["dag", { commands: many(n, () => "true"), dry_run: true }]],
  ["curl, a body of # bytes", 32_000_000, (n, it) => ["curl", { url: it.publish("/a", text(n), "text/plain") }]],
  ["jq, # bytes of JSON Lines", 64 * MB, (n, it) => [
    "jq",
    { filter: "select(.id == 0)", file: file(it, padded(`{"id":1,"a":"${x(80)}"}\n`.repeat(n / 100), n)) },
  ]],
  ["editor_outline, a file of # bytes", 8 * MB, (n, it) => [
    "editor_symbol",
    { path: file(it, padded(functions(Math.floor(n / 75)), n), ".ts"), symbol: "step1" },
  ]],
  ["database_query, # rows", 1_000_000, (n, it) => [
    "database_query",
    { database: file(it, "", ".db"), sql: rows(n), limit: n },
  ]],
  ["jupyter_read, a notebook of # bytes", 256 * MB, (n, it) => [
    "jupyter_read",
    { path: file(it, padded(notebook(Math.floor(n / 1500)), n), ".ipynb") },
  ]],
  ["memory_store, # characters", 100_000, (n) => ["memory_store", { content: text(n) }]],
  ["vector_index, a document of # characters", 4 * MB, (n) => [
    "vector_index",
    { collection: "a", documents: [{ id: "a", content: text(n) }] },
  ]],
  ["think, # characters", 100_000, (n) => ["think", { thought: text(n) }]],
  ["todo_add, # characters", 20_000, (n) => ["todo_add", { content: text(n) }]],
];
