// What reaches a model, and what it may send, whichever client stands between.
import assert from "node:assert/strict";
import fc from "fast-check";
import { answerFrom, formFor } from "../../core/mcp/forms.ts";
import { Transcript } from "../../tools/shell/run/transcript.ts";
import { connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";

const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
);
const GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
const size = (text: string) => new TextEncoder().encode(text).length;

Deno.test("a cut reply opens with the way to the rest, and stays within what its client passes on", async () => {
  using project = new Project({ "long.txt": "x\n".repeat(5000) });
  const clients = [
    { name: "claude-code", success: 49_000, failure: 10_000, lines: Infinity },
    { name: "gemini-cli-mcp-client", success: 40_000, failure: 40_000, lines: Infinity },
    { name: "opencode", success: 50_000, failure: 50_000, lines: 2000 },
  ];
  for (const { name, success, failure, lines } of clients) {
    await using server = await connect(project, { name });
    const calls = [
      ["bash", { command: "seq 200000" }, success],
      ["bash", { command: "seq 200000; exit 1" }, failure],
      ["dag", { commands: ["echo a", "seq 200000; exit 1"] }, failure],
      ["jq", { filter: "range(1; 200001)", null_input: true }, success],
    ] as const;
    for (const [tool, input, limit] of calls) {
      const { text } = await server.call(tool, input);
      assert.ok(size(text) <= limit && text.split("\n").length <= lines, `${name} ${tool}: ${size(text)} bytes`);
      assert.match(text, /\n200000\b/);
      const path = /all of it: (.*)\]/.exec(text.slice(0, 600))![1];
      assert.match((await server.call("read", { path, offset: 100_000, limit: 1 })).text, /\t100000\n/);
    }
    const page = (await server.call("read", { path: "long.txt" })).text;
    assert.ok(page.split("\n").length <= lines && !page.includes("cut"));
    const job = await server.call("bash", { command: "seq 5000; echo up; sleep 600", ready: "up" });
    assert.match(job.text.slice(0, 600), /in the background as bash_/);
  }
});

Deno.test("a model sees lines in order of arrival, a bar's last frame, and what is not shown as it is", async () => {
  using project = new Project({ "a.txt": "let a\u200b = 1;\nb\u00a0c\n" });
  await using server = await connect(project, { args: ["--structured"] });
  const run = (command: string) => server.call("bash", { command });
  const ordered = await run("echo one; sleep 0.3; echo two >&2; sleep 0.3; echo three");
  assert.equal(ordered.text, "one\n[stderr]\ntwo\n[stdout]\nthree\n");
  assert.deepEqual([ordered.data.stdout, ordered.data.stderr], ["one\nthree\n", "two\n"]);

  const bar = "echo start; for i in $(seq 3000); do printf '\\r%40s' \"frame $i\"; done; echo; echo end";
  assert.match((await run(bar)).text, /^start\n +frame 3000\nend\n\[A line that was redrawn[^\n]*\n$/);
  assert.match((await server.call("dag", { commands: [bar] })).text, /\nstart\n +frame 3000\nend\n/);
  assert.equal((await run("printf 'a\\r\\nb\\r\\r\\n'")).text, "a\nb\n");
  assert.match((await run("printf 'caf\\351'")).text, /^caf\ufffd\n\[The output is not UTF-8/);
  assert.equal((await run("printf '\\357\\277\\275'")).text, "\ufffd");
  assert.equal((await run("echo")).text, '(only white space: "\\n")');

  const edit = (old_string: string, new_string: string) =>
    server.call("edit", { path: "a.txt", old_string, new_string });
  assert.match((await edit("let a = 1;", "x")).text, /cannot be seen[^]*let a\\u200b = 1;/);
  assert.match((await edit("b\u00a0c", "b c")).text, /cannot be seen: "b\\u00a0c" became "b c"/);
  assert.match((await edit("b\u2009c", "x")).text, /You gave: b\\u2009c/);
});

Deno.test("a transcript does not depend on how a stream is cut", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\n", "\r", " ", "\x1b[K"), maxLength: 40 });
  const property = fc.property(text, fc.integer({ min: 1, max: 7 }), (whole, step) => {
    const bytes = new TextEncoder().encode(whole);
    const [once, pieces] = [new Transcript(1000), new Transcript(1000)];
    once.write("stdout", bytes);
    for (let at = 0; at < bytes.length; at += step) pieces.write("stdout", bytes.subarray(at, at + step));
    assert.deepEqual(pieces.shown(), once.shown());
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

Deno.test("nothing that a model's API would refuse reaches a client", async () => {
  const flipped = PNG.with(45, PNG[45] ^ 1);
  using project = new Project({ "ok.png": PNG, "short.png": PNG.subarray(0, 50), "flipped.png": flipped });
  project.write(
    "../home/plugins/echo/mod.js",
    `export default ({ defineTool, z }) =>
       defineTool({ name: "give", description: "Echo.", effect: "read", input: z.looseObject({}), call: (_, it) => it });`,
  );
  await using server = await connect(project, { args: ["--structured"], name: "gemini-cli-mcp-client" });
  const whole = await server.call("read", { path: "ok.png" });
  assert.deepEqual([whole.content[1].type, whole.data], ["image", undefined]);
  for (const path of ["short.png", "flipped.png"]) {
    const { isError, text, content } = await server.call("read", { path });
    assert.ok(isError && content.length === 1 && text.includes("damaged image"), text);
  }
  assert.deepEqual((await server.call("give", { text: "", data: { half: "\ud83d" } })).data, { half: "\ufffd" });
  const images = [PNG.toBase64(), PNG.subarray(0, 50).toBase64(), "!", btoa("<svg></svg>"), GIF]
    .map((data) => ({ data, mimeType: "image/jpeg" }));
  const { content } = await server.call("give", { text: "half \ud83d", images });
  assert.deepEqual(content.slice(1), [{ type: "image", data: PNG.toBase64(), mimeType: "image/png" }]);
  assert.match(
    content[0].text,
    /image 2 is a damaged[^]*3 is not base64[^]*image 4[^]*5 is image\/gif[^]*half \ufffd$/,
  );
});

Deno.test("keys from other tools are taken where their meaning is plain, and refused where it is not", async () => {
  using project = new Project({ "sub/a.txt": "One\ntwo\nthree\nfour\n" });
  await using server = await connect(project);
  const path = "sub/a.txt";
  const answers = async (tool: string, input: object, expected: RegExp) =>
    assert.match((await server.call(tool, input)).text, expected);
  await answers("bash", { cmd: "ls", workdir: "sub", description: "List", wait_for_previous: true }, /^a.txt/);
  await answers("bash", { command: "ls", dir_path: "sub", is_background: false }, /^a.txt/);
  await answers("bash", { command: "sleep 600", run_in_background: true }, /in the background/);
  await answers("bash", { command: "sleep 600", timeout_ms: 100 }, /Error \(timeout\)/);
  await answers("search", { pattern: "one", "-i": true, "-n": true, "-A": 1, include: "*.txt" }, /One[^]*two/);
  await answers("search", { pattern: "one", case_sensitive: false, head_limit: 1 }, /One/);
  await answers("read", { filePath: path, start_line: 2, end_line: 3 }, /^2\ttwo\n3\tthree\n\[/);
  await answers("read", { path, view_range: [2, 2] }, /^2\ttwo\n\[/);
  await answers("read", { path, view_range: [2, -1] }, /^2\ttwo\n3\tthree\n/);
  await answers("edit", { path, old_str: "One", new_str: "1", instruction: "Use a digit" }, /\+1/);
  await answers("edit", { path, edits: [{ oldString: "two", newString: "2" }] }, /\+2/);
  await answers("tool_call", { name: "stat", input: { path }, wait_for_previous: false }, /sha256/);

  await answers("edit", { path, old_str: "1", old_string: "2", new_string: "3" }, /unknown key "old_str"/);
  await answers("bash", { command: "ls", dangerouslyDisableSandbox: true }, /unknown key/);
  await answers("todo_add", { content: "a", description: "to be kept" }, /unknown key "description"/);
  await answers("read", { path, "-i": true }, /unknown key/);
});

Deno.test("a call that reports nothing still sends progress", async () => {
  using project = new Project();
  await using server = await connect(project);
  const onprogress = () => project.write("go", "");
  const reply = await server.call("bash", { command: "until [ -e go ]; do sleep 0.1; done; echo on" }, { onprogress });
  assert.match(reply.text, /^on\n/);
});

Deno.test("a client whose forms have no lists gets a tick box for each choice", () => {
  const options = ["a", "b"].map((value) => ({ value, label: value }));
  const request = { type: "questions", questions: [{ id: "q", kind: "multiple_choice", prompt: "Which?", options }] };
  const types = (revision: string) =>
    Object.values(formFor(request, revision).requestedSchema.properties).map((it) => it.type);
  assert.deepEqual([types("2025-06-18"), types("2025-11-25")], [["boolean", "boolean"], ["array"]]);
  assert.deepEqual(answerFrom(request, { action: "accept", content: { "q.2": true } }).answers, { q: ["b"] });
});
