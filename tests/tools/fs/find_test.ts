import assert from "node:assert/strict";
import iconv from "iconv-lite";
import { Project } from "../../support/project.ts";
import { open } from "./session.ts";
import { latin1 } from "./tree.ts";

const NAMES = [
  ".env",
  ".envrc",
  ".env.example",
  ".git/config",
  ".github/ci.yml",
  "dist/out.js",
  "dist/sub/b.log",
  "src/.env",
  "src/a.ts",
  "src/b.log",
  "top.ts",
];
const TREE = { ...Object.fromEntries(NAMES.map((name) => [name, "needle\n"])), ".gitignore": "dist/*\n*.log\n" };
const VISIBLE = [".env.example", ".envrc", ".github/ci.yml", "src/a.ts", "top.ts"];

Deno.test("ignored files need asking for, and denied ones never appear, in a repository or outside one", async () => {
  await using fs = await open(TREE);
  const search = async (input = {}) =>
    (await fs.ok("search", { pattern: "needle", ...input })).matches.map((it) => it.path);
  const glob = async (pattern: string, input = {}) => (await fs.ok("glob", { pattern, ...input })).matches;
  const everything = [...VISIBLE, "dist/out.js", "dist/sub/b.log", "src/b.log"].sort();
  for (const inRepository of [true, false]) {
    if (!inRepository) Deno.removeSync(fs.project.path(".git"), { recursive: true });
    assert.deepEqual(await search(), VISIBLE);
    assert.deepEqual(await search({ include_ignored: true }), everything);
    assert.deepEqual(await search({ path: "src" }), ["src/a.ts"]);
    assert.deepEqual(await search({ path: "src/b.log" }), ["src/b.log"]);
    assert.deepEqual(await search({ path: "dist" }), ["dist/out.js", "dist/sub/b.log"]);
    assert.deepEqual(await search({ glob: "*.{ts,log}" }), ["src/a.ts", "top.ts"]);
    assert.deepEqual(await search({ glob: ["*.ts", "!src"] }), ["top.ts"]);
    assert.deepEqual(await search({ glob: "src/*.ts", path: "src" }), ["src/a.ts"]);
    assert.deepEqual(await search({ glob: ".env", include_ignored: true }), []);
    assert.deepEqual(await glob("**"), [...VISIBLE, ".gitignore"].sort());
    assert.deepEqual(await glob("*.ts"), ["top.ts"]);
    assert.deepEqual(await glob("dist/**/*.js"), ["dist/out.js"]);
    assert.deepEqual(await glob("src/b.log"), ["src/b.log"]);
    assert.deepEqual([await glob(".env"), await glob("**/.env", { include_ignored: true }), await glob("no/*")], [
      [],
      [],
      [],
    ]);
  }
  const listing = await fs.ok("ls", { depth: 3, include_ignored: true });
  assert.deepEqual(listing.entries.filter((it) => !it.endsWith("/")).sort(), [...everything, ".gitignore"].sort());
  await fs.refuses("permission_denied", "search", { pattern: "needle", path: ".env" });
  await fs.refuses("path_outside_workspace", "glob", { pattern: "../**" });
  await fs.refuses("path_not_found", "glob", { pattern: "*", path: "no" });
});

Deno.test("rules above the workspace that hide all of it do not empty the results", async () => {
  await using fs = await open({ "../.gitignore": "*\n", ".gitignore": "*.log\n", "a.txt": "x", "b.log": "x" });
  assert.deepEqual((await fs.ok("search", { pattern: "x" })).matches.map((it) => it.path), ["a.txt"]);
});

Deno.test("pages neither repeat nor skip, whether the limit or the size ends them", async () => {
  const names = Array.from({ length: 90 }, (_, index) => `d${index % 4}/${"n".repeat(30)}${index}.txt`).sort();
  await using fs = await open(Object.fromEntries(names.map((name) => [name, "hit\nmiss\nhit\nhit\n"])), {
    max_output_bytes: 4000,
  });
  async function all(tool: string, input: object, field = "matches") {
    const items = [];
    for (let offset = 0; offset !== null;) {
      const page = await fs.ok(tool, { ...input, offset });
      assert.ok(!page.reply.includes("bytes cut") && page.truncated === (page.next_offset !== null));
      items.push(...page[field]);
      offset = page.next_offset;
    }
    return items;
  }
  const hits = names.flatMap((name) => [1, 3, 4].map((line) => `${name}:${line}`));
  for (const input of [{}, { limit: 17 }, { context: 1 }, { multiline: true }]) {
    assert.deepEqual((await all("search", { pattern: "hit", ...input })).map((it) => `${it.path}:${it.line}`), hits);
  }
  assert.deepEqual(
    await all("search", { pattern: "hit", output_mode: "count" }),
    names.map((path) => ({ path, count: 3 })),
  );
  assert.deepEqual(await all("glob", { pattern: "**/*.txt" }), names);
  assert.deepEqual(await all("glob", { pattern: "**/*.txt", limit: 45 }), names);
  assert.deepEqual((await all("ls", { depth: 2 }, "entries")).filter((it) => !it.endsWith("/")), names);
});

Deno.test("search shows context, windows on long lines, and text in other encodings", async () => {
  await using fs = await open({
    "c.txt": "1\nhit\nhit\n4\n5\n6\nhit\n",
    "min.js": `${"é".repeat(1_300_000)}needle${"x".repeat(2_500_000)}\n`,
    "wide.txt": iconv.encode("first\r\nthé end\r\n", "utf-16le", { addBOM: true }),
    "old.txt": latin1("caf\xe9 noir\n"),
    "a.bin": latin1("\0\0noir"),
  });
  const around = await fs.ok("search", { pattern: "hit", context: 1 });
  assert.equal(around.reply, "c.txt-1-1\nc.txt:2:hit\nc.txt:3:hit\nc.txt-4-4\n--\nc.txt-6-6\nc.txt:7:hit");
  assert.deepEqual(around.matches[1], {
    path: "c.txt",
    line: 3,
    column: 1,
    text: "hit",
    before: ["hit"],
    after: ["4"],
  });
  const [long] = (await fs.ok("search", { pattern: "needle" })).matches;
  assert.match(long.text, /^…é{10,200}needlex{10,500}…$/);
  assert.match((await fs.ok("read", { path: "min.js", column: long.column })).content, /^needle/);
  const reply = async (input: object) => (await fs.ok("search", input)).reply;
  assert.equal(await reply({ pattern: "THÉ END$", case_insensitive: true }), "wide.txt:2:thé end");
  assert.equal(await reply({ pattern: "noir" }), "old.txt:1:café noir");
  assert.equal(await reply({ pattern: "café", encoding: "latin1" }), "old.txt:1:café noir");
  assert.match(await reply({ pattern: "noir", path: "a.bin" }), /^a.bin:1:/);
  assert.equal(await reply({ pattern: "5\\s6", multiline: true }), "c.txt:5:5\nc.txt:6:6");
  assert.equal(await reply({ pattern: "first\nthé", literal: true }), "wide.txt:1:first\nwide.txt:2:thé end");
  assert.equal(await reply({ pattern: "(?<=th)é", output_mode: "files_with_matches" }), "wide.txt");
});

Deno.test("a bad pattern is an error, and text that looks like syntax stays text", async () => {
  await using fs = await open({ "-v": "--help a(b\n", "app/(shop)/[id]/c++.ts": "x\n", "new\nline": "--help\n" });
  for (const pattern of ["a(b", "[z-a]", "*"]) await fs.refuses("invalid_regex", "search", { pattern });
  assert.equal((await fs.ok("search", { pattern: "[^\\n]*a\\(b" })).total, 1);
  await fs.refuses("invalid_glob_pattern", "glob", { pattern: "*.{ts" });
  await fs.refuses("invalid_glob_pattern", "search", { pattern: "x", glob: "[a" });
  assert.equal((await fs.ok("search", { pattern: "a(b", literal: true, path: "-v" })).matches.length, 1);
  assert.equal((await fs.ok("search", { pattern: "--help" })).reply, '-v:1:--help a(b\n"new\\nline":1:--help');
  for (const pattern of ["app/(shop)/[id]/c++.ts", "app/(shop)/**", "**/[id]/c++.*"]) {
    assert.deepEqual((await fs.ok("glob", { pattern })).matches, ["app/(shop)/[id]/c++.ts"], pattern);
  }
});

Deno.test("ls draws a tree, and does not enter links or ignored folders", async () => {
  await using fs = await open({
    ".gitignore": "node_modules/\n",
    "node_modules/x/i.js": "",
    "src/deep/er/a": "",
    "../out/secret": "",
  });
  Deno.symlinkSync("src", fs.project.path("in"));
  Deno.symlinkSync("../out", fs.project.path("out"));
  assert.equal(
    (await fs.ok("ls", { depth: 3 })).reply,
    ".gitignore\nin -> src\nnode_modules/ (ignored)\nout (link, not allowed)\nsrc/\n  deep/\n    er/",
  );
  assert.deepEqual((await fs.ok("ls", { path: "node_modules", depth: 2 })).entries, [
    "node_modules/x/",
    "node_modules/x/i.js",
  ]);
  assert.deepEqual((await fs.ok("glob", { pattern: "**/secret" })).matches, []);
  await fs.refuses("not_a_directory", "ls", { path: ".gitignore" });
});

Deno.test("a pipe gets every result and nothing else, with no ripgrep installed or configured", async () => {
  using project = new Project({ a: "x\n".repeat(300), "../rgrc": "--max-count=1\n" });
  const env = { RIPGREP_CONFIG_PATH: project.path("../rgrc") };
  assert.equal((await project.run(["fs", "search", "x"], { env })).stdout.split("\n").length, 301);
  const page = await project.run(["fs", "search", "-i", "X", "--limit", "1"]);
  assert.deepEqual([page.stdout, page.stderr], ["a:1:x\n", "Showing 1-1 of 300. More follows: use offset 1.\n"]);
  assert.equal((await project.run(["fs", "glob", "*.none"])).stdout, "");
});

Deno.test(
  "a name that is not UTF-8 is reported, and shifts no page",
  { ignore: Deno.build.os !== "linux" },
  async () => {
    await using fs = await open({ a: "hit\n", y: "hit\n", z: "hit\n" });
    await fs.project.run(["-c", `echo hit > "$(printf 'caf\\351')"`], {}, "sh");
    try {
      for (const [offset, path] of ["a", "y", "z"].entries()) {
        const { matches, reply } = await fs.ok("search", { pattern: "hit", limit: 1, offset });
        assert.deepEqual(matches.map((match) => match.path), [path]);
        assert.match(reply, /could not be read/);
      }
    } finally {
      await fs.project.run(["-c", "rm caf*"], {}, "sh");
    }
  },
);
