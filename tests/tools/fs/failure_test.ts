import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import fc from "fast-check";
import { ifPresent, statIfPresent } from "../../../core/os/paths.ts";
import { HANZO, Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { open, sha256 } from "./session.ts";
import { journalOf, snapshot } from "./tree.ts";

const ROUNDS = Number(Deno.env.get("PROPERTY_RUNS") ?? 8);

function digests({ dir }: Project) {
  return Object.fromEntries(Object.entries(snapshot(dir)).map(([name, state]) => [name, sha256(state)]));
}

/** Runs a command, and kills it as soon as the moment has come. The moment may also never come. */
async function killAt(project: Project, args: string[], stdin: string, hasCome: () => boolean) {
  const child = project.spawn(args);
  let ended = false;
  const output = child.output();
  child.status.then(() => ended = true);
  await new Blob([stdin]).stream().pipeTo(child.stdin);
  while (!ended && !hasCome()) await new Promise((resolve) => setTimeout(resolve));
  // It may end at any moment, and so be gone already.
  if (!ended) ifPresent(() => child.kill("SIGKILL"));
  await output;
}

Deno.test("a writer killed at any point leaves each file old or new, and recovery makes them all one or the other", async () => {
  const names = ["a", "b", "linked", "c"];
  const text = (word: string) => `${word}\n${"filler\n".repeat(40_000)}`;
  const sections = names.map((name) => `*** Update File: ${name}\n@@\n-old\n+newer\n`).join("");
  const patch = `*** Begin Patch\n${sections}*** Delete File: gone\n*** Add File: dir/new\n+x\n*** End Patch\n`;
  await using fs = await open();
  const { project } = fs;
  for (const name of [...names, "gone"]) project.write(name, text("old"));
  Deno.linkSync(project.path("linked"), project.path("twin"));
  const before = digests(project);
  await fs.ok("patch", { patch });
  const after = digests(project);
  await fs.ok("undo");
  const pending = `${journalOf(project)}/pending`;
  const progress = () => statIfPresent(`${pending}/progress`)?.size ?? 0;
  const moments = fc.sample(fc.record({ steps: fc.nat(7), polls: fc.nat(6) }), { seed: 3, numRuns: ROUNDS });
  for (let { steps, polls } of moments) {
    await killAt(
      project,
      ["fs", "patch"],
      patch,
      () => existsSync(pending) && (steps ? progress() >= steps : polls-- <= 0),
    );
    for (const name of ["a", "b", "c"]) assert.ok([before[name], after[name]].includes(digests(project)[name]));
    assert.ok(!(await fs.ok("ls")).reply.includes(".hanzo-"));
    // Any change recovers first.
    await fs.ok("mkdir", { path: "." });
    if (digests(project).a === after.a) {
      assert.deepEqual(digests(project), after);
      await fs.ok("undo");
    }
    assert.deepEqual(digests(project), before);
  }
});

Deno.test("a hard-linked file that was half written is recovered before it is read, unless someone has changed it", async () => {
  for (const [found, expected] of [["NEW NEd old", "old old old"], ["the user's", "the user's"]]) {
    using project = new Project({ f: "old old old" });
    Deno.linkSync(project.path("f"), project.path("twin"));
    await project.run(["fs", "write", "f", "--content", "NEW NEW NEW"]);
    // What a kill in the middle of the write leaves.
    const journal = journalOf(project);
    Deno.symlinkSync("1", `${journal}/pending`);
    project.write(`${journal}/1/0.new`, "NEW NEW NEW");
    project.write("f", found);
    assert.equal((await project.run(["fs", "read", "twin"])).stdout, expected);
    assert.equal(existsSync(`${journal}/1/0`), found === expected);
  }
});

Deno.test("a killed stream leaves the old file, and the next change removes its draft", async () => {
  using project = new Project({ f: "old" });
  const child = project.spawn(["fs", "write", "f"]);
  await child.stdin.getWriter().write(new TextEncoder().encode("partial"));
  await until("the draft", () => Object.values(snapshot(project.dir)).some((state) => state.endsWith("partial")));
  child.kill("SIGKILL");
  await child.output();
  await project.run(["fs", "mkdir", "."]);
  assert.deepEqual([Object.keys(snapshot(project.dir)), project.read("f")], [["f"], "old"]);
});

Deno.test("a write that runs out of room fails, and leaves every file as it was", async () => {
  using project = new Project({ small: "old\n", linked: "old\n", big: "x".repeat(3_000_000) });
  Deno.linkSync(project.path("linked"), project.path("twin"));
  const before = digests(project);
  // The limit below must not reach the cache that other tests share.
  project.env.HANZO_CACHE_DIR = `${project.root}/cache`;
  await project.run(["--version"]);
  const large = `+${"y".repeat(3_000_000)}\n`;
  const runs = [
    [["write", "small"], large],
    [
      ["patch"],
      `*** Begin Patch\n*** Update File: small\n@@\n-old\n+new\n*** Update File: linked\n@@\n-old\n${large}*** End Patch\n`,
    ],
    [["patch"], `*** Begin Patch\n*** Delete File: small\n*** Add File: new/file\n${large}*** End Patch\n`],
    [["copy", "big", "small", "--overwrite"], ""],
  ] as const;
  for (const [args, stdin] of runs) {
    // A limit on file size fails a write as a full disk does, and needs no privilege.
    const { code, stderr } = await project.run(
      ["-c", `trap '' XFSZ; ulimit -f 2000; exec "$@"`, "sh", HANZO, "fs", ...args],
      { stdin },
      "sh",
    );
    assert.match(stderr, /filesystem_error.*Nothing was changed/);
    assert.equal(code, 1);
    assert.deepEqual(digests(project), before);
  }
});
