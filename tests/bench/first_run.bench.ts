// A fresh container's first command, beside the least that any packed form must do: unpacking Deno.
import { mkdirSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { HANZO, Project } from "../support/project.ts";
import { race, report, runOrThrow } from "./measure.ts";

using project = new Project({ "hanzo.yaml": "tasks: { default: { run: cp a b, inputs: [a], outputs: [b] } }", a: "1" });
const [archive, cache] = ["deno.tgz", "cache"].map((name) => `${project.root}/${name}`);
runOrThrow("tar", ["-czf", archive, "-C", dirname(Deno.execPath()), basename(Deno.execPath())]);
const options = { cwd: project.dir, env: { ...project.env, HANZO_CACHE_DIR: cache }, clearEnv: true };

const fromNothing = (program, args) => () => {
  for (const folder of [cache, project.home]) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
  }
  const started = performance.now();
  runOrThrow(program, args, options);
  return performance.now() - started;
};
const ms = await race(9, {
  deno: fromNothing("tar", ["-xzf", archive, "-C", cache]),
  hanzo: fromNothing(HANZO, ["run"]),
}, 1);
const megabytes = parseInt(new TextDecoder().decode(runOrThrow("du", ["-sm", cache])));
const detail = `${ms.hanzo.toFixed(0)} ms against ${ms.deno.toFixed(0)} ms, and ${megabytes} MB unpacked`;
report("the first hanzo run / unpacking Deno alone", ms.hanzo / ms.deno, "×", { atMost: 1.25 }, detail);
