import assert from "node:assert/strict";
import fc from "fast-check";
import * as z from "zod";
import { Runtime } from "../../core/call/runtime.ts";
import { type Change, CHANGE_OBSERVER, type ChangeObserver } from "../../core/services/changes/change.ts";
import type { ToolContext } from "../../core/tool/context.ts";
import { ToolError } from "../../core/base/error.ts";
import { defineTool } from "../../core/tool/tool.ts";
import { dyingAfter } from "../support/dying.ts";
import { Project } from "../support/project.ts";
import { latin1, snapshot } from "../tools/fs/tree.ts";

async function inCall(project: Project, work: (context: ToolContext) => Promise<void>) {
  let failure: unknown;
  const call = (context: ToolContext) => work(context).catch((error) => failure = error).then(() => "");
  const tools = [
    defineTool({ name: "probe", description: "Runs a test.", effect: "write", input: z.object({}), call }),
  ];
  await using runtime = new Runtime({ tools, workspace: project.dir, home: project.home });
  assert.ok((await runtime.invoke("probe", {})).ok);
  if (failure) throw failure;
}

Deno.test("each change sees those before it, and one undo takes all back", async () => {
  using project = new Project({ "src/a.txt": latin1("caf\xe9\r\nb\r\n"), "old.txt": "old\n" });
  const before = snapshot(project.dir);
  await inCall(project, async ({ files }) => {
    const changes: Change[] = [
      { kind: "edit", path: "src/a.txt", edit: (text) => text.replace("b", "x\nb") },
      { kind: "move", path: "src", destination: "lib/src" },
      { kind: "edit", path: "lib/src/a.txt", edit: () => [{ start: 0, end: 1, text: "Ç" }] },
      { kind: "write", path: "src/new.txt", content: "new\n", expectedSha256: null },
      { kind: "remove", path: "old.txt" },
    ];
    const preview = await files.change(changes, { preview: true });
    assert.deepEqual(snapshot(project.dir), before);
    assert.match(preview.diff, /--- a\/old.txt\n\+\+\+ \/dev\/null\n@@ -1(,1)? \+0,0 @@\n-old\n/);
    assert.equal((await files.change(changes)).diff, preview.diff);
    assert.deepEqual(files.readBytes("lib/src/a.txt"), latin1("\xc7af\xe9\r\nx\r\nb\r\n"));
    assert.deepEqual(await files.find(), [project.path("lib/src/a.txt"), project.path("src/new.txt")]);
    await files.undo();
  });
  assert.deepEqual(snapshot(project.dir), before);
});

Deno.test("any list of changes applies whole or not at all, and undoes and redoes exactly", async () => {
  const path = fc.constantFrom("a", "b", "d", "d/a", "d/e", "d/e/f", "n", "n/m", "hard");
  const change = fc.oneof(
    fc.record({ kind: fc.constant("write"), path, content: fc.constantFrom("", "A", "other") }),
    fc.record({ kind: fc.constant("edit"), path, edit: fc.constant((text: string) => `${text}!`) }),
    fc.record({ kind: fc.constantFrom("remove", "mkdir"), path }),
    fc.record({ kind: fc.constantFrom("move", "copy"), path, destination: path, overwrite: fc.constant(true) }),
  );
  const property = fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 4 }), async (changes) => {
    using project = new Project({ a: "A", b: "B", "d/a": "DA", "d/e/f": "DEF", hard: "H" });
    Deno.linkSync(project.path("hard"), project.path("twin"));
    const before = snapshot(project.dir);
    await inCall(project, async ({ files }) => {
      const changed = await files.change(changes as Change[]).catch((error) =>
        assert.ok(error instanceof ToolError, error)
      );
      if (!changed?.id) return assert.deepEqual(snapshot(project.dir), before);
      const after = snapshot(project.dir);
      const undone = await files.undo();
      assert.deepEqual(snapshot(project.dir), before);
      await files.undo(Number(undone.id));
      assert.deepEqual(snapshot(project.dir), after);
    });
  });
  await fc.assert(property, { seed: 3, numRuns: Number(Deno.env.get("PROPERTY_RUNS") ?? 200) });
});

Deno.test("a change or its undo that dies after any action on the disk is recovered whole, with its hard links", async () => {
  const changes: Change[] = [
    { kind: "write", path: "a", content: "new A" },
    { kind: "write", path: "hard", content: "short" },
    { kind: "move", path: "b", destination: "c", overwrite: true },
    { kind: "remove", path: "d" },
    { kind: "write", path: "n/m", content: "M" },
  ];
  using project = new Project({ a: "A", b: "B", c: "C", "d/e": "E", hard: "the longer text" });
  Deno.linkSync(project.path("hard"), project.path("twin"));
  const state = () => ({ ...snapshot(project.dir), links: Deno.statSync(project.path("hard")).nlink });
  await inCall(project, async ({ files }) => {
    const recover = () => files.change([]);
    const before = state();
    await files.change(changes);
    const after = state();
    await files.undo();
    const [forward, backward] = [() => files.change(changes), () => files.undo()];
    for (const [work, start, end, reset] of [[forward, before, after, backward], [backward, after, before, forward]]) {
      let actions = 0;
      for (; await dyingAfter(actions, work); actions++) {
        // Recovery dies too, at a point that varies.
        await dyingAfter(actions % 23, recover);
        await recover();
        if (state().a === end.a) {
          assert.deepEqual(state(), end, `done after ${actions} actions`);
          await reset();
        }
        assert.deepEqual(state(), start, `taken back after ${actions} actions`);
      }
      assert.ok(actions > changes.length * 2, `only ${actions} actions were seen`);
      assert.deepEqual(state(), end);
    }
  });
});

Deno.test("a writer that slips in after planning is not overwritten, and the earlier files go back", async () => {
  using project = new Project({ a: "A", b: "B" });
  await inCall(project, async ({ files }) => {
    const changes: Change[] = [
      { kind: "edit", path: "a", edit: () => "new A" },
      { kind: "move", path: "a", destination: "sub/c" },
      { kind: "write", path: "fresh", content: "ours" },
      { kind: "edit", path: "b", edit: () => (project.write("fresh", "theirs"), "new B") },
    ];
    await assert.rejects(files.change(changes), /fresh/);
    assert.deepEqual(await files.history(), []);
  });
  assert.deepEqual(Object.values(snapshot(project.dir)).map((it) => it.slice(7)).sort(), ["A", "B", "theirs"]);
});

Deno.test("a stream that fails leaves the old file and no draft", async () => {
  using project = new Project({ "out.bin": "old" });
  const before = snapshot(project.dir);
  async function* download(fails: boolean) {
    yield latin1("part");
    if (fails) throw new Error("connection reset");
  }
  await inCall(project, async ({ files }) => {
    await assert.rejects(files.writeStream("out.bin", download(true)), /connection reset/);
    assert.deepEqual(snapshot(project.dir), before);
    assert.equal((await files.writeStream("deep/er/out.bin", download(false))).files[0].bytes_written, 4);
    assert.equal(project.read("deep/er/out.bin"), "part");
  });
});

Deno.test("the observer's note joins the result, and its failure does not fail the change", async () => {
  using project = new Project({ a: "1" });
  await inCall(project, async ({ files, runtime }) => {
    runtime.service<ChangeObserver>(CHANGE_OBSERVER, () => ({
      changed: (_context, [{ before, after }]) =>
        after === "3" ? Promise.reject(new Error("crashed")) : Promise.resolve(`${before} became ${after}`),
      close() {},
    }));
    assert.deepEqual((await files.change([{ kind: "write", path: "a", content: "2" }])).notes, ["1 became 2"]);
    assert.match((await files.change([{ kind: "write", path: "a", content: "3" }])).notes[0], /not checked: crashed/);
  });
  assert.equal(project.read("a"), "3");
});
