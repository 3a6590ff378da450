// The scheduler beside make, and what a flood of output costs in memory.
import { findProgram } from "../../core/os/programs.ts";
import { connect } from "../support/mcp.ts";
import { HANZO, Project } from "../support/project.ts";
import { memoryOf, race, report, runOrThrow } from "./measure.ts";

const FLOOD = "yes 'a line of output, about as long as most are' | head -c 200000000";
using project = new Project();
const options = { cwd: project.dir, env: project.env };

function graph(size: number, shell: string) {
  project.write(`${size}.json`, JSON.stringify(Array(size).fill("true")));
  return () =>
    void runOrThrow(HANZO, ["dag", "-f", `${size}.json`, "--parallel", "--jobs=2", "--shell", shell], options);
}

for (const name of ["bash", "sh"]) {
  const shell = findProgram(name, "/")!;
  const targets = Array.from({ length: 1000 }, (_, index) => `t${index}`).join(" ");
  // Without the `;`, make would skip the shell.
  project.write("Makefile", `SHELL := ${shell}\n.PHONY: all ${targets}\nall: ${targets}\n${targets}:\n\t@true;\n`);
  const make = () => void runOrThrow("make", ["-j2"], { ...options, env: { ...project.env, MAKEFLAGS: "" } });
  const times = await race(3, { make, hanzo: graph(1000, shell) }, 1);
  const detail = `${times.hanzo.toFixed(0)} ms against ${times.make.toFixed(0)} ms`;
  report(`1,000 steps in ${name} at two jobs, to make -j2`, times.hanzo / times.make, "×", { atMost: 1.25 }, detail);
  if (name !== "bash") continue;
  const { large } = await race(1, { large: graph(10_000, shell) }, 0);
  report("10,000 steps, to 1,000", large / times.hanzo, "×", { atMost: 12 }, `${large.toFixed(0)} ms`);
}

/** The command's last act is to read the peak memory of its parent, which is hanzo. */
async function peakOf(args: string[], command: string) {
  const words = [...args, `${command}; grep VmHWM /proc/$PPID/status > peak`];
  const { success } = await new Deno.Command(HANZO, { ...options, args: words, stdout: "null", stderr: "null" })
    .output();
  if (!success) throw new Error(`hanzo ${words.join(" ")} failed.`);
  return Number(project.read("peak").match(/\d+/)![0]) / 1024;
}

for (const args of [["shell"], ["shell", "--json"], ["dag"]]) {
  const added = await peakOf(args, FLOOD) - await peakOf(args, "true");
  report(`Memory added by 200 MB of output, hanzo ${args.join(" ")}`, added, " MB", { atMost: 50 });
}

await using server = await connect(project);
await server.call("bash", { command: "true" });
const before = memoryOf(server.pid, "VmHWM");
const { text } = await server.call("bash", { command: FLOOD });
if (!text.includes("of 200000000 bytes cut")) throw new Error(`The flood did not run: ${text.slice(0, 200)}`);
report("Memory added by 200 MB of output, over MCP", memoryOf(server.pid, "VmHWM") - before, " MB", { atMost: 50 });
