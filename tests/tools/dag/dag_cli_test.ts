import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Event } from "../../../core/protocol/protocol.ts";
import { lacks } from "../../support/needs.ts";
import { HANZO, Project } from "../../support/project.ts";
import { waitFor } from "../shell/processes.ts";

const YAML = `x-loud: &loud
  env: { VERSION: 1.10, DEBUG: true }
commands:
  - true
  - id: build
    <<: *loud
    run: |
      echo "é $VERSION $DEBUG $EXTRA"
      printf warning >&2
  - { id: end, run: touch ended, after: build }
`;

Deno.test("a file runs with prefixed lines and a summary, however it was saved", async () => {
  const utf16 = new Uint8Array(Uint16Array.from(`\uFEFF${YAML}`, (character) => character.charCodeAt(0)).buffer);
  using project = new Project({ "a.yaml": YAML, "b.yml": `\uFEFF${YAML.replaceAll("\n", "\r\n")}`, "c.yaml": utf16 });
  for (const file of ["a.yaml", "b.yml", "c.yaml", "-"]) {
    const { code, stdout, stderr } = await project.run(["dag", "-f", file, "-j2", "--env", "EXTRA=x"], { stdin: YAML });
    assert.deepEqual([code, stdout], [0, "[build] é 1.10 true x\n"], stderr);
    assert.match(
      stderr,
      /^\[build\] warning\n[^]*build +success in \d[^]*3 success\nCritical path: true → build → end\n$/,
    );
  }
  const lists = "- [echo a]\n- { id: b, run: 'true' }\n- { run: 'true', after: [ b ] }\n- serial: [ echo c ]\n";
  assert.equal((await project.run(["dag", "-f", "-"], { stdin: `#\n${lists}` })).stdout, "[echo a] a\n[echo c] c\n");
  const jsonc = await project.run(["dag", "-f", "-"], { stdin: '// steps\n["echo a", /* more */ ["echo b",],]' });
  assert.equal(jsonc.stdout, "[echo a] a\n[echo b] b\n");
  const typed = await project.run(["dag", '[ "a" = a ]', "{ true & true }", '{"id": "j", "run": "echo json"}']);
  assert.deepEqual([typed.code, typed.stdout], [0, "[j] json\n"]);
});

Deno.test("a mistake in a file is reported with its line", async () => {
  const cases = {
    "key.yaml": ["commands:\n  - run: a\n    afetr: b\n", /key.yaml:3:5: unknown key .*"after"/],
    "id.yaml": ["- a\n- run: b\n  after:\n    - nope\n", /id.yaml:4:7: No step has the id "nope"/],
    "twice.json": ['[\n{"id":"a","run":"x"},\n{"id":"a","run":"y"}\n]', /twice.json:3:\d+: Two steps/],
    "tool.yaml": ["- a\n- parallel:\n  - tool: raed\n", /tool.yaml:3:5: There is no tool/],
    "cycle.yaml": ["- x\n- {id: a, run: x, after: a}\n", /dag_cycle\): cycle.yaml:2:3: /],
    "type.json": ['{"commands": ["a"],\n"jobs": "many"}', /type.json:2:\d+: "jobs"/],
    "syntax.json": ['["a"\n"b"]', /syntax.json:2:1: not valid JSON/],
    "syntax.yaml": ["- a\n- run: echo a: b\n", /syntax.yaml:2:\d+: not valid YAML/],
    "not.yaml": ["- a\n- ! grep x f\n", /not.yaml:2:\d+: .*needs quotes/],
    "test.yaml": ["- a\n- [ -f x ]\n", /test.yaml:2:3: .*needs quotes/],
    "colon.yaml": ["commands:\n- serial:\n  - echo done: ok\n", /colon.yaml:3:5: .*needs quotes/],
    "blank.yaml": ["- a\n-\n", /blank.yaml:2:\d+: .*must be a command/],
    "empty.yaml": ["# nothing\n", /empty.yaml:1: expected a list/],
  } as const;
  using project = new Project();
  for (const [name, [text, expected]] of Object.entries(cases)) {
    project.write(name, text);
    const { code, stderr } = await project.run(["dag", "-f", name]);
    assert.match(stderr, expected);
    assert.equal(code, 2);
  }
  assert.match((await project.run(["dag", "-f", "."])).stderr, /\. is a folder/);
});

Deno.test("--dry-run and --graph run nothing, and --only runs what a step needs", async () => {
  using project = new Project({ "ci.yaml": YAML });
  const dry = await project.run(["dag", "-f", "ci.yaml", "--dry-run"]);
  assert.match(
    dry.stdout,
    /^step-1: true\nbuild \(after step-1\): echo[^]*\nend \(after build, step-1\): touch ended\n$/,
  );
  const graph = await project.run(["dag", "--graph", 'echo "a"', "touch ended"]);
  assert.equal(graph.stdout, 'flowchart TD\n  n1["echo #34;a#34;"]\n  n2["touch ended"]\n  n1 --> n2\n');
  const only = await project.json(["dag", "-f", "ci.yaml", "--only", "build"]);
  assert.deepEqual(only.data.nodes.map((node) => node.id), ["step-1", "build"]);
  assert.ok(!existsSync(project.path("ended")));
});

Deno.test("--junit writes well-formed XML for a failed run", { ignore: lacks("JUnit", "python3") }, async () => {
  using project = new Project();
  const steps = ["echo ok", `printf '<a&b>\\0\\033[1m\\377' >&2; exit 3`, "true"];
  assert.equal((await project.run(["dag", ...steps, "--junit", "out/report.xml"])).code, 3);
  const script = "import xml.etree.ElementTree as E; suite = E.parse('out/report.xml').find('testsuite')\n" +
    "print(*map(suite.get, ['tests', 'failures', 'skipped']), ascii(suite.find('*/failure').text))";
  assert.equal((await project.run(["-c", script], {}, "python3")).stdout, "3 1 1 '<a&b>\\ufffd\\ufffd'\n");
  assert.equal((await project.run(["dag", "touch ran", "--junit", "out"])).code, 2);
  assert.ok(!existsSync(project.path("ran")));
});

Deno.test("under GitHub Actions, steps that overlap get a group each", async () => {
  using project = new Project();
  const steps = [
    { id: "a", run: `echo a1; touch a; ${waitFor("b")}; echo a2` },
    { id: "b", run: `${waitFor("a")}; echo b1; touch b; exit 2` },
  ].map((step) => JSON.stringify(step));
  const { stdout } = await project.run(["dag", "-p", ...steps], { env: { GITHUB_ACTIONS: "true" } });
  assert.match(
    stdout,
    /^::group::a\n\[a\] a1\n\[a\] a2\n::endgroup::\n::group::b\n\[b\] b1\n\[b\] failed.*\n::endgroup::\n::error::b failed.*\n$/,
  );
});

Deno.test("under GitHub Actions, a step's masks and annotations reach the runner", async () => {
  using project = new Project();
  const commands = "echo ::add-mask::sécret; echo '::warning file=a::old'; echo ::endgroup::; echo std::error::Error";
  const steps = [
    { id: "open", run: `${waitFor("told")}; echo sécret` },
    { id: "é", run: commands },
    { id: "tell", run: "touch told", after: ["é"] },
  ].map((step) => JSON.stringify(step));
  const { stdout } = await project.run(["dag", "-p", ...steps], { env: { GITHUB_ACTIONS: "true" } });
  assert.deepEqual(stdout.split("\n").slice(0, 9), [
    ...["::group::open", "::add-mask::sécret", "[open] sécret", "::endgroup::"],
    ...["::group::é", "::warning file=a::old", "[é] ::endgroup::", "[é] std::error::Error", "::endgroup::"],
  ]);
});

Deno.test("--events streams the protocol's exec events, through a supervisor too", async () => {
  using project = new Project();
  const step = JSON.stringify({
    id: "a",
    run: "printf '\\377'; test -e again || { touch again; exit 3; }",
    retries: 1,
  });
  for (const extra of [[], ["--timeout", "600"]]) {
    const { stdout } = await project.run(["dag", "--events", step, "rm again", ...extra]);
    const events = stdout.trimEnd().split("\n").map((line) => Event.parse(JSON.parse(line)));
    assert.deepEqual(events.map((it) => it.event_seq), [...events.keys()]);
    assert.deepEqual(
      events.map(({ msg }) => `${msg.call_id} ${msg.type.slice(13)} ${msg.chunk ?? msg.exit_code ?? ""}`.trim()),
      [3, 0].flatMap((code) => ["a begin", "a output_delta /w==", `a end ${code}`]).concat(
        "step-2 begin",
        "step-2 end 0",
      ),
    );
  }
});

Deno.test(
  "a terminal shows what is running, and then erases it",
  { ignore: lacks("live view", "script") },
  async () => {
    using project = new Project({ "ci.json": JSON.stringify([{ id: "slow", run: `${waitFor("go")}; echo done` }]) });
    const input = { command: `"${HANZO}" dag -f ci.json`, pty: true, ready: "0/1 done, 1 running" };
    const env = { TERM: "xterm", NO_COLOR: "" };
    const { id } = (await project.call("bash", { ...input, env })).data;
    project.write("go", "");
    const { data } = await project.json(["ps", "--wait", id]);
    assert.equal(data.exit_code, 0);
    assert.match(data.output.split("\x1b[J").at(-1), /^(?![^]*running)[^]*1 step in .*: 1 success/);
  },
);

Deno.test("a step whose inputs and outputs name no file is never fresh", async () => {
  using project = new Project();
  const commands = [{ run: "echo a >> runs", inputs: [] }, { run: "echo b >> runs", outputs: ["!x"] }];
  project.write("ci.json", JSON.stringify(commands));
  await project.run(["dag", "-f", "ci.json"]);
  assert.match((await project.run(["dag", "-f", "ci.json"])).stderr, /will run every time.*no file is named/);
  assert.equal(project.read("runs"), "a\nb\na\nb\n");
});

Deno.test("aliases are expanded, unless they stand for too much or for themselves", async () => {
  const steps = Array(1000).fill("  - { run: echo, env: *env }").join("\n");
  const levels = Array.from({ length: 9 }, (_, at) => `x-${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`);
  using project = new Project({
    "many.yaml": `x-env: &env { A: 1 }\ncommands:\n${steps}`,
    "bomb.yaml": `x-0: &a0 []\n${levels.join("\n")}\ncommands: *a9`,
    "loop.yaml": "commands: &a [*a]",
  });
  const planOf = (file: string) => project.json(["dag", "-f", file, "--dry-run"]);
  assert.equal((await planOf("many.yaml")).data.nodes.length, 1000);
  assert.match((await planOf("bomb.yaml")).error.message, /^bomb\.yaml:\d+:\d+: its aliases cannot be expanded/);
  assert.match((await planOf("loop.yaml")).error.message, /inside its own anchor/);
});

Deno.test("more jobs than there are descriptors for run fewer at a time", async () => {
  const steps = Array.from(
    { length: 150 },
    (_, at) => ({ run: "sleep 0.2", ...at % 2 && { deadline: 60, inputs: "ci.json", id: `s${at}` } }),
  );
  using project = new Project({ "ci.json": JSON.stringify(steps) });
  const { code, stderr } = await project.run(["-c", `ulimit -n 256; '${HANZO}' dag -f ci.json -p -j 150`], {}, "sh");
  assert.equal(code, 0, stderr);
  assert.match(stderr, /Only \d+ steps run at a time[^]*150 success/);
});
