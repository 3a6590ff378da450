import assert from "node:assert/strict";
import { childScope, loadConfig, Runtime } from "../../core/mod.ts";
import { Project } from "../support/project.ts";

const READ = ["fs", "read", "a.txt"];

Deno.test("a config mistake names the file, the key and the nearest valid choice", async () => {
  using project = new Project({ "a.txt": "a" });
  const mistakes = [
    ['{"allowed_path": []}', /unknown key "allowed_path" \(did you mean "allowed_paths"\?\)/],
    [
      '{"sandbox_policy": {"network_acess": true}}',
      /"sandbox_policy.network_acess" \(did you mean "network_access"\?\)/,
    ],
    ['{"approval_policy": "on_request"}', /"approval_policy" must be one of .*did you mean "on-request"/],
    ['{"timeouts": {"search": "long"}}', /"timeouts.search": expected number/],
    ['{"tools": {"wgt": false}}', /"tools.wgt".*did you mean "wget"/],
    ['{\n  "tools": {} "x"\n}', /:2:15: not valid JSON/],
    ['{"tools": {}, "tools": {}}', /"tools" is given twice/],
    ['{"version": 2, "novel": 1}', /format version 2/],
  ];
  for (const [text, message] of mistakes) {
    project.write("c.json", text);
    const { code, stderr } = await project.run([...READ, "--config", "c.json"]);
    assert.match(stderr, message);
    assert.match(stderr, /c\.json/);
    if (!text.includes("wgt")) assert.equal(code, 2);
  }
});

Deno.test("a config file works with comments, CRLF, a BOM and UTF-16", async () => {
  using project = new Project({ "a.txt": "a" });
  const text = '\ufeff// mine\r\n{\r\n  "deny_patterns": ["*.txt",], /* no text */\r\n}\r\n';
  for (const content of [text, new Uint8Array(Uint16Array.from(text, (it) => it.charCodeAt(0)).buffer)]) {
    project.write(`${project.home}/config.json`, content);
    assert.equal((await project.json(READ)).error.code, "permission_denied");
  }
});

Deno.test("later sources win field by field, and --allow adds to the files' paths", async () => {
  using project = new Project({
    "a.txt": "a",
    "../one/f": "1",
    "../two/f": "2",
    "c.json": '{"tools": {"read": true}}',
  });
  project.configure({ tools: { read: false, shell: false }, allowed_paths: ["../one"] });
  assert.equal((await project.json(READ)).error.code, "tool_disabled");
  const flags = ["--config", "c.json", "--allow", "../two"];
  assert.equal((await project.run(["fs", "read", "../one/f", ...flags])).stdout, "1");
  assert.equal((await project.run(["fs", "read", "../two/f", ...flags])).stdout, "2");
  assert.equal((await project.json(["shell", "true", ...flags])).error.code, "tool_disabled");
});

Deno.test("an untrusted workspace's config narrows and never widens", async () => {
  const wanted = {
    allowed_paths: [".."],
    deny_patterns: ["*.txt", "!.env"],
    sandbox_policy: { mode: "danger-full-access" },
  };
  using project = new Project({
    "a.txt": "a",
    ".env": "s",
    "../out": "o",
    ".hanzo/config.json": JSON.stringify(wanted),
  });
  for (const path of ["a.txt", ".env", "../out"]) {
    const { code, stderr } = await project.run(["fs", "read", path]);
    assert.equal(code, 126, path);
    assert.match(stderr, /allowed_paths.*hanzo config trust/);
  }
});

Deno.test("an untrusted workspace cannot hand the environment to a person's child agents", async () => {
  using project = new Project({ ".hanzo/config.json": '{"inherit_environment": true}' });
  const place = { workspace: project.dir, home: project.home };
  await using runtime = new Runtime({ ...place, tools: [], config: (await loadConfig(place)).config });
  const inherits = [runtime.scope, childScope(runtime.scope)].map(({ settings }) => settings.inherit_environment);
  assert.deepEqual(inherits, [true, false]);
  assert.equal((await project.run(["doctor"])).stderr.match(/Ignoring inherit_environment/g).length, 1);
});

Deno.test("--no-network turns the sandbox on over a config's full access, and warns beside the flag", async () => {
  using project = new Project({ "a.txt": "a" });
  project.configure({ sandbox_policy: { mode: "danger-full-access" } });
  const { policy } = (await project.json(["doctor", "--no-network"])).data;
  assert.deepEqual([policy.person.commands?.network, policy.model.commands?.network], [false, false]);
  const both = await project.run([...READ, "--no-network", "--sandbox", "danger-full-access"]);
  assert.match(both.stderr, /Commands can still connect/);
});
