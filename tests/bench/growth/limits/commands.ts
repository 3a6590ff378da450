// docs/shell.md, docs/dags.md, docs/tasks.md, and the guard in docs/security.md
import { job } from "../programs.ts";
import { file, fresh, grown, many, MB, nested, printing, upTo, x } from "../samples.ts";
import type { Call, Stage } from "../stage.ts";
import type { Limit } from "./limit.ts";

const plan = (commands: unknown[]): Call => ["dag", { commands, dry_run: true }];

function listed(stage: Stage, taskFile: object, bytes = 0): Call {
  stage.project.write("hanzo.yaml", JSON.stringify(taskFile).padEnd(bytes));
  return ["run", { list: true }];
}

const guarded = (stage: Stage) => () => stage.run(["sandbox", "--guard", "--", "true"]);
let firstJob: string;

export const COMMAND_LIMITS: Limit[] = [
  ["shell, a command of # bytes", 131_000, (n) => ["shell", { command: `: ${x(n - 2)}` }]],
  ["shell, a variable of # bytes", 131_000, (n) => ["shell", { command: "true", env: { A: x(n) } }], { within: 2 }],
  ["shell, # bytes as JSON", 16 * MB, (n, it) => () => it.run(["shell", printing(n), "--json"]), {
    says: /"truncated":true/,
  }],
  ["shell, # bytes saved", 32 * MB, (n) => ["shell", { command: printing(n) }], { says: /first \d/ }],
  ["ps, the last # lines", 100, async (n, it) => ["ps", { logs: await job(it, `seq ${n}`) }], { loses: /^1$/m }],
  ["ps, a log of # bytes", 12 * MB, async (n, it) => [
    "ps",
    { id: await job(it, printing(n)), cursor: 4 * MB },
  ], { says: /dropped/, within: MB }],
  ["ps, # finished jobs", 50, async (n, it) => {
    await upTo(it, n, async (at) => {
      const id = await job(it, "true");
      if (at === 0) firstJob = id;
    });
    return ["ps", { id: firstJob }];
  }, { within: 2 }],

  ["dag, # steps", 100_000, (n) => plan(many(n, () => "true"))],
  ["dag, # groups of one step", 33_333, (n) => plan(many(n, () => ({ serial: ["true"] })))],
  [
    "dag, a step # deep",
    32,
    (n) => ["dag", { commands: [nested<unknown>(n - 1, "true", (it) => ({ serial: [it] }))] }],
  ],
  ["dag, # bytes passed on", 16 * MB, (n) => ["dag", {
    commands: [{ id: "a", run: printing(n) }, { tool: "write", input: { path: fresh(), content: { $from: "a" } } }],
  }]],
  ["dag, a glob of # files", 500_000, async (n, it) => {
    await it.configure({ checkpoints: false });
    return ["dag", { commands: [{ run: "true", inputs: [`${grown(it, n)}/*`] }], timeout: 0 }];
  }, { says: /500,?000/, within: 2, slow: true }],
  ["dag, a line of # bytes", MB, (n, it) => () => it.run(["dag", `head -c ${n} /dev/zero | tr '\\0' x; echo`]), {
    says: /x\n\[/,
    within: 100_000,
  }],
  ["dag, aliases for # values", 1_000_000, (n, it) => {
    const yaml = `x-a: &a [${many(999, () => 1)}]\nx-b: [${many(n / 1000, () => "*a")}]\ncommands: ["true"]\n`;
    return () => it.run(["dag", "-f", file(it, yaml, ".yaml")]);
  }, { within: 1000 }],

  ["run, a task file of # bytes", 4 * MB, (n, it) => listed(it, { tasks: { a: "true" } }, n)],
  ["run, # task files", 5000, async (n, it) => {
    await upTo(it, n - 1, (at) => it.project.write(`packages/${at}/hanzo.yaml`, "tasks: { a: 'true' }"));
    return listed(it, { include: ["packages/*"] });
  }],
  ["run, # tasks", 20_000, (n, it) => listed(it, { tasks: Object.fromEntries(many(n, (at) => [`t${at}`, "true"])) })],
  ["run, a matrix of #", 256, (n, it) => listed(it, { tasks: { a: { run: "true", matrix: { A: many(n, String) } } } })],
  ["run, a cached log of # bytes", 8 * MB, async (n, it) => {
    listed(it, { tasks: { a: { run: `${printing(n)} || true`, inputs: ["hanzo.yaml"] } } });
    await it.run(["run", "a"]);
    return () => it.run(["run", "a"]);
  }, { says: /were not cached/, within: MB / 2 }],
  ["run, a cache that is set to # bytes", 10 * MB, async (n, it) => {
    await it.configure({ cache: { max_bytes: 10 * MB } });
    await it.run(["cache", "clear"]);
    const task = (name: string) => ({
      run: `head -c ${n / 2} /dev/urandom > ${name}`,
      inputs: ["hanzo.yaml"],
      outputs: [name],
    });
    listed(it, { tasks: { a: task("a"), b: task("b") } });
    for (const args of [["run", "a"], ["run", "b"], ["shell", "rm a"]]) await it.run(args);
    return () => it.run(["run", "a"]);
  }, { loses: /restored/, within: 100_000 }],
  ["run, a remote artifact of # bytes", 512 * MB, async (n, it) => {
    const url = it.publish("*", ({ method }) => new Response(null, { status: method === "PUT" ? 200 : 404 }));
    it.project.env.MADE_UP_TOKEN = "made-up";
    await it.configure({ remote_cache: { url, team: "a", token_env: "MADE_UP_TOKEN" } });
    listed(it, { tasks: { a: { run: `head -c ${n} /dev/urandom > out`, inputs: ["hanzo.yaml"], outputs: ["out"] } } });
    return () => it.run(["run", "a"]);
  }, { says: /It has over/, within: MB, slow: true }],

  ["the guard, # paths", 1000, (n, it) => {
    many(n, (at) => it.project.write(`part${at}/.env`, ""));
    return guarded(it);
  }, { within: 50 }],
  ["the guard, # folders", 500_000, (n, it) => (grown(it, n, null), guarded(it)), { within: 10, slow: true }],
];
