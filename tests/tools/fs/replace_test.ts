import assert from "node:assert/strict";
import fc from "fast-check";
import { lacks } from "../../support/needs.ts";
import { HANZO, Project } from "../../support/project.ts";
import { open } from "./session.ts";
import { latin1, snapshot } from "./tree.ts";

Deno.test("replace changes every file in one previewable change, and keeps each file's form", async () => {
  const utf16 = (text: string) => `\xff\xfe${text.replace(/[^]/g, "$&\0")}`;
  const forms = (word: string) => ({
    "src/plain.ts": `\xf0\x9f\x98\x80 ${word} ${word}`,
    "src/bom.cs": `\xef\xbb\xbf${word}\r\n\xc3\xa9${word}\r\n`,
    "legacy.txt": `caf\xe9 ${word}\n`,
    "wide.txt": utf16(`\xe9 ${word}\r\n`),
  });
  const others = { ".gitignore": "out", "out/a": "get_x", ".env": "get_x", "a.bin": "get_x\0" };
  const files = Object.entries({ ...forms("get_x"), ...others }).map(([name, text]) => [name, latin1(text)]);
  await using fs = await open(Object.fromEntries(files));
  const before = snapshot(fs.project.dir);
  const input = { pattern: "get_(\\w)", replacement: "$1_of$$" };
  assert.match(
    (await fs.ok("replace", { ...input, preview: true })).reply,
    /6 replacements in 4 files[^]*\+café x_of\$/,
  );
  assert.deepEqual(snapshot(fs.project.dir), before);
  assert.match((await fs.ok("replace", input)).reply, /Skipped 1 binary file, 1 ignored/);
  for (const [name, text] of Object.entries({ ...forms("x_of$"), ...others })) {
    assert.deepEqual(fs.bytes(name), latin1(text));
  }
  await fs.ok("undo");
  assert.deepEqual(snapshot(fs.project.dir), before);
});

Deno.test("replace gives what JavaScript's does, line by line", async () => {
  await using fs = await open();
  const line = fc.array(fc.constantFrom("a", "b", " ", "é", "😀", "$"), { maxLength: 6 }).map((it) => it.join(""));
  const pattern = fc.constantFrom("(a+)", "^(.)", "(.)$", "^()", "()$", "(?<=a)(b)", "(é|😀) ?", "(\\$)", "(a)\\1");
  const property = fc.asyncProperty(
    fc.array(line, { minLength: 1 }),
    fc.constantFrom("\n", "\r\n"),
    fc.boolean(),
    pattern,
    fc.constantFrom("", "<$1>", "$1x", "$$", "[$&]"),
    async (lines, ending, closed, pattern, replacement) => {
      const join = (lines: string[]) => lines.join(ending) + (closed ? ending : "");
      fc.pre(closed || lines.at(-1) !== "");
      fs.project.write("f", join(lines));
      await fs.ok("replace", { pattern, replacement });
      assert.equal(fs.project.read("f"), join(lines.map((it) => it.replace(new RegExp(pattern, "gu"), replacement))));
    },
  );
  await fc.assert(property, { seed: 20, numRuns: Number(Deno.env.get("PROPERTY_RUNS") ?? 60) });
});

Deno.test("replace takes literal text and several lines, and refuses what would silently go wrong", async () => {
  await using fs = await open({ a: "f(x)\r\ng\r\n", b: latin1("f(x) caf\xe9\n") });
  await fs.refuses("invalid_input", "replace", { pattern: "f", replacement: "${name}" });
  await fs.refuses("invalid_input", "replace", { pattern: "(f)", replacement: "\\1" });
  await fs.refuses("invalid_regex", "replace", { pattern: "f(", replacement: "" });
  await fs.refuses("unencodable_text", "replace", { pattern: "x", replacement: "한" });
  assert.match((await fs.ok("replace", { pattern: "z", replacement: "" })).reply, /^No matches/);
  await fs.ok("replace", { pattern: "f(x)\ng", replacement: "$a\n$1\nh", literal: true, glob: ["a"] });
  assert.equal(fs.project.read("a"), "$a\r\n$1\r\nh\r\n");
});

Deno.test({
  name: "on a terminal, diffs, matches and jq are in colour, unless NO_COLOR is set",
  ignore: lacks("a terminal", "script") || Deno.build.os !== "linux",
  async fn() {
    using project = new Project({ f: "-- a\none two one\n" });
    const show = async (line: string, NO_COLOR = "") => {
      const env = { TERM: "xterm", SHELL: "/bin/sh", NO_COLOR, HANZO };
      return (await project.run(["-qefc", `"$HANZO" ${line}`, "/dev/null"], { env }, "script")).stdout.replaceAll(
        "\x1b",
        "",
      );
    };
    const expected = {
      "fs search one": "[35mf[0m:[32m2[0m:[1;31mone[0m two [1;31mone[0m",
      "fs replace a b --preview": "[31m--- a[0m\r\n[32m+-- b[0m",
      "jq -n '\"a\"'": '[0;32m"a"[0m',
    };
    for (const [line, part] of Object.entries(expected)) {
      assert.ok((await show(line)).includes(part), await show(line));
      assert.doesNotMatch(await show(line, "1"), /\[\d+m/);
    }
    assert.doesNotMatch(await show("fs search one | cat"), /\[\d+m/);
  },
});

Deno.test("one change takes two hard links to a file, unless it gives them different contents", async () => {
  await using fs = await open({ a: "old\n" });
  Deno.linkSync(fs.project.path("a"), fs.project.path("b"));
  const state = () => [fs.project.read("a"), fs.project.read("b"), Deno.statSync(fs.project.path("a")).nlink];
  await fs.ok("replace", { pattern: "old", replacement: "older" });
  assert.deepEqual(state(), ["older\n", "older\n", 2]);
  await fs.ok("undo");
  assert.deepEqual(state(), ["old\n", "old\n", 2]);
  const patch = ["a", "b"].map((it) => `--- ${it}\n+++ ${it}\n@@ -1 +1 @@\n-old\n+${it}\n`).join("");
  assert.match(await fs.refuses("invalid_input", "patch", { patch }), /hard links/);
});

Deno.test("a pattern whose dot takes line breaks spans lines", async () => {
  await using fs = await open({ f: "keep <a\nb> keep\n" });
  await fs.ok("replace", { pattern: "(?s)<.*?> ", replacement: "" });
  assert.equal(fs.project.read("f"), "keep keep\n");
});
