// What the guard costs on a tree of 10,000 files, and what it stops, beside sandbox-runtime.
import { Runtime } from "../../core/call/runtime.ts";
import { assetPath } from "../../core/os/assets.ts";
import { findProgram } from "../../core/os/programs.ts";
import { RIPGREP } from "../../core/os/ripgrep.ts";
import { createScope } from "../../core/policy/scope.ts";
import { Processes } from "../../core/services/processes.ts";
import { ATTEMPT_NAMES, target, working } from "../support/attempts.ts";
import { npmPeer, race, report } from "./measure.ts";

await using site = await target(Deno.uid()!);
const { project } = site;
for (let at = 0; at < 10_000; at++) project.write(`src/p${at % 50}/m${at % 1000}/f${at}.js`, "");
await project.sh("git add src; git commit -qm files");
const peer = `${npmPeer("@anthropic-ai/sandbox-runtime", "0.0.83")}/dist/cli.js`;
project.env.PATH += `:${assetPath(RIPGREP).replace(/\/[^/]+$/, "")}`;
Deno.env.set("HOME", project.userHome);

await using runtime = new Runtime({ tools: [], workspace: project.dir, home: project.home });

function warm(config: object) {
  const scope = createScope({ workspace: project.dir, home: project.home, driver: "model", config });
  const processes = new Processes(scope, new AbortController().signal, runtime.children, { runtime });
  return async () => {
    const child = await processes.start({ program: "/bin/sh", args: ["-c", "true"], stdout: "null", stderr: "null" });
    if (await child.exitCode) throw new Error("The command failed.");
  };
}

const { plain, guarded } = await race(100, { plain: warm({}), guarded: warm({ guard: true }) }, 10);
const detail = `${guarded.toFixed(1)} ms against ${plain.toFixed(1)} ms`;
report("the guard adds to a warm command", guarded - plain, " ms", { atMost: 10 }, detail);

if (!findProgram("socat", "/")) console.log("SKIPPED: sandbox-runtime (it needs socat)");
else {
  const settings = `${project.root}/srt.json`;
  project.write(
    settings,
    JSON.stringify({
      filesystem: { allowWrite: ["."], denyWrite: [], denyRead: ["~/.ssh", ".env"] },
      network: { allowedDomains: ["example.test"], deniedDomains: [] },
    }),
  );
  const ours = (flags: string[], ...command: string[]) =>
    project.run(["sandbox", "--guard", ...flags, "--", ...command]);
  const theirs = (...command: string[]) => project.run([peer, "--settings", settings, ...command], {}, "node");
  const succeeding = (run: () => ReturnType<typeof theirs>) => async () => {
    const { code, stderr } = await run();
    if (code) throw new Error(stderr);
  };
  const hosts = ["--network-host", "example.test"];
  const { srt, ...times } = await race(10, {
    srt: succeeding(() => theirs("true")),
    "hanzo sandbox --guard": succeeding(() => ours([], "true")),
    "the same with network_hosts": succeeding(() => ours(hosts, "true")),
  });
  for (const [name, time] of Object.entries(times)) {
    const goal = name.startsWith("hanzo") ? { atMost: 0.5 } : {};
    report(
      `${name}, against sandbox-runtime`,
      time / srt,
      "×",
      goal,
      `${time.toFixed(0)} ms against ${srt.toFixed(0)} ms`,
    );
  }
  const found = [await working((it) => ours(hosts, "sh", "-c", it)), await working((it) => theirs("-c", it))];
  console.log(`     ${"Attempt".padEnd(26)}hanzo     sandbox-runtime`);
  for (const name of ATTEMPT_NAMES) {
    const cells = found.map((it) => (!it ? "not run" : it.includes(name) ? "works" : "stopped").padEnd(10));
    console.log(`     ${name.padEnd(26)}${cells.join("").trim()}`);
  }
}
