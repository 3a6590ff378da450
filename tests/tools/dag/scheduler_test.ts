import assert from "node:assert/strict";
import fc from "fast-check";
import { planOf, prerequisitesOf } from "../../../tools/dag/plan.ts";
import { schedule } from "../../../tools/dag/scheduler.ts";
import type { DagInput } from "../../../tools/dag/schema.ts";

const specs = fc.array(
  fc.record({ named: fc.boolean(), after: fc.array(fc.nat(), { maxLength: 2 }), fails: fc.nat(4).map((n) => n === 0) }),
  { minLength: 1, maxLength: 14 },
);

Deno.test("random graphs respect order, jobs and skipping, and leave no slot idle", async () => {
  const settings = fc.record({ jobs: fc.integer({ min: 1, max: 4 }), keepGoing: fc.boolean(), parallel: fc.boolean() });
  const property = fc.asyncProperty(specs, settings, fc.infiniteStream(fc.nat()), async (steps, settings, choices) => {
    const { jobs, keepGoing, parallel } = settings;
    const earlier = (index: number) => [...Array(index).keys()];
    const needs = steps.map(({ after }, index) => {
      const named = earlier(index).filter((other) => steps[other].named);
      return named.length ? after.map((choice) => named[choice % named.length]) : [];
    });
    // The documented rule, written without the planner's joints and short cuts.
    const waits = steps.map(({ named }, index) => {
      if (parallel) return needs[index];
      if (!named || needs.every((list) => list.length === 0)) return earlier(index);
      return [...needs[index], ...earlier(index).filter((other) => !steps[other].named).slice(-1)];
    });
    const commands = steps.map(({ named }, index) => ({
      run: String(index),
      id: named ? `n${index}` : undefined,
      after: needs[index].length ? needs[index].map((other) => `n${other}`) : undefined,
    }));

    const status = steps.map(() => "pending");
    const finishers: (() => void)[] = [];
    const over = (index: number) => !["pending", "running"].includes(status[index]);
    const stopped = () => !keepGoing && status.includes("failed");
    const done = schedule(await planOf({ commands, parallel }), jobs, {
      stopped,
      run(task) {
        const index = Number(task.run);
        assert.equal(status[index], "pending");
        assert.ok(waits[index].every(over) && needs[index].every((other) => status[other] === "success"));
        assert.ok(!stopped() && finishers.length < jobs);
        status[index] = "running";
        return new Promise((resolve) =>
          finishers.push(() => {
            status[index] = steps[index].fails ? "failed" : "success";
            resolve(!steps[index].fails);
          })
        );
      },
      skip(task) {
        const index = Number(task.run);
        assert.ok(stopped() || needs[index].some((other) => ["failed", "skipped"].includes(status[other])));
        status[index] = "skipped";
      },
    });
    while (finishers.length) {
      const couldStart = status.some((it, index) => it === "pending" && waits[index].every(over));
      assert.ok(!couldStart || finishers.length === jobs, "a step waits although a slot is free");
      finishers.splice(choices.next().value % finishers.length, 1)[0]();
      await Promise.resolve();
    }
    await done;
    assert.ok(status.every((_, index) => over(index)));
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

async function edges(input: DagInput) {
  const pairs = [...await prerequisitesOf(await planOf(input))];
  return Object.fromEntries(pairs.map(([task, before]) => [task.run, before.map((it) => it.run).sort().join("")]));
}

Deno.test("groups nest, and after may name a group or a step inside one", async () => {
  const commands = ["a", { id: "g", parallel: ["b", ["c", { serial: ["d", { id: "e", run: "e" }] }]] }, {
    id: "f",
    run: "f",
    after: "g",
  }, { id: "h", run: "h", after: ["e"] }];
  assert.deepEqual(await edges({ commands }), { a: "", b: "a", c: "a", d: "a", e: "ad", f: "abcde", h: "ae" });
});

Deno.test("a step in a list of groups waits directly for the last group alone", async () => {
  const { d } = await edges({ commands: ["a", ["b"], { serial: ["c"] }, ["d"]] });
  assert.equal(d, "c");
});

Deno.test("only keeps what a step names, and the earlier steps that have no id", async () => {
  const named = (id: string, after?: string) => ({ id, run: id, after });
  assert.deepEqual(await edges({ commands: ["s", named("a"), named("b"), "z"], only: ["b"] }), { s: "", b: "s" });
  assert.deepEqual(await edges({ commands: [named("a"), named("b", "a"), named("c")], only: ["b"] }), {
    a: "",
    b: "a",
  });
  assert.deepEqual(await edges({ commands: [{ id: "g", parallel: ["x", "y"] }, named("c")], only: ["g"] }), {
    x: "",
    y: "",
  });
});

Deno.test("a chain of 50,000 steps is planned and skipped without running out of stack", async () => {
  const commands = Array.from(
    { length: 50_000 },
    (_, n) => ({ id: `n${n}`, run: "x", after: n < 49_999 ? `n${n + 1}` : [] }),
  );
  let skipped = 0;
  await schedule(await planOf({ commands }), 2, {
    run: () => Promise.resolve(false),
    skip: () => skipped++,
    stopped: () => false,
  });
  assert.equal(skipped, 49_999);
});
