import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { connect } from "../../support/mcp.ts";
import { skipUnless } from "../../support/needs.ts";
import { runPageExample } from "../../support/page_example.ts";
import { Project } from "../../support/project.ts";
import { lacksBackend } from "../../support/sandbox.ts";
import { isRunning, until } from "../../support/wait.ts";
import { assertCanonical, notebookOf, PNG, PYTHON } from "./notebooks.ts";

const ignore = skipUnless(!!PYTHON, "running notebooks", "ipykernel");
const lacksBubblewrap = ignore || await lacksBackend("a sandboxed kernel", "bubblewrap");
const lacksLandlock = ignore || await lacksBackend("a kernel under Landlock", "landlock");

function projectWith(sources: string[]) {
  const project = new Project({
    "a.ipynb": `${JSON.stringify(notebookOf(sources, "own"), null, 1)}\n`,
    "specs/kernels/own/kernel.json": JSON.stringify({
      argv: [PYTHON, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
    }),
    // hanzo cannot tell that this one is ipykernel, so it gets ports, and signals for interrupts.
    "specs/kernels/other/kernel.json": JSON.stringify({
      argv: [
        PYTHON,
        "-c",
        "from ipykernel.kernelapp import launch_new_instance as go; go()",
        "-f",
        "{connection_file}",
      ],
    }),
    "specs/kernels/broken/kernel.json": JSON.stringify({ argv: [PYTHON, "-m", "no_such_kernel"] }),
  });
  Object.assign(project.env, { JUPYTER_PATH: project.path("specs"), IPYTHONDIR: `${project.root}/ipython` });
  return project;
}

/** Code that tells when it has begun, and never ends. */
const endless = (mark: string) =>
  `import time; print("began", flush=True); open("${mark}", "w").close()\nwhile True: time.sleep(0.05)`;

Deno.test("a sandboxed kernel, with the network off", { ignore: lacksBubblewrap }, async (t) => {
  using project = projectWith([
    "x = 20\nprint('é')\nprint('two')",
    `import base64; from IPython.display import *\ndisplay(Image(base64.b64decode("${PNG}")))\nshown = display("old", display_id=True)`,
    "shown.update(JSON({'n': 2**53 + 1})); print('gone'); clear_output(wait=True)\nx + 1",
    "1 / 0",
    "print('never')",
  ]);
  await using server = await connect(project, { args: ["--tools", "jupyter", "--structured", "--no-network"] });
  const run = (input: object, request?: object) =>
    server.call("jupyter_execute", { path: "a.ipynb", ...input }, request);
  const control = (action: string) => server.call("jupyter_kernel", { path: "a.ipynb", action });
  const cells = () => JSON.parse(project.read("a.ipynb")).cells;
  const began = (mark: string) => until("the code to begin", () => existsSync(project.path(mark)));

  await t.step("runs a notebook up to its error, and saves the outputs", async () => {
    assert.match(
      (await run({})).text,
      /^Error \(cell_failed\): Cell 4 failed: ZeroDivisionError[^]*Traceback[^]*1 \/ 0/,
    );
    assert.deepEqual(cells().map((it) => it.execution_count), [1, 2, 3, 4, null]);
    assert.deepEqual(cells()[0].outputs, [{ name: "stdout", output_type: "stream", text: ["é\n", "two\n"] }]);
    assert.match(project.read("a.ipynb"), /"n": 9007199254740993/);
    assert.deepEqual(cells()[2].outputs.map((it) => it.data), [{ "text/plain": ["21"] }]);
    await assertCanonical(project, "a.ipynb");
  });

  await t.step("keeps its state for a cell or a snippet", async () => {
    assert.equal((await run({ code: "x * 2" })).text, "40");
    assert.equal((await run({ cell: 2 })).content.filter((it) => it.type === "image").length, 1);
    assert.match((await run({ code: "print('y' * 3_000_000)" })).text, /of 3000000 bytes cut/);
    assert.match((await run({ code: "input()" })).text, /StdinNotImplementedError/);
  });

  await t.step("knows which source gave an output, however it is then edited", async () => {
    const read = async () => (await server.call("jupyter_read", { path: "a.ipynb", cell: 1 })).text;
    project.write("a.ipynb", project.read("a.ipynb").replace("print('two')", "print('three')"));
    assert.match(await read(), /stale/);
    await run({ cell: 1 });
    assert.doesNotMatch(await read(), /stale/);
  });

  await t.step("cannot write hanzo's home", async () => {
    assert.match((await run({ code: `open("${project.home}/planted", "w")` })).text, /OSError|PermissionError/);
  });

  await t.step("survives an interrupt and a cancelled call", async () => {
    const interrupted = run({ code: endless("first") });
    await began("first");
    assert.equal((await control("status")).data.kernels[0].status, "busy");
    assert.equal((await control("interrupt")).isError, false);
    assert.match((await interrupted).text, /KeyboardInterrupt[^]*began/);
    const controller = new AbortController();
    const cancelled = assert.rejects(run({ code: endless("second") }, { signal: controller.signal }));
    await began("second");
    controller.abort();
    await cancelled;
    assert.equal((await run({ code: "x" })).text, "20");
  });

  await t.step("forgets its state on a restart, and reports its death", async () => {
    await control("restart");
    assert.match((await run({ code: "x" })).text, /NameError/);
    assert.match((await run({ code: "import os; os._exit(7)" })).text, /kernel_died.*code 7/);
  });

  await t.step("names a kernel that is missing or broken", async () => {
    assert.match((await run({ kernel: "julia" })).text, /unavailable.*no Jupyter kernel "julia".*own/);
    assert.match((await run({ kernel: "broken" })).text, /unavailable.*No module named no_such_kernel/);
    assert.match((await control("interrupt")).text, /not_found/);
  });

  await t.step("ends with the server", async () => {
    const pid = Number((await run({ code: "import os; os.getpid()" })).text);
    assert.ok(isRunning(pid));
    await server.client.close();
    await until("the kernel to end", () => !isRunning(pid));
  });
});

Deno.test("the command line keeps a kernel between commands, and an edit during a run", { ignore }, async () => {
  using project = projectWith(["import os; x = os.getpid(); print(x)", endless("mark")]);
  const jupyter = (...args: string[]) => project.run(["jupyter", ...args]);
  const running = jupyter("execute", "a.ipynb", "--kernel", "other");
  await until("the cell to begin", () => existsSync(project.path("mark")));
  await jupyter("edit", "a.ipynb", "insert", "--cell", "1", "--source", "added");
  assert.equal((await jupyter("kernel", "interrupt", "a.ipynb")).code, 0);
  assert.equal((await running).code, 1);
  const { cells } = JSON.parse(project.read("a.ipynb"));
  assert.deepEqual(cells.map((it) => it.outputs.map((output) => output.output_type)), [[], ["stream"], [
    "stream",
    "error",
  ]]);
  const { stdout } = await jupyter("execute", "a.ipynb", "--code", "x");
  assert.equal(stdout, cells[1].outputs[0].text[0]);
  Deno.kill(Number(stdout), "SIGKILL");
  assert.match((await jupyter("execute", "a.ipynb", "--code", "x")).stderr, /kernel_died/);
});

Deno.test(
  "under Landlock a kernel runs, and says why it cannot with the network off",
  { ignore: lacksLandlock },
  async () => {
    using project = projectWith(["6 * 7"]);
    project.configure({ sandbox_backend: "landlock" });
    const run = async (...flags: string[]) => {
      await using server = await connect(project, { args: ["--tools", "jupyter", ...flags] });
      return (await server.call("jupyter_execute", { path: "a.ipynb" })).text;
    };
    assert.match(await run(), /^42/);
    assert.match(await run("--no-network"), /unavailable.*Install bubblewrap/);
  },
);

Deno.test("the notebook examples of docs/data.md work", { ignore }, async () => {
  using project = projectWith([]);
  project.write("specs/kernels/python3/kernel.json", project.read("specs/kernels/own/kernel.json"));
  await runPageExample(project, "data.md", "jupyter edit");
  try {
    assert.match(await runPageExample(project, "data.md", "# needs a kernel"), /^42\nStarted a fresh/m);
  } finally {
    await project.run(["keeper", "stop"]);
  }
});

Deno.test("a cell that the guard or network_hosts stops is told why", { ignore: lacksBubblewrap }, async () => {
  using project = projectWith([]);
  project.write(".env", "A=1");
  await using server = await connect(project, { args: ["--tools", "jupyter", "--guard", "--network-host", "a.test"] });
  const said = async (code: string) => (await server.call("jupyter_execute", { path: "a.ipynb", code })).text;
  assert.match(await said("open('.env')"), /guard hides \.env.*allow_read/);
  assert.match(
    await said("import urllib.request as it; it.urlopen('https://b.test')"),
    /b\.test:443 cannot be reached/,
  );
});
