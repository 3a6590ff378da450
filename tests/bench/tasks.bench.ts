// `hanzo run` beside go-task and turbo: with nothing to do, from cold, and restoring everything.
import { existsSync, rmSync } from "node:fs";
import { connect } from "../support/mcp.ts";
import { HANZO, Project, ROOT } from "../support/project.ts";
import { npmPeer, race, report, runOrThrow } from "./measure.ts";

const QUIET_PEERS = {
  TURBO_TELEMETRY_DISABLED: "1",
  DO_NOT_TRACK: "1",
  TURBO_NO_UPDATE_NOTIFIER: "1",
  TASK_OFFLINE: "1",
};
/** A file this new is hashed again, in case it changes within one tick of the clock. */
const settle = () => new Promise((resolve) => setTimeout(resolve, 2200));

function runner(project: Project) {
  const env = { ...project.env, ...QUIET_PEERS, HOME: project.root };
  return (program: string, ...args: string[]) => () => void runOrThrow(program, args, { cwd: project.dir, env });
}

function compare(what: string, times: Record<string, number>, ours: string, peer: string, atMost?: number) {
  const detail = `${times[ours].toFixed(0)} ms against ${times[peer].toFixed(0)} ms`;
  report(what, times[ours] / times[peer], "×", { atMost }, detail);
}

function goTask() {
  const prefix = `${ROOT}/.build/peers/go-task`;
  if (!existsSync(prefix)) {
    runOrThrow("micromamba", ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "go-task"]);
  }
  return `${prefix}/bin/task`;
}

/** The program itself, without the Node script that npm puts before it. */
function turbo() {
  const platform = `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "64"}`;
  return `${npmPeer(`@turbo/${platform}`, "2.11.14")}/bin/turbo`;
}

/** Four packages in a chain, committed. Each build copies a tenth of its sources. */
function monorepo(files: number) {
  const project = new Project({
    ".gitignore": "dist\n.turbo\nnode_modules\n",
    "package.json": JSON.stringify({ name: "top", packageManager: "npm@10.0.0", workspaces: ["packages/*"] }),
    "turbo.json": JSON.stringify({
      tasks: { build: { dependsOn: ["^build"], inputs: ["src/**"], outputs: ["dist/**"] } },
    }),
    "hanzo.yaml": 'include: ["packages/*"]\ntasks: { build: { after: ["packages/*:build"] } }\n',
  });
  const build = "rm -rf dist && mkdir dist && cp -r src/0 src/1 dist/";
  const lock = { "": { name: "top", workspaces: ["packages/*"] } };
  for (let index = 0; index < 4; index++) {
    const dependencies = index ? { [`p${index - 1}`]: "*" } : {};
    const task = { run: build, inputs: ["src"], outputs: ["dist"], after: index ? [`../p${index - 1}:build`] : [] };
    project.write(
      `packages/p${index}/package.json`,
      JSON.stringify({ name: `p${index}`, scripts: { build }, dependencies }),
    );
    project.write(`packages/p${index}/hanzo.yaml`, JSON.stringify({ tasks: { build: task } }));
    Object.assign(lock, {
      [`packages/p${index}`]: { dependencies },
      [`node_modules/p${index}`]: { resolved: `packages/p${index}`, link: true },
    });
    for (let file = 0; file < files / 4; file++) {
      project.write(`packages/p${index}/src/${file % 20}/${file}.txt`, `${index} ${file}\n`.padEnd(1024, "x"));
    }
  }
  project.write("package-lock.json", JSON.stringify({ name: "top", lockfileVersion: 3, packages: lock }));
  return project;
}

{
  using project = new Project();
  const names = Array.from({ length: 12 }, (_, index) => `t${index}`);
  const script = (name: string) => `mkdir -p out && cat src/${name}/* > out/${name}`;
  const each = (task: (name: string) => object) => Object.fromEntries(names.map((name) => [name, task(name)]));
  for (const name of names) {
    for (let file = 0; file < 5; file++) project.write(`src/${name}/${file}.txt`, `${name} ${file}\n`);
  }
  const ours = each((name) => ({ run: script(name), inputs: [`src/${name}`], outputs: [`out/${name}`] }));
  const theirs = each((name) => ({ cmds: [script(name)], sources: [`src/${name}/*`], generates: [`out/${name}`] }));
  project.write("hanzo.yaml", JSON.stringify({ tasks: { ...ours, default: { after: names } } }));
  project.write("Taskfile.yml", JSON.stringify({ version: "3", tasks: { ...theirs, default: { deps: names } } }));
  const run = runner(project);
  const contenders = { task: run(goTask()), hanzo: run(HANZO, "run") };
  await race(0, contenders, 1);
  await settle();
  compare("12 tasks of 5 files with nothing to do, to go-task", await race(21, contenders), "hanzo", "task", 1.3);
}

using project = monorepo(10_000);
const run = runner(project);
const commit =
  "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -qm all";
await settle();
run("sh", "-c", commit)();
const contenders = { turbo: run(turbo(), "run", "build", "--no-daemon"), hanzo: run(HANZO, "run", "build") };

/** Times a contender after these paths have been removed. */
function after(paths: string[], contender: () => void) {
  return () => {
    for (const path of [0, 1, 2, 3].map((index) => `packages/p${index}/dist`).concat(paths)) {
      rmSync(project.path(path), { recursive: true, force: true });
    }
    const started = performance.now();
    contender();
    return performance.now() - started;
  };
}

const state = [`${project.home}/cache`, `${project.home}/tasks`];
const cold = await race(3, { turbo: after([".turbo"], contenders.turbo), hanzo: after(state, contenders.hanzo) }, 1);
compare("4 tasks over 10,000 files from cold, to turbo", cold, "hanzo", "turbo");
const restore = await race(3, { turbo: after([], contenders.turbo), hanzo: after([], contenders.hanzo) }, 1);
compare("The same, restoring all 1,000 outputs, to turbo", restore, "hanzo", "turbo");

await settle();
await using server = await connect(project);
const served = async () => {
  const { text } = await server.call("run", { tasks: ["build"] });
  if (!text.includes("5 fresh")) throw new Error(`Not all was fresh: ${text}`);
};
// turbo writes its outputs again on every hit, which hanzo would then have to hash.
const { turbo: turboMs } = await race(11, { turbo: contenders.turbo });
await settle();
const idle = { turbo: turboMs, ...await race(11, { hanzo: contenders.hanzo, served }) };
compare("The same with nothing to do, to turbo", idle, "hanzo", "turbo", 1.6);
compare("The same over MCP, warm, to turbo", idle, "served", "turbo", 0.25);

using large = monorepo(100_000);
const runLarge = runner(large)(HANZO, "run", "build");
runLarge();
await settle();
compare(
  "100,000 files with nothing to do, to 10,000",
  await race(3, { large: runLarge, small: contenders.hanzo }),
  "large",
  "small",
  12,
);
