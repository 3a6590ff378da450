// Resources, prompts and completion.
import assert from "node:assert/strict";
import { CLIENTS, connect } from "../support/mcp.ts";
import { lacks } from "../support/needs.ts";
import { Project } from "../support/project.ts";
import { until } from "../support/wait.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const read = async ({ client }, uri: string) => (await client.readResource({ uri })).contents[0];
const uris = async ({ client }) => (await client.listResources()).resources.map(({ uri }) => uri);
const completed = async ({ client }, ref: object, name: string, value: string) =>
  (await client.complete({ ref, argument: { name, value } })).completion.values;

for (const kind of CLIENTS) {
  Deno.test(`a ${kind} client reads a saved output, a job's log and an image, and gets a prompt`, async () => {
    using project = new Project({ "a.png": Uint8Array.fromBase64(PNG) });
    await using server = await connect(project, { kind });
    await server.call("bash", { command: "seq 200000" });
    await server.call("read", { path: "a.png" });
    const started = await server.call("bash", { command: "read; echo why; exit 3", background: true, pty: true });
    const id = /bash_\w+/.exec(started.text)![0];
    await server.call("ps", { id, input: "", wait: true });
    const [image, output, log] = await uris(server);
    assert.equal((await read(server, image)).blob, PNG);
    assert.equal((await read(server, output)).text.length, 1_288_895);
    assert.match((await read(server, log)).text, /why\n/);
    assert.deepEqual(await completed(server, { type: "ref/resource", uri: "hanzo://jobs/{id}/log" }, "id", "ba"), [id]);
    assert.deepEqual(await completed(server, { type: "ref/prompt", name: "fix_job" }, "id", "x"), []);
    const { messages } = await server.client.getPrompt({ name: "fix_job" });
    assert.match(messages[0].content.text, /why this job failed[^]*exit 3[^]*why/);
    for (const uri of ["hanzo://outputs/..%2F..%2Fconfig.json", "hanzo://outputs/a.txt", "hanzo://jobs/1/log", "a:b"]) {
      await assert.rejects(read(server, uri), /not.found/);
    }
    await assert.rejects(server.client.getPrompt({ name: "none" }), /no prompt named "none"/);
  });
}

Deno.test("a resource is held to its tool's policy and to its workspace, and a subscriber hears of a change", async () => {
  using project = new Project({ "../other/a": "" });
  await using server = await connect(project, { kind: "legacy" });
  await server.call("bash", { command: "seq 200000" });
  await server.call("bash", { command: "until [ -e go ]; do sleep 0.1; done; echo more", background: true });
  const [output, log] = await uris(server);
  const updated: string[] = [];
  server.client.setNotificationHandler("notifications/resources/updated", (it) => void updated.push(it.params.uri));
  await server.client.subscribeResource({ uri: log });
  project.write("go", "");
  assert.equal(await until("the update", () => updated[0]), log);

  await using elsewhere = await connect(project, { cwd: project.path("../other") });
  await using narrow = await connect(project, { args: ["--tools", "stat"] });
  project.configure({ rules: { deny: [{ tool: "read" }, { tool: "ps" }] } });
  await using denied = await connect(project);
  for (const it of [elsewhere, narrow]) assert.deepEqual(await uris(it), []);
  for (const uri of [output, log]) {
    for (const it of [elsewhere, narrow]) await assert.rejects(read(it, uri), /not.found/);
    await assert.rejects(read(denied, uri), /permission_denied/);
  }
});

Deno.test("a plugin with no tool supplies resources and prompts, within the policy", async () => {
  using project = new Project({ "a b.md": "note", ".env": "KEY=made-up" });
  project.write(
    "../home/plugins/notes/mod.js",
    `export default ({ definePrompt, defineResource }) => [
       defineResource({
         uri: "notes://{name}", name: "Note", description: "A note.",
         read: async ({ files }, { name }) => (await files.readText(name)).text,
         list() { throw new Error("broken"); },
       }),
       definePrompt({
         name: "greet", description: "Greet.", arguments: [{ name: "who", required: true }], get: (_, { who }) => who,
       }),
     ];`,
  );
  await using server = await connect(project);
  assert.deepEqual(await uris(server), []);
  assert.equal((await read(server, "notes://a%20b.md")).text, "note");
  await assert.rejects(read(server, "notes://.env"), /permission_denied/);
  assert.equal(
    (await server.client.getPrompt({ name: "greet", arguments: { who: "Bo" } })).messages[0].content.text,
    "Bo",
  );
  await assert.rejects(server.client.getPrompt({ name: "greet" }), /needs the argument "who"/);
  await using narrow = await connect(project, { args: ["--tools", "fs"] });
  assert.deepEqual((await narrow.client.listPrompts()).prompts, []);
  await using chosen = await connect(project, { args: ["--tools", "fs,notes"] });
  assert.equal((await chosen.client.listPrompts()).prompts.length, 1);
});

Deno.test({
  name: "the hub passes on another server's resources, prompts and completions, under the rules for its tools",
  ignore: lacks("the hub's content", "mcp-server-everything"),
  async fn() {
    using project = new Project();
    const mcp_servers = { every: { command: "mcp-server-everything" }, gone: { command: "no-such-program" } };
    project.configure({ mcp_servers });
    await using server = await connect(project);
    const [first] = await uris(server);
    assert.match(first, /^hanzo:\/\/servers\/every\/demo:/);
    assert.ok((await read(server, first)).text.length > 100);
    assert.match((await read(server, "hanzo://servers/every/demo://resource/dynamic/text/3")).text, /Resource 3/);
    const { messages } = await server.client.getPrompt({ name: "every__args-prompt", arguments: { city: "Oslo" } });
    assert.match(messages[0].content.text, /Oslo/);
    const ref = { type: "ref/prompt", name: "every__completable-prompt" };
    assert.deepEqual(await completed(server, ref, "department", "Eng"), ["Engineering"]);

    project.configure({ mcp_servers, rules: { deny: [{ tool: "mcp_call" }] } });
    await using denied = await connect(project);
    assert.ok((await uris(denied)).includes(first));
    assert.match((await denied.call("mcp_list")).text, /every \(stdio, idle\)/);
    await assert.rejects(read(denied, first), /permission_denied/);
  },
});
