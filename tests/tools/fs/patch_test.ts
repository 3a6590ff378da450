import assert from "node:assert/strict";
import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { open } from "./session.ts";
import { latin1, snapshot } from "./tree.ts";

const diff = (body: string, name = "f") => `--- a/${name}\n+++ b/${name}\n${body}`;
const begin = (body: string) => `*** Begin Patch\n${body}*** End Patch\n`;

Deno.test("a diff of any two texts turns one into the other, and so does hanzo's own diff", async () => {
  await using fs = await open();
  const text = fc.tuple(
    fc.array(fc.constantFrom("a", "b", "", "-- x", "@@", "\\", "é "), { maxLength: 14 }),
    fc.boolean(),
  )
    .map(([lines, closed]) => lines.join("\n") + (closed ? "\n" : ""));
  const property = fc.asyncProperty(text, text, fc.nat(3), async (before, after, context) => {
    fc.pre(before !== after);
    fs.project.write("f", before);
    const own = (await fs.ok("write", { path: "f", content: after, preview: true })).diff;
    for (const patch of [createTwoFilesPatch("a/f", "b/f", before, after, "", "", { context }), own]) {
      fs.project.write("f", before);
      await fs.ok("patch", { patch });
      assert.equal(fs.project.read("f"), after);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: Number(Deno.env.get("PROPERTY_RUNS") ?? 60) });
});

Deno.test({
  name: "what git writes applies as git would apply it, and undoes",
  ignore: lacks("patches from git", "git"),
  async fn() {
    const body = Array.from({ length: 30 }, (_, index) => `line ${index}\n`).join("");
    using project = new Project({
      "old name": body,
      gone: "bye\n",
      "é.txt": "\ufeffone\r\ntwo\r\n",
      "run.sh": "x\n",
      open: "no newline",
    });
    const git = async (...args: string[]) =>
      (await project.run(["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        env: { GIT_CONFIG_GLOBAL: "/dev/null" },
      }, "git")).stdout;
    const files = () => Object.entries(snapshot(project.dir)).filter(([name]) => !name.startsWith(".git")).sort();
    await git("init");
    await git("add", "-A");
    await git("commit", "-m", "first");
    const before = files();
    await git("rm", "old name", "gone");
    const changes = {
      "dir/new name": body.replace("line 9", "nine"),
      "é.txt": "\ufeffONE\r\ntwo\r\nthree\r\n",
      open: "no newline\nmore",
      empty: "",
    };
    for (const [name, content] of Object.entries(changes)) project.write(name, content);
    Deno.chmodSync(project.path("run.sh"), 0o755);
    await git("add", "-A");
    await git("commit", "-m", "second\n\n- a list\n+ in the message");
    const [after, stdin] = [files(), await git("format-patch", "-1", "--stdout")];
    await git("reset", "--hard", "HEAD~");
    assert.equal((await project.run(["fs", "patch"], { stdin })).stderr, "");
    assert.deepEqual(files(), after);
    await project.run(["fs", "undo"]);
    assert.deepEqual(files(), before);
  },
});

Deno.test("a patch as people and models write it applies, and keeps the file's bytes", async () => {
  await using fs = await open();
  const cases = [
    ["caf\xe9\r\nb\r\n", diff("@@ -1,2 +1,3 @@\n café\n+é\n b\n"), "caf\xe9\r\n\xe9\r\nb\r\n"],
    ["a\nb\n", diff("@@ -1,2 +1,2 @@\n a\n-b\n+c\n").replaceAll("\n", "\r\n"), "a\nc\n"],
    ["x\na\nb\nc\n", diff("@@ -40,7 +40,9 @@\n a\n-b\n+B\n c\n"), "x\na\nB\nc\n"],
    ["a\n", diff("@@ -1 +1 @@\n-a\n+b\n   \n"), "b\n"],
    ["a\n\nb\n", diff("@@ -1,1 +1,1 @@\n-a\n+A\n\n-b\n+B\n"), "A\n\nB\n"],
    ["a  \nb", `Try:\n\`\`\`diff\n${diff("@@\n a\n-b\n+c\n")}\`\`\`\n`, "a  \nc"],
    ["a\n", "--- f.orig\t2026-01-01\n+++ f\t2026-01-02\n@@ -1 +1 @@\n-a\n+b\n", "b\n"],
    ["f()\n x\ng()\n x\n", begin("*** Update File: f\n@@ g()\n- x\n+ y\n"), "f()\n x\ng()\n y\n"],
    ["x\r\ny\r\nx\r\n", begin("*** Update File: f\n@@\n-x\n+z\n*** End of File\n"), "x\r\ny\r\nz\r\n"],
    ["a", begin("*** Update File: f\n@@\n+b\n\n"), "a\nb"],
  ];
  for (const [before, patch, after] of cases) {
    fs.project.write("f", latin1(before));
    await fs.ok("patch", { patch });
    assert.deepEqual(fs.bytes("f"), latin1(after), patch);
  }
});

Deno.test("one patch adds, moves and deletes, after a preview that changes nothing", async () => {
  await using fs = await open({ a: "1\n", b: "2\n" });
  const patch = begin(
    "*** Add File: n/new\n+hello\n*** Update File: a\n*** Move to: c\n@@\n-1\n+one\n*** Delete File: b\n",
  );
  assert.match((await fs.ok("patch", { patch, preview: true })).reply, /\+hello[^]*rename to c[^]*\+one[^]*-2/);
  const { files } = await fs.ok("patch", { patch });
  assert.deepEqual(files.map((it) => `${it.operation} ${it.path}`), [
    "created n/new",
    "moved a",
    "overwritten c",
    "removed b",
  ]);
  assert.deepEqual([fs.project.read("n/new"), fs.project.read("c"), (await fs.ok("ls")).entries], ["hello\n", "one\n", [
    "c",
    "n/",
  ]]);
});

Deno.test("a patch with any part that does not apply changes nothing", async () => {
  await using fs = await open({ first: "1\n", f: "alpha\nbeta\nx\nx\n", ".env": "KEY=1\n" });
  const good = diff("@@ -1 +1 @@\n-1\n+2\n", "first");
  const refuses = (code: string, rest: string) => fs.refuses(code, "patch", { patch: good + rest });
  assert.match(
    await refuses("patch_conflict", diff("@@ -1,2 +1,2 @@\n alpha\n-betta\n+b\n")),
    /Hunk 1 of f[^]*2\tbeta/,
  );
  assert.match(await refuses("patch_conflict", diff("@@ -9 +9 @@\n-x\n+y\n")), /2 places/);
  await refuses("patch_conflict", "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-alpha\n");
  await refuses("stale_file", "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+new\n");
  await refuses("path_not_found", diff("@@ -1 +1 @@\n-a\n+b\n", "absent"));
  await refuses("invalid_patch", diff("@@ -1,2 +1,4 @@\n-alpha\n+cut sho"));
  await refuses("invalid_patch", diff("@@ -1,3 +1,3 @@\n-alpha\n+a\nbeta\n-x\n+y\n"));
  await refuses("invalid_patch", "Binary files a/i.png and b/i.png differ\n");
  await refuses("path_outside_workspace", diff("@@ -1 +1 @@\n-a\n+b\n", "../out"));
  assert.doesNotMatch(await refuses("permission_denied", diff("@@ -1 +1 @@\n-KEY=2\n+b\n", ".env")), /KEY=1/);
  await fs.refuses("invalid_patch", "patch", { patch: "*** Begin Patch\n*** Delete File: f\n" });
  await fs.refuses("invalid_patch", "patch", { patch: "just words" });
});
