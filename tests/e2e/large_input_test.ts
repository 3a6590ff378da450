// Inputs so large that another process works on them: the results are the same, and the work can be stopped.
import assert from "node:assert/strict";
import fc from "fast-check";
import { Pace } from "../../core/base/sleep.ts";
import { MAX_EDITED_IN_THREAD } from "../../core/services/changes/edit_bytes.ts";
import { connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";
import { RawServer } from "../support/raw_server.ts";
import { isRunning, until } from "../support/wait.ts";

const FILLER = `${"x".repeat(998)}\r\n`.repeat(MAX_EDITED_IN_THREAD / 1000 + 1);
const latin1 = (text: string) => Buffer.from(text, "latin1");

Deno.test("edit, patch and replace keep a large file's other bytes, and report as for a small one", async () => {
  using project = new Project({ "a.txt": latin1(`caf\xe9 one\r\ntwo\r\n${FILLER}end`) });
  await using server = await connect(project, { args: ["--tools", "all"] });
  const path = "a.txt";
  for (
    const [name, input, reply] of [
      ["edit", { path, old_string: "one\ntwo", new_string: "été\n2" }, /1 replacement/],
      ["edit", { path, old_string: "café  été", new_string: "" }, /old_string_not_found[^]*1\tcafé été/],
      ["patch", { patch: "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n café été\n-2\n+3\n" }, /Leniency for a\.txt/],
      ["patch", { patch: "*** Begin Patch\n*** Update File: a.txt\n@@\n-3\n+4é\n*** End Patch" }, /Changed a\.txt/],
      ["replace", { path, pattern: "(\\d)é|d$", replacement: "<$1>" }, /2 replacements/],
    ]
  ) assert.match((await server.call(name, input)).text, reply);
  assert.ok(latin1(`caf\xe9 \xe9t\xe9\r\n<4>\r\n${FILLER}en<>`).equals(Deno.readFileSync(project.path(path))));
});

Deno.test("an edit of a large file that would take minutes stops no other call, and ends when cancelled", async () => {
  using project = new Project({ "a.txt": `<0>${FILLER}` });
  await using server = new RawServer(project);
  const edits = Array.from({ length: 1000 }, (_, at) => ({ old_string: `<${at}>`, new_string: `<${at + 1}>` }));
  const id = server.call("edit", { path: "a.txt", edits });
  const helper = await until("the helper", async () => {
    const { stdout } = await project.run(["-P", String(server.process.pid), "-f", "rewriting.entry"], {}, "pgrep");
    return Number(stdout);
  });
  await server.reply(server.request("ping"));
  server.notify("notifications/cancelled", { requestId: id });
  await until("the helper to end", () => !isRunning(helper));
  assert.ok(project.read("a.txt").startsWith("<0>"));
});

Deno.test("a large notebook is read, edited and marked as stale like a small one", async () => {
  const cell = (id: string, text: string) => ({
    cell_type: "code",
    execution_count: 1,
    id,
    metadata: {},
    outputs: [{ name: "stdout", output_type: "stream", text }],
    source: [`print("${id}")`],
  });
  const notebook = { cells: [cell("a", FILLER), cell("b", "é")], metadata: {}, nbformat: 4, nbformat_minor: 5 };
  const text = JSON.stringify(notebook, null, 1);
  using project = new Project({ "a.ipynb": text, "cut.ipynb": text.slice(0, -9) });
  await using server = await connect(project, { args: ["--tools", "all"] });
  await server.call("jupyter_edit", { path: "a.ipynb", mode: "replace", cell: "b", source: "2" });
  assert.ok(project.read("a.ipynb") === text.replace('print(\\"b\\")', "2"));
  assert.match((await server.call("jupyter_read", { path: "a.ipynb", cell: 2 })).text, /2 cells[^]*\n2\n.*stale.*\né/);
  assert.match((await server.call("jupyter_read", { path: "cut.ipynb" })).text, /invalid_notebook/);
});

Deno.test("a large task file, memory export and source file are read whole, or refused with the place", async () => {
  const tasks = Array.from({ length: 3000 }, (_, at) => `  t${at}: { run: echo ${at} }\n`).join("");
  const memories = Array.from({ length: 30 }, (_, at) => ({ id: `m${at}`, content: `word${at}`.padEnd(80_000, " .") }));
  using project = new Project({
    "hanzo.yaml": `tasks:\n${tasks}`,
    "twice.yaml": `tasks:\n${tasks}  t7: { run: echo }\n`,
    "after.yaml": `tasks:\n${tasks}  u: { run: echo, after: [missing] }\n`,
    "all.json": JSON.stringify({ version: 1, memories }),
    "a.ts": `${"// filler\n".repeat(16_000)}function needle() {\n  return 1;\n}\n`,
  });
  await using server = await connect(project, { args: ["--tools", "all"] });
  for (
    const [name, input, reply] of [
      ["run", { tasks: ["t2999"] }, /^2999$/m],
      ["run", { file: "twice.yaml", tasks: ["t1"] }, /twice\.yaml:3002:3: .*unique/],
      ["run", { file: "after.yaml", tasks: ["u"] }, /after\.yaml:3002:\d+: /],
      ["memory_import", { path: "all.json" }, /Imported 30,/],
      ["vector_index", { collection: "a", path: "a.ts" }, /1/],
      ["vector_search", { collection: "a", query: "needle" }, /a\.ts:16001-16003.*needle/],
    ]
  ) assert.match((await server.call(name, input)).text, reply);
});

Deno.test("a sort with rests gives the order of a plain one", async () => {
  const [numbers] = fc.sample(fc.array(fc.nat(500), { minLength: 20_000, maxLength: 40_000 }), { seed: 1, numRuns: 1 });
  const items = [...numbers.entries()];
  const compare = (a: number[], b: number[]) => a[1] - b[1];
  assert.deepEqual(await new Pace().sort(items, compare), items.toSorted(compare));
});

Deno.test("write tells of another's change to a file that was too large to read whole, and not of its own", async () => {
  const large = `first\n${"line\n".repeat(2_000_000)}`;
  using project = new Project({ theirs: large, own: large });
  await using server = await connect(project);
  for (const path of ["theirs", "own"]) await server.call("read", { path, limit: 1 });
  Deno.writeTextFileSync(project.path("theirs"), "more\n", { append: true });
  for (const path of ["theirs", "own"]) await server.call("edit", { path, old_text: "first", new_text: "one" });
  assert.match((await server.call("write", { path: "theirs", content: "" })).text, /had changed since it was read/);
  assert.match((await server.call("write", { path: "own", content: "" })).text, /^Changed[^\n]*$/);
});
