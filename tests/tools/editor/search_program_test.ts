import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import fc from "fast-check";
import { openProject } from "../../support/code.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";

const FORMS = {
  ts: (call: string) => `${call};\r\n`,
  tsx: (call: string) => `<a b={${call}} />;\n`,
  js: (call: string) => `${call}; // ast-grep-ignore\n`,
  py: (call: string) => `${call}\n`,
  go: (call: string) => `package a\n\nfunc f() { ${call} }\n`,
  rs: (call: string) => `fn f() { ${call}; }\n`,
  java: (call: string) => `class A { void f() { ${call}; } }\n`,
  c: (call: string) => `void f() { ${call}; }\n`,
  h: (call: string) => `namespace n { void f() { ${call}; } }\n`,
  cs: (call: string) => `class A { void f() { ${call}; } }\n`,
  rb: (call: string) => `${call}\n`,
  php: (call: string) => `é <?php ${call};\n`,
  kt: (call: string) => `fun f() { ${call} }\n`,
  swift: (call: string) => `${call}\n`,
  vue: (call: string) => `<template>😀 {{ log(0) }}</template>\n<script>\n${call}\n</script>\n`,
};

/** The matches, and whether ast-grep's program did its part. */
async function find(project: Project, ...args: string[]) {
  const command = ["editor", "find", "--json", "--limit=999999", ...args];
  const { code, stdout, stderr } = await project.run(command, { env: { HANZO_DEBUG: "1" } });
  assert.equal(code, 0, stdout + stderr);
  return { matches: JSON.parse(stdout).data.matches, fast: !stderr.includes("without ast-grep's program") };
}

Deno.test("the program finds just what the library finds without it, in every language", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", " ", "é", "😀", "漢", "log(1)"), maxLength: 4 });
  const { call } = fc.letrec((tie) => ({
    call: fc.array(fc.oneof({ maxDepth: 3 }, text.map((it) => `"${it}"`), tie("call")), { maxLength: 3 })
      .map((args) => `log(${args.join(", ")})`),
  }));
  const files = fc.sample(call, { seed: 7, numRuns: 30 }).flatMap((code, n) => [
    ...Object.entries(FORMS).map(([extension, form]) => [`${n}.${extension}`, form(code)]),
    [`${n}.sh`, `log '${code}' é${n}\n`],
  ]);
  const patterns = ["log($$$A)", "log($A, $$$B)", "log($_)", "log $A $B"];
  using project = new Project(Object.fromEntries(files));
  const byProgram = await Promise.all(patterns.map((pattern) => find(project, pattern)));
  const languages = new Set(byProgram.flatMap(({ matches }) => matches.map((it) => it.path.split(".")[1])));
  assert.equal(languages.size, 16);

  // A folder takes the place of the lock of some earlier copies.
  Deno.removeSync(`${project.home}/search`, { recursive: true });
  project.write(`${project.home}/search/a.lock/a`, "");
  for (const [index, pattern] of patterns.entries()) {
    const byLibrary = await find(project, pattern);
    assert.deepEqual([byProgram[index].fast, byLibrary.fast], [true, false]);
    assert.deepEqual(byProgram[index].matches, byLibrary.matches);
  }
});

Deno.test("the program takes files as hanzo reads them, and heeds no config or ignore file around it", async () => {
  const code = `/* é */ -log("é");\n`;
  using project = new Project({
    "-bom.ts": `\ufeff${code}`,
    "latin1.ts": Buffer.from(code, "latin1"),
    "new\nline.ts": code,
    "utf16.ts": Buffer.from(`\ufeff${code}`, "utf16le"),
    "empty.ts": "",
    "sgconfig.yml": "customLanguages: [",
    "../sgconfig.yml": "customLanguages: [",
    "../home/.ignore": "*\n",
  });
  const { matches, fast } = await find(project, "--", "-log($A)");
  assert.deepEqual(
    matches.map(({ path, column, captures }) => [path, column, captures.A]),
    ["-bom.ts", "latin1.ts", "new\nline.ts", "utf16.ts"].map((path) => [path, 9, '"é"']),
  );
  assert.ok(fast);
});

Deno.test("a minified file, whose matches the program would print as gigabytes, goes to the library", async () => {
  using project = new Project({ "a.js": "log(0);", "b.js": "log(1);".repeat(20_000), "c.js": "log(2);" });
  const { matches, fast } = await find(project, "log($A)", "--offset=20000");
  assert.deepEqual(matches.map((it) => [it.path, it.column]), [["b.js", 139_994], ["c.js", 1]]);
  assert.ok(fast);

  // Each of these is smaller, and no match has the pattern's comma.
  for (const name of ["a.js", "b.js", "c.js"]) project.write(name, "log(1);".repeat(2500));
  const page = await find(project, "log($$$A, $$$B)", "--offset=7499");
  assert.deepEqual([page.matches.length, page.fast], [1, true]);
});

Deno.test("a search of many files gives every match in order, even if the program dies, and leaves no copy", async () => {
  const files = Array.from({ length: 300 }, (_, n) => {
    const extension = ["ts", "py", "go"][n % 3];
    // Some take much longer than the files after them.
    const padding = n % 30 ? "" : "other(1);\n".repeat(20_000);
    return { n, path: `${1000 + n}.${extension}`, text: (call: string) => FORMS[extension](call) + padding };
  });
  await using code = await openProject(Object.fromEntries(files.map(({ n, path, text }) => [path, text(`log(${n})`)])));
  const found = async (input: object) =>
    (await code.ok("editor_find", { pattern: "log($A)", ...input })).matches.map((it) => [it.path, it.captures.A]);
  const program = () => {
    const { stdout } = new Deno.Command("ps", { args: ["-Aww", "-o", "ppid=,pid=,args="] }).outputSync();
    return new RegExp(`^ *${code.server.pid} +(\\d+) .*ast-grep run`, "m").exec(new TextDecoder().decode(stdout))?.[1];
  };
  const expected = files.map(({ n, path }) => [path, `${n}`]);
  // This one stops early, with work still under way.
  assert.deepEqual(await found({ offset: 3, limit: 2 }), expected.slice(3, 5));
  assert.deepEqual([program(), readdirSync(`${code.project.home}/search`)], [undefined, []]);
  assert.deepEqual(await found({ limit: 1000 }), expected);

  await until("a search whose program was killed", async () => {
    let finished = false;
    const search = found({ limit: 1000 }).finally(() => finished = true);
    const pid = await until("the program", () => program() ?? finished);
    const killed = pid !== true && new Deno.Command("sh", { args: ["-c", `kill -KILL ${pid}`] }).outputSync().success;
    assert.deepEqual(await search, expected);
    return killed;
  });

  await code.ok("editor_rewrite", { pattern: "log($A)", replacement: "say($A, 0)" });
  for (const { n, path, text } of files) assert.equal(code.project.read(path), text(`say(${n}, 0)`));
  assert.deepEqual(readdirSync(`${code.project.home}/search`), []);
});

Deno.test("a rewrite leaves a match that the program and the library read differently, and says where", async () => {
  const macros = "API size_type f() ATTR(x) PURE { return g(1); }\n";
  await using code = await openProject({ "a.cpp": "int h() { return 2; }\n", "b.cpp": macros });
  const rewrite = { pattern: "return $A;", replacement: "return ($A);" };
  assert.match(await code.fails("no_match", "editor_rewrite", { ...rewrite, path: "b.cpp" }), /by hand.*b\.cpp:1/);

  const { replacements, left, text } = await code.ok("editor_rewrite", rewrite);
  assert.deepEqual([replacements, left], [1, ["b.cpp:1"]]);
  assert.match(text, /by hand.*b\.cpp:1/);
  assert.deepEqual(["a.cpp", "b.cpp"].map((it) => code.project.read(it)), ["int h() { return (2); }\n", macros]);

  // Here only the library finds one.
  code.project.write("c.cpp", "ATTR(x) ATTR(x) f(int a) int { return g(1); }\n");
  assert.deepEqual((await code.ok("editor_find", { pattern: rewrite.pattern, path: "c.cpp" })).matches, []);
  assert.match(await code.fails("no_match", "editor_rewrite", { ...rewrite, path: "c.cpp" }), /by hand.*c\.cpp:1/);
});
