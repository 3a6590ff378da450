import assert from "node:assert/strict";
import { Project, ROOT } from "../support/project.ts";
import { isRunning, until } from "../support/wait.ts";

Deno.test("a command ends though hanzo was killed before it could tell the watchdog", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using project = new Project({
    "dying.ts": `import { Children, spawn } from "${ROOT}/core/os/child.ts";
      const streams = { stdin: "null", stdout: "null", stderr: "null" } as const;
      console.log(String(spawn({ program: "/bin/sleep", args: ["600"], cwd: "/", env: new Children().expect(), ...streams }).pid));
      Deno.kill(Deno.pid, "SIGKILL");`,
  });
  const env = { DENO_DIR: Deno.env.get("DENO_DIR") ?? project.path("../deno") };
  const { stdout, stderr } = await project.run(["run", "-A", "--no-config", "dying.ts"], { env }, Deno.execPath());
  assert.ok(Number(stdout), stderr);
  await until("the command to end", () => !isRunning(Number(stdout)));
});
