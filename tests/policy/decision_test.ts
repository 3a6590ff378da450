import assert from "node:assert/strict";
import fc from "fast-check";
import { readConfigFile } from "../../core/config/config_file.ts";
import { mergeConfig, resolveSettings } from "../../core/config/settings.ts";
import { childScope } from "../../core/policy/child_scope.ts";
import { decide } from "../../core/policy/decision.ts";
import { doubtAbout, matchingRule } from "../../core/policy/rules.ts";
import { createScope } from "../../core/policy/scope.ts";
import { commandText, parseScript } from "../../core/policy/shell_words.ts";
import { SANDBOX_MODES } from "../../core/protocol/names.ts";
import { lacks } from "../support/needs.ts";
import { pageExamples } from "../support/page_example.ts";
import { Project, ROOT } from "../support/project.ts";

const SHELL = { name: "bash", package: "shell", effect: "execute" };
const running = (command, extra = {}) => ({ tool: SHELL, input: {}, access: { commands: [command], ...extra } });

/** The rows of the table in docs/security.md. */
const CALLS = {
  "Reads a file": [{ read: ["a"] }],
  "Writes a file": [{ write: ["a"] }],
  "Uses the network": [{ hosts: ["example.com"] }],
  "Known-safe command": [{ commands: ["ls"] }],
  "Other command": [{ commands: ["make"] }],
  "Command with `escalate`": [{ commands: ["make"], escalate: "why" }],
  "Command, no back end": [{ commands: ["ls"] }, { noSandbox: "none" }],
  "Reaches past any sandbox": [{ unconfined: "why" }],
  "Could widen the policy": [{ widens: "why" }],
};

function cell(approval_policy, mode, [access, findings = {}], driver = "model") {
  const settings = resolveSettings({ approval_policy, sandbox_policy: { mode } }, driver);
  const decision = decide({ settings, driver }, access, { doubt: doubtAbout({ tool: SHELL, access }), ...findings });
  return decision.verdict === "allow" ? "run" : decision.verdict + (decision.unconfined ? "†" : "");
}

Deno.test("every cell of the documented table is the decision", () => {
  const page = Deno.readTextFileSync(`${ROOT}/docs/security.md`);
  const [[, , ...policies], , ...rows] = page.match(/^\| Call +\| Mode[^]*?\n\n/m)[0].trim().split("\n")
    .map((line) => line.split("|").slice(1, -1).map((it) => it.trim()));
  const checked = new Set();
  for (const [call, modes, ...cells] of rows) {
    for (const mode of modes === "any" ? SANDBOX_MODES : modes.replaceAll("`", "").split(", ")) {
      for (const [index, policy] of policies.entries()) {
        assert.equal(cell(policy.replaceAll("`", ""), mode, CALLS[call]), cells[index], `${call}, ${mode}, ${policy}`);
        checked.add(`${call} ${mode} ${policy}`);
      }
    }
  }
  assert.equal(checked.size, Object.keys(CALLS).length * 3 * 4);
});

Deno.test("rules change what is asked, and never lift the sandbox or open the policy", () => {
  const ruled = (verdict, access, policy = "untrusted") =>
    cell(policy, "workspace-write", [access, { rule: { verdict, text: "rule" } }]);
  assert.equal(ruled("allow", { commands: ["make"] }), "run");
  assert.equal(ruled("allow", { unconfined: "why" }), "run");
  assert.equal(ruled("allow", { commands: ["make"], escalate: "why" }), "ask†");
  assert.equal(ruled("allow", { widens: "why" }), "ask");
  assert.equal(ruled("ask", { read: ["a"] }, "on-request"), "ask");
  assert.equal(ruled("ask", { read: ["a"] }, "never"), "deny");
  assert.equal(ruled("deny", { read: ["a"] }), "deny");
  assert.equal(cell("on-request", "workspace-write", [{ widens: "why", unconfined: "why" }], "person"), "run");
});

Deno.test("commands that only read are known to be safe", () => {
  const safe = [
    "ls | wc -l",
    "cd src && grep -rn 'a.*b$' . 2>/dev/null | head -5; pwd",
    'git status; git --no-pager log --oneline -3 2>&1; git branch -a; git diff "a b"',
    "find . -name '*.ts' \\( -type f \\)",
    "sed -n 1,20p file\ncat *.md",
    "{ ls & pwd } ; sort -rn f | uniq -c",
    ["rg", "$(not a shell)", "."],
  ];
  for (const command of safe) assert.equal(doubtAbout(running(command)), undefined, command);
});

Deno.test("nothing else is", () => {
  const unsafe = String.raw`git branch -D x
git branch new
git -c core.pager=x log
git diff --output=f
git diff --outp=f
git log --ext-diff
find . -delete
find . -exec rm {} +
find *
ls $(rm f)
ls "$(rm f)"
ls <(pwd)
ls > f
ls 2> f
ls >/dev/null.f
ls >&f
cat <<END
echo $HOME
A=1 ls
./ls
rg --pre x y
rg -nz y
sed -n 1p -i f
sed -n 'w f' g
sort -o f
sort -ro f
uniq a b
ls *(e:x:)
ls {a,b}
ls 'open
echo 'a\' '; rm f; '
echo "a\"; rm f; "
echo !!
ls # '
find . \x2ddelete
ls() { pwd; }
constructor`.split("\n");
  for (const command of [...unsafe, "ls `rm f`", "ls\rrm f"]) assert.ok(doubtAbout(running(command)), command);
  assert.match(doubtAbout(running("ls | tee f")), /^`tee f`/);
  assert.match(doubtAbout(running("ls", { alters: ["PATH"] })), /PATH/);
  assert.ok(doubtAbout({ tool: SHELL }));
});

Deno.test("a script that is called safe makes bash run nothing else and write nothing", {
  ignore: lacks("parser", "bash"),
}, async () => {
  const pieces = [
    "echo",
    "true",
    "unknown",
    " ",
    " ",
    " ",
    ";",
    "|",
    "&&",
    "\n",
    "'",
    '"',
    "\\",
    "$",
    "(",
    ")",
    "`",
    ">",
    "#",
    "2>&1",
    "{",
    "}",
  ];
  const scripts = fc.sample(fc.array(fc.constantFrom(...pieces), { minLength: 3, maxLength: 9 }), {
    seed: 5,
    numRuns: 6000,
  })
    .map((parts) => `echo ${parts.join("")}`).filter((script) => !doubtAbout(running(script)));
  assert.ok(scripts.length > 100);
  using project = new Project();
  const driver = 'command_not_found_handle() { echo "$script" >> ran; }; for script; do (eval "$script"); done';
  await project.run(["-c", driver, "bash", ...scripts], {}, "bash");
  assert.deepEqual([...Deno.readDirSync(project.dir)].map(({ name }) => project.read(name)), []);
});

Deno.test("a quoted command parses back to its words", () => {
  fc.assert(
    fc.property(fc.array(fc.string(), { minLength: 1 }), (words) => {
      assert.deepEqual(parseScript(commandText(words)).commands.map((it) => it.map(({ text }) => text)), [words]);
    }),
    { seed: 5 },
  );
});

Deno.test("one part of a command is enough to deny, and allowing takes every part", () => {
  const rules = {
    allow: [{ command: "npm test" }, { command: "git" }],
    ask: [{ command: "rm -rf" }],
    deny: [{ command: "git push" }],
  };
  const verdicts = {
    "git push": "deny",
    "ls && /usr/bin/git -C sub 'push' origin": "deny",
    'echo "$(git push)"': "deny",
    "A=1 sudo -u x git push": "deny",
    "bash -c 'cd x; git push'": "deny",
    "if true; then git push; fi": "deny",
    "rm build -rf": "ask",
    "git log push": "allow",
    "npm test -- --watch | tail": "allow",
    "npm test; curl x": undefined,
    "npm test > f": undefined,
    "npm testing": undefined,
    "echo git push": undefined,
  };
  for (const [command, verdict] of Object.entries(verdicts)) {
    assert.equal(matchingRule(rules, running(command))?.verdict, verdict, command);
  }
  assert.equal(matchingRule({ deny: [{ tool: "shell" }] }, running("ls")).verdict, "deny");
  assert.equal(matchingRule({ deny: [{ tool: "zsh", command: "ls" }] }, running("ls")), undefined);
  assert.equal(mergeConfig({ rules }, { rules: { deny: [] } }).rules.deny.length, 1);
});

Deno.test("a child's scope has a model's defaults, and is never wider than its parent's", () => {
  using project = new Project();
  const parent = { ...createScope({ workspace: project.dir, home: project.home }), tools: new Set(["read"]) };
  const child = childScope({ ...parent, unconfined: true }, { tools: ["read", "write"], network: false });
  const { sandbox_policy, inherit_environment } = child.settings;
  assert.deepEqual(
    [
      child.driver,
      child.unconfined,
      [...child.tools],
      sandbox_policy.mode,
      sandbox_policy.network_access,
      inherit_environment,
    ],
    ["model", false, ["read"], "workspace-write", false, false],
  );
  assert.deepEqual([parent, child].map((it) => it.permissions.isPathAllowed(".hanzo/config.json", "write")), [
    true,
    false,
  ]);
  assert.equal(childScope(child, { network: true }).settings.sandbox_policy.network_access, false);
  assert.throws(() => childScope(child, { sandbox: "danger-full-access" }), /cannot be/);
  assert.throws(() => childScope(child, { approval: "never" }), /cannot be/);
});

Deno.test("the documented settings are a valid config, and their rules hold", async () => {
  const [text] = pageExamples("security.md", "jsonc");
  const { rules } = await readConfigFile("example", new TextEncoder().encode(text));
  const verdicts = ["npm test", "rm -rf x", "git push"].map((it) => matchingRule(rules, running(it)).verdict);
  assert.deepEqual(verdicts, ["allow", "ask", "deny"]);
});
