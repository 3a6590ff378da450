// What a change must keep, say or survive.
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import fc from "fast-check";
import { connect } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { HANZO, Project } from "../../support/project.ts";
import { open } from "./session.ts";
import { journalOf, latin1 } from "./tree.ts";

Deno.test("many edits in one call give what they give one by one", async () => {
  await using fs = await open();
  const word = (maxLength: number) =>
    fc.array(fc.constantFrom(..."abcdefgh\n"), { maxLength, size: "max" }).map((it) => it.join(""));
  const edit = fc.record({ at: fc.nat(300), length: fc.integer({ min: 1, max: 9 }), new_string: word(3) });
  const edits = fc.array(edit, { minLength: 2, maxLength: 12 });
  const property = fc.asyncProperty(word(300), edits, fc.boolean(), async (start, wishes, crlf) => {
    const ended = (text: string) => crlf ? `#\n${text}`.replaceAll("\n", "\r\n") : text;
    let text = start;
    const edits = wishes.flatMap(({ at, length, new_string }) => {
      const old_string = text.slice(at % text.length).slice(0, length);
      if (!old_string || old_string === new_string || old_string[0] === "\n") return [];
      const replace_all = text.indexOf(old_string) !== text.lastIndexOf(old_string);
      text = text.replaceAll(old_string, new_string);
      return { old_string, new_string, replace_all };
    });
    fc.pre(edits.length > 1);
    fs.project.write("f", ended(start));
    await fs.ok("edit", { path: "f", edits });
    assert.equal(fs.project.read("f"), ended(text));
  });
  await fc.assert(property, { seed: 16, numRuns: Number(Deno.env.get("PROPERTY_RUNS") ?? 60) });
});

Deno.test("UTF-8 is not mixed into a file whose encoding is in doubt", async () => {
  const korean = "// \xc3\xca\xb1\xe2\xc8\xad\nint a;\n";
  await using fs = await open({ f: latin1(korean), g: latin1(korean) });
  const edit = { path: "f", old_string: "int a;", new_string: "int a;\n// 주석" };
  const patch = "--- a/g\n+++ b/g\n@@ -2 +2,2 @@\n int a;\n+// 주석\n";
  await fs.refuses("unencodable_text", "edit", edit);
  await fs.refuses("unencodable_text", "edit", {
    path: "f",
    edits: [{ old_string: "//", new_string: "#" }, { ...edit, path: undefined }],
  });
  await fs.refuses("unencodable_text", "patch", { patch });
  await fs.ok("edit", { ...edit, encoding: "euc-kr" });
  await fs.ok("patch", { patch, encoding: "euc-kr" });
  for (const name of "fg") assert.deepEqual(fs.bytes(name), latin1(`${korean}// \xc1\xd6\xbc\xae\n`));
});

Deno.test("a write over what another server wrote says so, and how to get it back", async () => {
  await using fs = await open({ f: "0" });
  await using other = await connect(fs.project);
  await fs.ok("read", { path: "f" });
  await other.call("read", { path: "f" });
  await other.call("edit", { path: "f", old_string: "0", new_string: "1" });
  assert.doesNotMatch((await other.call("write", { path: "f", content: "theirs" })).text, /since it was read/);
  assert.match((await fs.ok("write", { path: "f", content: "ours" })).reply, /since it was read.*undo change 3/);
  await fs.ok("undo", { id: "3" });
  assert.equal(fs.project.read("f"), "theirs");
});

Deno.test({
  name: "extended attributes and ACLs survive an edit, a copy and an undo, and none is gained from the folder",
  ignore: lacks("extended attributes", "python3") || Deno.build.os !== "linux",
  async fn() {
    using project = new Project({ "d/own": "a", "d/plain": "a" });
    // A hanzo with only these tools has given up ffi.
    const hanzo = async (tool: string, input: object) => {
      await using server = await connect(project, { args: ["--tools", "fs"] });
      assert.ok(!(await server.call(tool, input)).isError);
    };
    const python = async (code: string) => {
      const { stdout, stderr } = await project.run(["-c", `import os, struct\n${code}`], {}, "python3");
      return stdout + stderr;
    };
    await python(`
acl = struct.pack("<I" + "HHi" * 5, 2, 1, 6, -1, 2, 6, 1234, 4, 0, -1, 16, 6, -1, 32, 0, -1)
os.setxattr("d/own", "user.tag", b"kept")
os.setxattr("d/own", "system.posix_acl_access", acl)
os.setxattr("d", "system.posix_acl_default", acl)`);
    const show = (path: string) =>
      python(`p = "${path}"\nprint(os.stat(p).st_mode, sorted((n, os.getxattr(p, n)) for n in os.listxattr(p)))`);
    const [own, plain] = [await show("d/own"), await show("d/plain")];
    assert.match(own, /posix_acl_access.*user\.tag/);
    const section = (name: string) => `*** Update File: d/${name}\n@@\n-a\n+b\n`;
    await hanzo("patch", { patch: `*** Begin Patch\n${section("own")}${section("plain")}*** End Patch` });
    await hanzo("undo", {});
    await hanzo("copy", { path: "d", destination: "e" });
    assert.deepEqual(await Promise.all(["d/own", "e/own", "d/plain", "e/plain"].map(show)), [own, own, plain, plain]);
  },
});

Deno.test({
  name: "chattr flags survive an edit, a copy and an undo, and none is gained from the folder",
  ignore: Deno.build.os !== "linux" || lacks("chattr flags", "chattr"),
  async fn() {
    using project = new Project({ "d/own": "a", "d/plain": "a" });
    const sh = async (script: string) => (await project.run(["-c", script], {}, "sh")).stdout;
    const flags = (paths: string) => sh(`lsattr -d ${paths} | cut -d' ' -f1`);
    await sh("chattr +dA d/own && chattr +d d");
    const before = await flags("d d/own d/plain");
    assert.match(before, /dA/);
    await using server = await connect(project, { args: ["--tools", "fs"] });
    const replaced = await server.call("replace", { pattern: "a", replacement: "b" });
    assert.doesNotMatch(replaced.text, /Error|could not keep/);
    assert.equal(await flags("d d/own d/plain"), before);
    await server.call("undo", {});
    await server.call("copy", { path: "d", destination: "e" });
    assert.deepEqual([await flags("d d/own d/plain"), await flags("e e/own e/plain")], [before, before]);
  },
});

Deno.test("a change that cannot be taken back, or a damaged record, costs one note and blocks nothing", async () => {
  const damages: Record<string, (project: Project, journal: string) => void> = {
    "its folder is gone": (project) => rmSync(project.path("d"), { recursive: true }),
    "an empty record": (project, journal) => project.write(`${journal}/2/change.json`, ""),
    "a record of another shape": (project, journal) => project.write(`${journal}/2/change.json`, '{"version":1}'),
  };
  for (const [name, damage] of Object.entries(damages)) {
    await using fs = await open({ "d/a": "1", "d/b": "2" });
    await fs.ok("write", { path: "first", content: "" });
    await fs.ok("patch", { patch: "*** Begin Patch\n*** Delete File: d/a\n*** Delete File: d/b\n*** End Patch" });
    const journal = journalOf(fs.project);
    // What a kill just before the end leaves.
    Deno.symlinkSync("2", `${journal}/pending`);
    damage(fs.project, journal);
    assert.match((await fs.ok("write", { path: "f", content: "1" })).reply, /not all of it.*kept in/, name);
    assert.doesNotMatch((await fs.ok("write", { path: "f", content: "2" })).reply, /cut short/);
    assert.equal(fs.project.read(`${journal}/2/0`), "1");
    for (const id of "431") assert.equal((await fs.ok("undo")).reverted, id);
  }
});

const mounting = new Deno.Command("sh", { args: ["-c", "unshare -rm mount -t tmpfs none /mnt"] }).outputSync().success;

Deno.test({
  name: "file tools work when hanzo's home is full or read-only",
  ignore: !mounting,
  async fn() {
    using project = new Project({ f: "a" });
    const script = `mount -t tmpfs -o size=64k none "$HANZO_HOME"
      "$0" fs edit f a b && ! cat /dev/zero > "$HANZO_HOME/filler"
      "$0" fs edit f b c && echo d | "$0" fs write g && mount -o remount,ro "$HANZO_HOME" && "$0" fs edit f c e`;
    const { code, stdout } = await project.run(
      ["-rm", "sh", "-c", script, HANZO],
      { env: { TMPDIR: project.root } },
      "unshare",
    );
    assert.deepEqual([code, project.read("f"), project.read("g")], [0, "e", "d\n"]);
    assert.equal(stdout.match(/is full, so this change is not in the journal/g)?.length, 2);
    assert.ok(!existsSync(`${project.home}/undo`));
  },
});

Deno.test("a search or listing that finds nothing counts what it skipped, whatever denied files hold", async () => {
  const files = {
    ".gitignore": "out/\n*.log\n",
    "out/a.md": "otter",
    "a.log": "otter",
    "a.bin": "otter\0",
    "d/.env": "otter",
  };
  await using fs = await open(files);
  Deno.symlinkSync("a.log", fs.project.path("link"));
  for (const pattern of ["otter", "absent"]) {
    const { skipped, reply } = await fs.ok("search", { pattern });
    assert.deepEqual(skipped, { binary: 1, ignored: 2, links: 1, denied: 1 });
    assert.match(reply, /No matches[^]*Skipped 1 binary file.*2 ignored.*1 link.*1 denied file/);
  }
  assert.deepEqual((await fs.ok("search", { pattern: "otter", glob: ["*.bin"] })).skipped.binary, 1);
  assert.deepEqual((await fs.ok("glob", { pattern: "**/*.md" })).skipped, { ignored: 1, links: 1 });
  assert.match((await fs.ok("ls", { path: "d" })).reply, /Skipped 1 denied path/);
});

Deno.test({
  name: "a move to another file system names the flags and hard links that it could not keep",
  ignore: !mounting || lacks("chattr flags", "chattr"),
  async fn() {
    using project = new Project({ f: "a", "other/.keep": "" });
    const script = `mount -t ramfs none other && chattr +d f && ln f g && "$0" fs move f other/`;
    const { stdout, stderr } = await project.run(["-rm", "sh", "-c", script, HANZO], {}, "unshare");
    assert.match(stdout, /could not keep the chattr flag d, its hard links/, stderr);
  },
});
