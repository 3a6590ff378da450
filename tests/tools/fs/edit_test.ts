import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fc from "fast-check";
import iconv from "iconv-lite";
import { createScope } from "../../../core/policy/scope.ts";
import { EditTool } from "../../../tools/fs/edit.ts";
import { Project } from "../../support/project.ts";
import { open, sha256 } from "./session.ts";
import { latin1, snapshot } from "./tree.ts";

Deno.test("an edit changes its match and no other byte", async () => {
  await using fs = await open();
  const cases = [
    ["X", "X", "$$ $& $1 \\1", "$$ $& $1 \\1"],
    ["a.*b ab", "a.*b", "c", "c ab"],
    ["a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"],
    ["a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"],
    ["\xef\xbb\xbfa\r\nb\nc\r\nd", "a\nb\nc\nd", "A\nb\nc\nD", "\xef\xbb\xbfA\r\nb\nc\r\nD"],
    ["a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"],
    ["a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"],
    ["k=1\ncaf\xe9\n", "1", "2", "k=2\ncaf\xe9\n"],
    ["caf\xe9 \x81", "café", "thé €", "th\xe9 \x80 \x81"],
    ["\xc3\xa9\xc3\xa9 \xff\xe2\x82 k=1", "k=1", "k=é", "\xc3\xa9\xc3\xa9 \xff\xe2\x82 k=\xc3\xa9"],
    ["\xff\xfek\0=\x001\0\r\0\n\0", "1", "2\n3", "\xff\xfek\0=\x002\0\r\0\n\x003\0\r\0\n\0"],
    ["\xf0\x9f\x98\x80", "😀", "😁", "\xf0\x9f\x98\x81"],
  ];
  for (const [before, old_string, new_string, after] of cases) {
    fs.project.write("f", latin1(before));
    const result = await fs.ok("edit", { path: "f", old_string, new_string });
    assert.deepEqual([fs.bytes("f"), result.replacements, result.sha256], [latin1(after), 1, sha256(latin1(after))]);
  }
});

Deno.test("over random encodings, endings and edits, the other bytes stay and undo restores the file", async () => {
  await using fs = await open();
  const alphabets = {
    "utf-8": "aé😀$\t",
    "utf-16le": "aé😀$Ċ",
    "utf-16be": "aé😀$ਊ",
    "windows-1252": "aé€$ß",
    "shift_jis": "a表ソ$ｱ",
  };
  const sample = fc.constantFrom(...Object.keys(alphabets)).chain((encoding) => {
    const word = fc.string({ unit: fc.constantFrom(...alphabets[encoding]), maxLength: 5 });
    const mixed = fc.array(fc.tuple(word, fc.constantFrom("\n", "\r\n", ""))).map((lines) => lines.flat().join(""));
    const lines = fc.array(word, { maxLength: 3 }).map((words) => words.join("\n"));
    return fc.record({
      encoding: fc.constant(encoding),
      head: mixed,
      match: mixed,
      tail: mixed,
      wanted: lines,
      marked: fc.boolean(),
    });
  });
  const property = fc.asyncProperty(sample, async ({ encoding, head, match, tail, wanted, marked }) => {
    const bom = encoding.startsWith("utf-16") || (encoding === "utf-8" && marked) ? "\ufeff" : "";
    const [start, middle, end] = [bom + head, `<${match}>`, tail].map((part) => iconv.encode(part, encoding));
    const original = new Uint8Array(Buffer.concat([start, middle, end]));
    fs.project.write("f", original);
    const given = encoding.startsWith("utf") ? {} : { encoding };
    await fs.ok("edit", {
      path: "f",
      old_string: `<${match.replaceAll("\r", "")}>`,
      new_string: `[${wanted}]`,
      ...given,
    });
    const edited = Buffer.from(fs.bytes("f"));
    assert.deepEqual([edited.subarray(0, start.length), edited.subarray(edited.length - end.length)], [start, end]);
    assert.equal(
      iconv.decode(edited.subarray(start.length, edited.length - end.length), encoding).replaceAll("\r\n", "\n"),
      `[${wanted}]`,
    );
    await fs.ok("undo");
    assert.deepEqual(fs.bytes("f"), original);
  });
  await fc.assert(property, { seed: 3, numRuns: 100 });
});

Deno.test("an edit that is unclear, stale or impossible is refused, with the lines that help", async () => {
  await using fs = await open({
    "a.py": "def f():\n    return 1\n\ndef g():\n    return 1\n\ntimeout = compute(limit)\naaa\n",
    latin: latin1("caf\xe9"),
    stray: latin1("\xc3\xa9\xc3\xa9 a\xffb"),
    binary: latin1("a\0\0\x01b"),
  });
  const refuses = (code: string, old_string: string, more = {}) =>
    fs.refuses(code, "edit", { path: "a.py", old_string, new_string: "x", ...more });
  assert.match(await refuses("old_string_not_unique", "return 1"), /2 times[^]*2\t {4}return 1\n5\t {4}return 1/);
  await refuses("old_string_not_unique", "aa");
  assert.match(
    await refuses("old_string_not_found", "def g():\n\treturn 1"),
    /only in whitespace.*:\n4\tdef g\(\):\n5\t {4}return 1/,
  );
  assert.match(await refuses("old_string_not_found", "timeout = compute(limits)"), /7\ttimeout = compute\(limit\)/);
  await refuses("invalid_input", "");
  await refuses("invalid_input", "aaa", { new_string: undefined });
  await refuses("no_changes", "aaa", { new_string: "aaa" });
  await refuses("stale_file", "aaa", { expected_sha256: sha256("other") });
  assert.match(
    await refuses("unencodable_text", "caf", { path: "latin", new_string: "日" }),
    /windows-1252 has no "日"/,
  );
  await refuses("unencodable_text", "a\ufffdb", { path: "stray", new_string: "A\ufffdB" });
  await refuses("binary_file", "a", { path: "binary" });
  const edits = [{ old_string: "aaa", new_string: "b" }, { old_string: "absent", new_string: "c" }];
  assert.match(await fs.refuses("old_string_not_found", "edit", { path: "a.py", edits }), /edit 2 of 2/);
});

Deno.test("several edits apply in order, and a preview shows the same diff without writing", async () => {
  await using fs = await open({ f: "a\nb\na\n" });
  const edits = [{ old_string: "a", new_string: "c", replace_all: true }, { old_string: "b\nc", new_string: "b\nd" }];
  const input = { path: "f", edits, expected_sha256: sha256("a\nb\na\n") };
  const { diff } = await fs.ok("edit", { ...input, preview: true });
  assert.equal(diff, "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n-a\n+c\n b\n-a\n+d\n");
  const access = await EditTool.access!(input, createScope({ workspace: fs.project.dir, home: fs.project.home }));
  assert.deepEqual([access.write, await access.preview!()], [["f"], diff]);
  const done = await fs.ok("edit", input);
  assert.deepEqual([fs.project.read("f"), done.replacements, done.diff], ["c\nb\nd\n", 3, diff]);
});

Deno.test("the mode, a symlink and a hard link survive an edit and its undo", async () => {
  await using fs = await open({ "run.sh": "echo 1\n" });
  const { project } = fs;
  Deno.chmodSync(project.path("run.sh"), 0o755);
  Deno.symlinkSync("run.sh", project.path("soft"));
  await fs.ok("edit", { path: "soft", old_string: "1", new_string: "2" });
  Deno.linkSync(project.path("run.sh"), project.path("hard"));
  await fs.ok("edit", { path: "hard", old_string: "2", new_string: "three" });
  const state = (text: string) => ({
    "run.sh": `100755 ${text}`,
    hard: `100755 ${text}`,
    soft: snapshot(project.dir).soft.replace(/ .*/, " run.sh"),
  });
  assert.deepEqual(snapshot(project.dir), state("echo three\n"));
  await fs.ok("undo");
  await fs.ok("undo");
  assert.deepEqual(snapshot(project.dir), state("echo 1\n"));
});

Deno.test("20 edits at once are all kept, from one process and from 20 with homes of their own", async () => {
  const numbers = Array.from({ length: 20 }, (_, index) => index);
  const text = (word: string) => numbers.map((number) => `${word} ${number};\n`).join("");
  await using fs = await open({ f: text("old") });
  await Promise.all(
    numbers.map((it) => fs.ok("edit", { path: "f", old_string: `old ${it};`, new_string: `new ${it};` })),
  );
  assert.equal(fs.project.read("f"), text("new"));
  const runs = await Promise.all(numbers.map((it) => {
    const env = { HANZO_HOME: `${fs.project.home}/${it % 3}`, HANZO_TIMEOUT_EDIT: "600" };
    return fs.project.run(["fs", "edit", "f", `new ${it};`, `last ${it};`], { env });
  }));
  assert.deepEqual(runs.map(({ code, stderr }) => stderr || code), numbers.map(() => 0));
  assert.equal(fs.project.read("f"), text("last"));
});

Deno.test("write makes folders, and keeps to the digest that it expects", async () => {
  await using fs = await open();
  const made = await fs.ok("write", { path: "a/b/c.txt", content: "[1]", expected_sha256: null });
  assert.deepEqual([made.operation, made.sha256, fs.project.read("a/b/c.txt")], ["created", sha256("[1]"), "[1]"]);
  await fs.refuses("stale_file", "write", { path: "a/b/c.txt", content: "x", expected_sha256: null });
  await fs.refuses("stale_file", "write", { path: "a/b/c.txt", content: "x", expected_sha256: sha256("old") });
  await fs.refuses("stale_file", "write", { path: "gone", content: "x", expected_sha256: made.sha256 });
  await fs.refuses("not_a_directory", "write", { path: "a/b/c.txt/d", content: "x" });
  await fs.refuses("not_a_file", "write", { path: "new/", content: "x" });
  await fs.refuses("invalid_input", "write", { path: "x", content: "!", encoding: "base64" });
  const input = { path: "a/b/c.txt", content: "AP8=", encoding: "base64" };
  assert.equal((await fs.ok("write", { ...input, expected_sha256: made.sha256 })).operation, "overwritten");
  assert.deepEqual(fs.bytes("a/b/c.txt"), Uint8Array.of(0, 255));
  assert.equal((await fs.ok("write", input)).change_id, undefined);
  fs.project.write("old", latin1("caf\xe9\r\n"));
  assert.match((await fs.ok("write", { path: "old", content: "thé\n" })).reply, /from windows-1252 \(CRLF\) to utf-8/);
});

Deno.test("write copies stdin byte for byte, even when hanzo's own folder cannot be made", async () => {
  using project = new Project({ blocked: "a file" });
  const stdin = Uint8Array.from({ length: 300_000 }, (_, index) => index * 13);
  const env = { HANZO_HOME: project.path("blocked/home"), TMPDIR: project.root };
  assert.equal((await project.json(["fs", "write", "out/a.bin"], { stdin, env })).data.sha256, sha256(stdin));
  assert.deepEqual(Deno.readFileSync(project.path("out/a.bin")), stdin);
  assert.equal((await project.run(["fs", "undo"], { env })).code, 0);
  assert.deepEqual(Object.keys(snapshot(project.dir)), ["blocked"]);
  assert.equal((await project.run(["fs", "write", "v", "--content", "1.0"])).code, 0);
  assert.equal(
    (await project.json(["fs", "write", "v", "--expected-sha256", "null"], { stdin: "2" })).error.code,
    "stale_file",
  );
  assert.equal((await project.run(["fs", "write", "v", "--sandbox", "read-only"], { stdin: "2" })).code, 126);
  assert.match(
    (await project.run(["fs", "edit", "v", "1", "2", "--preview", "--sandbox", "read-only"])).stdout,
    /\+2\.0/,
  );
  assert.equal((await project.run(["fs", "edit", "v", "--old-string", ".0", "--new-string", ""])).code, 0);
  assert.equal(project.read("v"), "1");
});

Deno.test("the encoding that stands for stdin neither empties a file nor writes in a preview", async () => {
  using project = new Project({ "a.txt": "keep\n" });
  const write = ["fs", "write", "a.txt", "--encoding", "stdin"];
  const call = (input: object) => ["call", "write", JSON.stringify({ path: "a.txt", encoding: "stdin", ...input })];
  for (const args of [write, [...write, "--preview"], call({ content: "", preview: true }), call({ content: "x" })]) {
    const { ok } = await project.json(args, { stdin: "new\n" });
    assert.deepEqual([ok, project.read("a.txt")], [false, "keep\n"], args.join(" "));
  }
});
