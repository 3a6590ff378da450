// docs/files.md and docs/undo.md
import { rmSync } from "node:fs";
import { until } from "../../../support/wait.ts";
import { pdf, png, swollenPdf, xlsx } from "../documents.ts";
import { file, fresh, GB, grown, many, MB, sparse, text, upTo, x } from "../samples.ts";
import type { Call, Stage } from "../stage.ts";
import type { Limit } from "./limit.ts";

const MORE = { says: /offset/ };
const edited = (n: number, it: Stage) => file(it, `first\n${text(n - 6)}`);
const edit = (
  n: number,
  it: Stage,
): Call => ["edit", { path: edited(n, it), old_string: "first", new_string: "First" }];

/** The first look at a large workspace outlasts the command that starts it. */
const onceCovered = (stage: Stage) => () =>
  until("a checkpoint", async () => {
    const reply = await stage.attempt("shell", { command: "date +%N > mark" });
    return /undo \d+ takes|holds over/.test(reply.text) && reply;
  }, 100);

/** Changes a moved file behind hanzo's back, keeping its size and time. */
async function undoTampered(stage: Stage, path: string, inside = "") {
  const destination = fresh();
  const time = new Date(1e12);
  Deno.utimeSync(stage.project.path(path + inside), time, time);
  await stage.call("move", { path, destination });
  using moved = Deno.openSync(stage.project.path(destination + inside), { write: true });
  moved.writeSync(Uint8Array.of(1));
  moved.utimeSync(time, time);
  return async () => ({ ...await stage.attempt("undo", {}), isError: false });
}

export const FILE_LIMITS: Limit[] = [
  ["read, a page of # lines", 2000, (n, it) => ["read", { path: file(it, "a\n".repeat(n)) }], MORE],
  ["search, # matches", 100, (n, it) => ["search", { path: file(it, "a\n".repeat(n)), pattern: "a" }], MORE],
  ["glob, # paths", 200, (n, it) => ["glob", { path: grown(it, n), pattern: "**/*" }], MORE],
  ["ls, # entries", 500, (n, it) => ["ls", { path: grown(it, n) }], MORE],
  ["read, the hash of # bytes", 8 * MB, (n, it) => ["read", { path: file(it, text(n)) }], { loses: /sha256/ }],
  ["stat, the hash of # bytes", 2 * GB, (n, it) => ["stat", { path: sparse(it, n) }], { loses: /[0-9a-f]{64}/ }],
  ["read, line numbers from the end of # bytes", 2 * GB, (n, it) => {
    const path = sparse(it, n - 1, text(10_000));
    Deno.writeTextFileSync(it.project.path(path), "\nlast\n", { append: true });
    return ["read", { path, offset: -1 }];
  }, { says: /-1\tlast/ }],
  ["read, an image of # bytes", 3_750_000, (n, it) => ["read", { path: file(it, png(1, n), ".png") }]],
  ["read, an image of # pixels a side", 8000, (n, it) => ["read", { path: file(it, png(n), ".png") }]],
  ["read, a document of # bytes", 128 * MB, (n, it) => ["read", { path: file(it, pdf(1, n), ".pdf") }]],
  ["read, a document of # characters", 16 * MB, (n, it) => [
    "read",
    { path: file(it, xlsx(Math.floor(n / 1007), () => x(1000)), ".xlsx") },
  ], { within: 20_000 }],
  ["read, a document that takes # bytes to parse", GB, (n, it) => [
    "read",
    { path: file(it, swollenPdf(n), ".pdf") },
  ], { within: 0.75 * GB, slow: true }],
  ["edit, a file of # bytes", 256 * MB, edit],
  ["edit, the diff of # bytes", 16 * MB, edit, { loses: /^\+First/m }],
  ["patch, a file of # bytes", 256 * MB, (n, it) => [
    "patch",
    { patch: `*** Begin Patch\n*** Update File: ${edited(n, it)}\n@@\n-first\n+First\n*** End Patch` },
  ]],
  ["replace, # files", 10_000, (n, it) => ["replace", { path: grown(it, n, "x"), pattern: "x", replacement: "xx" }], {
    slow: true,
  }],
  ["search, a line of # bytes", 500, (n, it) => ["search", { path: file(it, x(n)), pattern: "^x" }], { says: /…/ }],
  ["search, # bytes a page for a person", 64 * MB, (n, it) => {
    const path = file(it, `${x(449)}\n`.repeat(n / 500));
    return () => it.run(["fs", "search", "^x", path, "--json"]);
  }, { says: /"next_offset":\d/, within: 8 * MB }],
  ["glob, a pattern of # characters", 4096, (n) => ["glob", { pattern: `*${x(n - 1)}` }]],

  ["undo, comparing # bytes by content", 64 * MB, (n, it) => undoTampered(it, sparse(it, n)), { loses: /stale_file/ }],
  ["undo, comparing # entries by content", 2000, (n, it) => {
    const path = fresh();
    many(n - 1, (at) => it.project.write(`${path}/${at}`, "x"));
    return undoTampered(it, path, "/0");
  }, { loses: /stale_file/ }],
  ["undo, # changes back", 500, async (n, it) => {
    await upTo(it, n, () => it.call("write", { path: fresh(), content: "" }));
    return ["undo", { id: "1", preview: true }];
  }],
  ["undo, # bytes back", 512 * MB, async (n, it) => {
    const first = await it.call("remove", { path: sparse(it, n - MB) });
    await it.call("remove", { path: sparse(it, MB) });
    return ["undo", { id: /change (\d+)/.exec(first)![1], preview: true }];
  }],
  ["checkpoints, a file of # bytes", 16 * MB, (n, it) => ["shell", { command: `rm ${sparse(it, n)}` }], {
    says: /Could not save 1/,
  }],
  ["checkpoints, an ignored file of # bytes", 256 * 1024, (n, it) => {
    it.project.write(".gitignore", "*.txt");
    return ["shell", { command: `rm ${sparse(it, n)}` }];
  }, { loses: /undo \d+/ }],
  ["checkpoints, # entries", 100_000, (n, it) => (grown(it, n - 2), onceCovered(it)), {
    says: /holds over/,
    slow: true,
  }],
  ["checkpoints, # bytes", 512 * MB, async (n, it) => {
    await upTo(it, n / MB, () => sparse(it, MB));
    rmSync(`${it.project.home}/undo`, { recursive: true, force: true });
    return onceCovered(it);
  }, { says: /holds over/, within: MB }],
];
