import assert from "node:assert/strict";
import fc from "fast-check";
import { NotebookText } from "../../../tools/jupyter/notebook_text.ts";
import { connect } from "../../support/mcp.ts";
import { skipUnless } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { assertCanonical, notebookOf, PNG, PYTHON } from "./notebooks.ts";

Deno.test("any series of edits gives the cells that a list would, in the file's own layout", async () => {
  const source = fc.string({ unit: fc.constantFrom("a", "\n", '"', "\\", "]", "}", ",", "😀", "$&") });
  const step = fc.tuple(fc.constantFrom("insert", "delete", "move", "source"), fc.nat(), fc.nat(), source);
  await fc.assert(
    fc.asyncProperty(
      fc.array(step),
      fc.constantFrom<string | number>(0, 1, 4, "\t"),
      fc.constantFrom("\n", "\r\n"),
      async (steps, indent, newline) => {
        const layout = (value: unknown) => JSON.stringify(value, null, indent).replaceAll("\n", newline);
        const sources = ["one", "two\n2"];
        const file = await NotebookText.parse(layout(notebookOf(sources)), "a.ipynb");
        for (const [kind, a, b, text] of steps) {
          const [index, to] = [a % sources.length, b % sources.length];
          if (kind === "insert" || !sources.length) {
            file.insert(a % (sources.length + 1), "code", text);
            sources.splice(a % (sources.length + 1), 0, text);
          } else if (kind === "delete") file.delete(index), sources.splice(index, 1);
          else if (kind === "move") file.move(index, to), sources.splice(to, 0, ...sources.splice(index, 1));
          else file.setSource(index, sources[index] = text);
        }
        assert.deepEqual(JSON.parse(file.text).cells.map((cell) => cell.source.join("")), sources);
        assert.equal(file.text, layout(JSON.parse(file.text)));
      },
    ),
    { seed: 9 },
  );
});

Deno.test("changing one line of a cell changes one line of the file, however it was saved", async () => {
  const notebook = notebookOf(["# café\nx = 1\nprint(x)"]);
  notebook.cells[0].outputs.push({ name: "stdout", output_type: "stream", text: ["1\n"] });
  const odd = JSON.stringify(notebook, null, 2).replace("é", "\\u00e9").replace(
    '"metadata": {}',
    '"metadata": {"n": 1.0}',
  );
  for (const before of [odd, `\ufeff${odd.replaceAll("\n", "\r\n")}\r\n`]) {
    using project = new Project({ "a.ipynb": before });
    const { error } = await project.call("jupyter_edit", {
      path: "a.ipynb",
      mode: "replace",
      cell: "cell-1",
      source: "# café\nx = 2\nprint(x)",
    });
    assert.equal(error, undefined);
    assert.deepEqual(
      Deno.readFileSync(project.path("a.ipynb")),
      new TextEncoder().encode(before.replace("x = 1", "x = 2")),
    );
  }
});

Deno.test("Python's bare NaN and Infinity are read, and outlast an edit", async () => {
  const notebook = notebookOf(['x = "NaN\\\\" # -Infinity', "y = 1"]);
  notebook.cells[0].outputs.push({ output_type: "display_data", metadata: {}, data: { "application/json": "@" } });
  const before = JSON.stringify(notebook, null, 1).replace('"@"', "[NaN, Infinity, -Infinity]")
    .replaceAll('"metadata": {}', '"metadata": {"loss": NaN}');
  using project = new Project({ "a.ipynb": before });
  const { stdout } = await project.run(["jupyter", "read", "a.ipynb"]);
  assert.ok(stdout.includes(`${notebook.cells[0].source}\n--- output\n["NaN","Infinity","-Infinity"]`), stdout);
  await project.call("jupyter_edit", { path: "a.ipynb", mode: "replace", cell: 2, source: "y = 2" });
  assert.equal(project.read("a.ipynb"), before.replace("y = 1", "y = 2"));
});

Deno.test("created and edited notebooks pass nbformat's validator", {
  ignore: skipUnless(!!PYTHON, "notebook validation", "nbformat"),
}, async () => {
  using project = new Project({
    "old.ipynb": '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 2\n}\n',
  });
  await using server = await connect(project, { args: ["--tools", "jupyter"] });
  for (
    const input of [
      { mode: "create", path: "empty.ipynb" },
      { mode: "insert", path: "old.ipynb", source: "no id in this version" },
      { mode: "insert", source: "a = 1\nb = 'é'" },
      { mode: "insert", source: "# Title", cell_type: "markdown", cell: 1 },
      { mode: "insert", source: "gone" },
      { mode: "insert", source: "last", cell_type: "raw" },
      { mode: "delete", cell: 3 },
      { mode: "move", cell: 3, to: 1 },
      { mode: "replace", cell: 1, cell_type: "code" },
      { mode: "replace", cell: "3", cell_type: "markdown" },
    ]
  ) {
    const reply = await server.call("jupyter_edit", { path: "a.ipynb", ...input });
    assert.ok(!reply.isError, reply.text);
  }
  const { data } = await project.json(["jupyter", "read", "a.ipynb"]);
  assert.deepEqual(data.cells.map((it) => `${it.cell_type}: ${it.source}`), [
    "code: last",
    "markdown: # Title",
    "markdown: a = 1\nb = 'é'",
  ]);
  await assertCanonical(project, "a.ipynb", "empty.ipynb", "old.ipynb");
});

Deno.test("reading is compact, gives plots as images, and pages a long notebook", async () => {
  const notebook = notebookOf(["plot()", "loud()", ...Array(40).fill("x".repeat(2000))]);
  notebook.cells[0].outputs.push(
    { output_type: "display_data", metadata: {}, data: { "image/png": `${PNG}\n`, "text/plain": "<Figure>" } },
    { output_type: "stream", name: "stdout", text: "10%\r\x1b[32m100%\x1b[0m\n" },
  );
  notebook.cells[1].outputs.push({
    output_type: "stream",
    name: "stdout",
    text: `${"a".repeat(5000)}middle${"a".repeat(5000)}`,
  });
  using project = new Project({ "a.ipynb": JSON.stringify(notebook) });
  await using server = await connect(project, { args: ["--tools", "jupyter"] });
  const { text, content } = await server.call("jupyter_read", { path: "a.ipynb" });
  assert.ok(
    text.includes("--- cell 1 (code, id cell-1)\nplot()\n--- output\n[image 1: image/png 1x1]\n100%\n"),
    text.slice(0, 300),
  );
  assert.deepEqual(content.filter((it) => it.type === "image").map((it) => it.data), [PNG]);
  assert.match(text, /characters cut[^]*Continue with offset \d+/);
  assert.doesNotMatch(text, /middle/);
  assert.match((await server.call("jupyter_read", { path: "a.ipynb", cell: 2 })).text, /middle/);
  const expected_sha256 = /sha256 (\w+)/.exec(text)![1];
  const remove = () => server.call("jupyter_edit", { path: "a.ipynb", mode: "delete", cell: 1, expected_sha256 });
  assert.deepEqual([(await remove()).isError, (await remove()).isError], [false, true]);
});

Deno.test("bad input is named, and changes nothing", async () => {
  const good = JSON.stringify(notebookOf(["a", "b"])).replace("cell-1", "2");
  using project = new Project({
    "a.ipynb": good,
    "v3.ipynb": '{"nbformat": 3}',
    "cut.ipynb": good.slice(0, 50),
    "null.ipynb": "null",
  });
  await using server = await connect(project, { args: ["--tools", "jupyter"] });
  for (const path of ["v3.ipynb", "cut.ipynb", "null.ipynb"]) {
    assert.match((await server.call("jupyter_read", { path })).text, /invalid_notebook/);
  }
  const cases: [object, RegExp][] = [
    [{ mode: "delete", cell: 0 }, /no cell 0/],
    [{ mode: "delete", cell: "2" }, /id:2 or #2/],
    [{ mode: "replace", cell: 1 }, /needs source/],
    [{ mode: "move", cell: 1, to: 3 }, /no cell 3/],
    [{ mode: "create" }, /already_exists/],
    [{ mode: "delete", cell: 1, expected_sha256: "0".repeat(64) }, /stale_file/],
  ];
  for (const [input, expected] of cases) {
    assert.match((await server.call("jupyter_edit", { path: "a.ipynb", ...input })).text, expected);
  }
  assert.equal(project.read("a.ipynb"), good);
});

Deno.test("an output is marked as stale for as long as its source differs from the one that gave it", async () => {
  const notebook = notebookOf(["print(6 * 7)", "print(42)"]);
  for (const cell of notebook.cells) {
    cell.outputs.push({ name: "stdout", output_type: "stream", text: ["42\n"] });
    delete cell.id;
  }
  using project = new Project({ "a.ipynb": JSON.stringify(notebook) });
  const edit = (input: object) => project.call("jupyter_edit", { path: "a.ipynb", mode: "replace", cell: 1, ...input });
  const stale = async () => (await project.json(["jupyter", "read", "a.ipynb"])).data.cells.map((it) => !!it.stale);
  await edit({ source: "print(1)" });
  await edit({ source: "print(2)" });
  assert.match(
    (await project.run(["jupyter", "read", "a.ipynb"])).stdout,
    /print\(2\)\n--- output \(stale: older.*\n42/,
  );
  await edit({ mode: "move", to: 2 });
  assert.deepEqual(await stale(), [false, true]);
  await edit({ cell: 2, source: "print(6 * 7)" });
  assert.deepEqual(await stale(), [false, false]);
  await project.run(["fs", "undo"]);
  assert.deepEqual(await stale(), [false, true]);
  // Another program runs it.
  project.write("a.ipynb", project.read("a.ipynb").replaceAll('"execution_count":null', '"execution_count":3'));
  assert.deepEqual(await stale(), [false, false]);
});

Deno.test("a cell or an output of a newer minor version is shown as unknown, and kept", async () => {
  const notebook = { ...notebookOf(["a", "b"]), nbformat_minor: 99 };
  notebook.cells[0].outputs.push({ output_type: "hologram", text: { depth: 3 }, data: [1] });
  notebook.cells.push({ cell_type: "form", metadata: {}, outputs: "none", fields: [1] });
  const before = JSON.stringify(notebook, null, 1);
  using project = new Project({ "a.ipynb": before });
  const { stdout } = await project.run(["jupyter", "read", "a.ipynb"]);
  assert.match(
    stdout,
    /\[output of the unknown type "hologram".*"depth":3[^]*\[cell of the unknown type "form".*"fields"/,
  );
  const replace = (cell: number) =>
    project.call("jupyter_edit", { path: "a.ipynb", mode: "replace", cell, source: "c" });
  assert.deepEqual([(await replace(2)).error, (await replace(3)).error.code], [undefined, "invalid_input"]);
  assert.equal(project.read("a.ipynb"), before.replace('"b"', '"c"'));
});
