// The command line, when whoever reads its output is slow or has stopped.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { lacks } from "../support/needs.ts";
import { HANZO, Project } from "../support/project.ts";
import { isRunning, until } from "../support/wait.ts";
import { pidIn } from "../tools/shell/processes.ts";

/** `full` appears once more has been printed than hanzo's own pipe holds. */
const flood = (redirection = "") => `{ echo $$ >pid; seq 20000; touch full; exec yes; } ${redirection}`;

/** Its exit code, though nothing has been read. */
async function endOf(child: Deno.ChildProcess) {
  await until("hanzo to exit", () => !isRunning(child.pid));
  await child.stdin.close();
  const { code, stderr } = await child.output();
  return { code, stderr: new TextDecoder().decode(stderr) };
}

Deno.test("a signal ends a command whose output nobody reads", async () => {
  await Promise.all(([
    [["shell", flood()], "SIGTERM", 143],
    [["shell", flood(">&2")], "SIGINT", 130],
    [["dag", flood()], "SIGTERM", 143],
  ] as const).map(async ([args, signal, exitCode]) => {
    using project = new Project();
    const child = project.spawn([...args]);
    const pid = await pidIn(project, "pid");
    await until("the pipe to fill", () => existsSync(project.path("full")));
    child.kill(signal);
    assert.equal((await endOf(child)).code, exitCode);
    assert.ok(!isRunning(pid));
  }));
});

Deno.test("a signal ends the printing of a result that nobody reads", async () => {
  using project = new Project();
  const child = project.spawn(["shell", "seq 300000", "--json"]);
  await child.stdin.close();
  const reader = child.stdout.getReader();
  await reader.read();
  child.kill("SIGTERM");
  await until("hanzo to exit", () => !isRunning(child.pid));
  assert.equal((await child.status).code, 143);
  await Promise.all([reader.cancel(), child.stderr.cancel()]);
});

Deno.test("a deadline ends a command whose output nobody reads, and stderr says so", async () => {
  using project = new Project();
  const { code, stderr } = await endOf(project.spawn(["shell", flood(), "--deadline", "1"]));
  assert.equal(code, 124);
  assert.match(stderr, /error \(timeout\)[^]*The rest of the output was dropped/);
});

Deno.test("a reader that starts late holds the command back, and gets every byte in order", async () => {
  using project = new Project();
  const command = "seq 1000000; touch done; echo last >&2; exit 3";
  const script = `"$0" shell '${command}' 2>&1 | { sleep 1.5; ls; cat; }`;
  const { stdout } = await project.run(["-c", script, HANZO], {}, "/bin/sh");
  assert.ok(stdout.replace("last\n", "") === Array.from({ length: 1e6 }, (_, at) => `${at + 1}\n`).join(""));
  assert.ok(stdout.includes("last\n"));
});

Deno.test("a full pipe that the parent left non-blocking gets each byte once", {
  ignore: lacks("a non-blocking pipe", "python3"),
}, async () => {
  const text = Array.from({ length: 600 }, (_, at) => "x".repeat(at % 50 ? at : at * 20)).join("\n");
  using project = new Project({ text });
  const slow = `import os, subprocess, sys, time
r, w = os.pipe(); os.set_blocking(w, False); child = subprocess.Popen(sys.argv[1:], stdout=w); os.close(w)
lines = 0
for _ in range(2000):
  chunk = os.read(r, 5000); sys.stdout.buffer.write(chunk); time.sleep(0.003 if chunk else 0)
  if (lines := lines + chunk.count(10)) >= 4: open("read", "w")
os.close(r)
sys.exit(child.wait())`;
  for (const args of [["fs", "read", "text"], ["shell", "cat text"]]) {
    const { code, stdout } = await project.run(["-c", slow, HANZO, ...args], {}, "python3");
    assert.deepEqual([code, stdout.length, stdout === text], [0, text.length, true]);
  }
  const calls = [1, 2, 3].map((id) => ({
    id,
    method: "tools/call",
    params: { name: "read", arguments: { path: "text" } },
  }));
  const start = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  project.write(
    "requests",
    [{ id: 0, method: "initialize", params: start }, ...calls].map((it) =>
      `${JSON.stringify({ jsonrpc: "2.0", ...it })}\n`
    ).join(""),
  );
  const serve = '{ cat requests; until [ -e read ]; do sleep 0.05; done; } | "$0" mcp';
  const { stdout } = await project.run(["-c", slow, "sh", "-c", serve, HANZO], {}, "python3");
  assert.deepEqual(stdout.trim().split("\n").map((line) => JSON.parse(line).id).sort(), [0, 1, 2, 3]);
});
