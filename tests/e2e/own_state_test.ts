// Trouble with hanzo's own files stops only what needs them.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { serve } from "../support/http.ts";
import { connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";
import { until } from "../support/wait.ts";

Deno.test("in a home that cannot be written, what needs no stored state works", async () => {
  using project = new Project({ "../blocked": "a file" });
  Object.assign(project.env, { HANZO_HOME: `${project.root}/blocked/home`, TMPDIR: project.root });
  await using site = serve(() => new Response("body"));
  await using server = await connect(project, { args: ["--tools", "all"] });
  assert.equal((await server.call("bash", { command: "echo a" })).text.trim(), "a");
  assert.equal((await server.call("bash", { command: "sleep 0.4; echo b", timeout: 0.05 })).isError, false);
  const job = await server.call("bash", { command: "touch started", background: true });
  assert.match(job.text, /Nothing was started.*HANZO_HOME/);
  assert.equal((await server.call("wget", { url: `${site.url}/f.txt` })).isError, false);
  assert.equal(project.read("f.txt"), "body");
  assert.equal((await server.call("todo_list")).isError, false);
  assert.match(
    (await server.call("todo_add", { content: "a" })).text,
    /cannot be changed: Not a directory.*HANZO_HOME/,
  );
});

Deno.test("a damaged history is moved aside, and the next call starts afresh", async () => {
  using project = new Project();
  const think = () => project.call("think", { thought: "a" });
  await think();
  const [path] = globSync(`${project.home}/**/reasoning.db`);
  project.write(path, "not a database".repeat(100));
  assert.match((await think()).error.message, /is now .*damaged-\d+\. Repeat the call/);
  assert.equal((await think()).ok, true);
  assert.equal(project.read(globSync(`${path}.damaged-*`)[0]), "not a database".repeat(100));
});

Deno.test("a damaged record is counted if its job has ended, and repaired if it runs", async () => {
  using project = new Project();
  await using server = await connect(project);
  const start = async (command) => /bash_\w+/.exec((await server.call("bash", { command, background: true })).text)[0];
  const [ended, running] = [await start("sleep 600"), await start("sleep 600")];
  await server.call("ps", { kill: ended });
  for (const id of [ended, running]) project.write(`${project.home}/jobs/${id}/job.json`, '{"version": 1}');
  await until("the repair", async () => (await server.call("ps")).text.includes(`\n${running}`));
  assert.match((await server.call("ps")).text, /Not listed: 1 job whose record cannot be read/);
});

Deno.test("a job can be stopped when no request can be written for it", async () => {
  using project = new Project();
  await using server = await connect(project);
  const [id] = /bash_\w+/.exec((await server.call("bash", { command: "sleep 600", background: true })).text);
  project.write(`${project.home}/jobs/${id}/requests`, "a file");
  assert.match((await server.call("ps", { kill: id })).text, /cancelled/);
});

Deno.test("a fault in a tool is not blamed on hanzo's unpacked code", async () => {
  using project = new Project({
    "../home/plugins/faulty/mod.js": `export default ({ defineTool, z }) => [defineTool({
      name: "faulty", description: "Fails.", effect: "read", input: z.object({}), call: () => null.field,
    })];`,
  });
  assert.equal((await project.call("faulty", {})).error.code, "internal_error");
});
