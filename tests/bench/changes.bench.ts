// What large changes cost, and what a checkpoint adds to a command.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { HANZO, Project } from "../support/project.ts";
import { median, memoryOf, race, report, runOrThrow } from "./measure.ts";
import { openServer } from "./raw_client.ts";

const source = (file: number, lines: number) =>
  Array.from({ length: lines }, (_, line) => `export const value${line} = compute(${file}, "some text", ${line});\n`)
    .join("");
const against = (own: number, other: number, unit = "ms") =>
  `${own.toFixed(1)} ${unit} against ${other.toFixed(1)} ${unit}`;
const serve = ({ dir, env }: Project, ...args: string[]) => openServer(HANZO, ["mcp", ...args], dir, env);

{
  const text = source(0, 70_000);
  using project = new Project();
  const peakOf = async (tool: string, input: object) => {
    project.write("f", text);
    await using server = await serve(project);
    await server.call(tool, { path: "f", ...input });
    return memoryOf(server.pid, "VmHWM");
  };
  const replaced = await peakOf("edit", { old_string: ",", new_string: ";", replace_all: true });
  const written = await peakOf("write", { content: text.replaceAll(",", ";") });
  report(
    "memory of replace_all in 4 MB / of writing that",
    replaced / written,
    "×",
    { atMost: 2 },
    against(replaced, written, "MB"),
  );

  await using server = await serve(project);
  const editing = (count: number) => async () => {
    project.write("f", text);
    const edits = Array.from(
      { length: count },
      (_, at) => ({ old_string: `value${at * 170} `, new_string: `v${at} ` }),
    );
    const started = performance.now();
    await server.call("edit", { path: "f", edits });
    return performance.now() - started;
  };
  const { many, one } = await race(5, { many: editing(400), one: editing(1) }, 1);
  report("400 edits in 4 MB / one edit", many / one, "×", { atMost: 5 }, against(many, one));

  for (let file = 0; file < 3000; file++) project.write(`small/${file % 30}/${file}`, source(file, 5));
  runOrThrow("sync", []);
  let copies = 0;
  const copy = await race(3, {
    hanzo: () => server.call("copy", { path: "small", destination: `copy${copies++}` }),
    cp: () => runOrThrow("sh", ["-c", `cp -r small copy${copies++} && sync`], { cwd: project.dir }),
  }, 1);
  report(
    "copy of 3,000 small files / cp -r and sync",
    copy.hanzo / copy.cp,
    "×",
    { atMost: 6 },
    against(copy.hanzo, copy.cp),
  );
}

using project = new Project({ changing: "" });
for (let file = 0; file < 10_000; file++) {
  project.write(`package${file % 40}/part${file % 600}/file${file}.ts`, source(file, 10 + file % 100));
}
project.write(`${project.root}/off.json`, JSON.stringify({ checkpoints: false }));
await using plain = await serve(project, "--config", `${project.root}/off.json`);
const timed = async (server: typeof plain, command: string) => {
  const started = performance.now();
  const { content: [{ text }] } = await server.call("bash", { command });
  return { took: performance.now() - started, text };
};

const firsts = { hanzo: [] as number[], git: [] as number[] };
for (let round = 0; round < 3; round++) {
  rmSync(`${project.home}/undo`, { recursive: true, force: true });
  await using server = await serve(project);
  const bare = [await timed(server, "true"), await timed(server, "true")][1];
  // A reply does not wait for a snapshot that takes over two seconds, so this goes on until one is covered.
  const started = performance.now();
  while (/cannot be undone/.test((await timed(server, ": > /dev/null")).text));
  firsts.hanzo.push(performance.now() - started - bare.took);
  const env = { GIT_DIR: `${project.root}/git${round}`, GIT_WORK_TREE: project.dir, GIT_CONFIG_GLOBAL: "/dev/null" };
  runOrThrow("git", ["init"], { env });
  firsts.git.push((await race(1, { git: () => runOrThrow("git", ["add", "-A"], { env, cwd: project.dir }) }, 0)).git);
}
const [first, git] = [median(firsts.hanzo), median(firsts.git)];
report("the first snapshot of 10,000 files / git add -A", first / git, "×", { atMost: 1 }, against(first, git));

await using covered = await serve(project);
for (
  const [what, command, atMost] of [["nothing", ": > /dev/null", 10], ["one file", "echo >> changing", 25]] as const
) {
  const { on, off } = await race(31, {
    async on() {
      const { took, text } = await timed(covered, command);
      assert.equal(/undo \d/.test(text), what !== "nothing");
      return took;
    },
    off: async () => (await timed(plain, command)).took,
  }, 5);
  report(`a checkpoint adds to a command that changes ${what}`, on - off, " ms", { atMost }, against(on, off));
}
