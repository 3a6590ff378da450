// What confinement adds to one command, through the same `Processes.start` that every tool uses.
import { Children } from "../../core/os/child.ts";
import { Processes } from "../../core/services/processes.ts";
import { createScope } from "../../core/policy/scope.ts";
import { Project } from "../support/project.ts";
import { race, report } from "./measure.ts";

const TARGETS = { bubblewrap: 10, landlock: 2 };

// Users keep the workspace and hanzo's home outside /tmp. Inside it, protecting the home takes three more mounts.
using usual = new Project({}, "/var/tmp");
using insideTmp = new Project({}, "/tmp");

function processesFor(config: object, { dir, home } = usual) {
  const scope = createScope({ workspace: dir, home, driver: "model", config });
  return new Processes(scope, new AbortController().signal, new Children());
}

const runner = (processes: Processes) => async () => {
  const child = await processes.start({ program: "/bin/sh", args: ["-c", "true"], stdout: "null", stderr: "null" });
  if (await child.exitCode) throw new Error("The command failed.");
};

for (const [sandbox_backend, atMost] of Object.entries(TARGETS)) {
  const confined = processesFor({ sandbox_backend });
  const { problem } = await confined.sandbox();
  if (problem) {
    console.log(`SKIPPED: ${sandbox_backend} (${problem})`);
    continue;
  }
  const { plain, ...times } = await race(100, {
    plain: runner(processesFor({ sandbox_policy: { mode: "danger-full-access" } })),
    "with the network": runner(confined),
    "without the network": runner(processesFor({ sandbox_backend, sandbox_policy: { network_access: false } })),
    "with hanzo's home inside /tmp": runner(processesFor({ sandbox_backend }, insideTmp)),
  }, 20);
  for (const [label, time] of Object.entries(times)) {
    const detail = `${time.toFixed(1)} ms against ${plain.toFixed(1)} ms`;
    report(`${sandbox_backend} ${label} adds`, time - plain, " ms", { atMost }, detail);
  }
}
