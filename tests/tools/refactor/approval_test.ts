import assert from "node:assert/strict";
import { connectAsking } from "../../support/asking.ts";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";

const FILES = {
  "deno.json": "{}",
  "a.ts": "export const total = Math.abs(1);\n",
  "b.ts": 'import { total } from "./a.ts";\nconsole.log(Math.abs(total));\n',
};

async function openAsking(project: Project) {
  project.configure({ approval_policy: "untrusted" });
  return await connectAsking(project, { args: ["--tools", "all"] });
}

Deno.test("the approval of a rewrite shows every file's diff, and fits only that diff", async () => {
  using project = new Project(FILES);
  await using server = await openAsking(project);
  const rewrite = () => server.call("editor_rewrite", { pattern: "Math.abs($A)", replacement: "size($A)" });
  server.replies.push("denied", () => (project.write("c.ts", "Math.abs(3);\n"), "approved"), "approved");
  assert.match((await rewrite()).text, /permission_denied/);
  assert.match(server.forms[0].message, /\+export const total = size\(1\);[^]*\+console\.log\(size\(total\)\);/);
  assert.match((await rewrite()).text, /stale_file/);
  assert.equal(project.read("a.ts"), FILES["a.ts"]);
  assert.match((await rewrite()).text, /Rewrote 3 matches/);
  assert.equal(project.read("c.ts"), "size(3);\n");
});

Deno.test("the approval of a rename shows every file's diff", { ignore: lacks("its approval", "deno") }, async () => {
  using project = new Project(FILES);
  await using server = await openAsking(project);
  server.replies.push(() => project.read("b.ts") === FILES["b.ts"] ? "approved" : "abort");
  const { text } = await until("a loaded server", async () => {
    const input = { path: "a.ts", symbol: "total", new_name: "sum" };
    const reply = await server.call("refactor_rename", input, { timeout: 300_000 });
    return !reply.text.includes("incomplete_index") && reply;
  }, 600);
  assert.match(text, /^Renamed total to sum: 2 files/);
  assert.match(server.forms[0].message, /\+export const sum = [^]*\+import \{ sum \}/);
  assert.match(project.read("b.ts"), /abs\(sum\)/);
});
