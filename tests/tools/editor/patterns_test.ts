import assert from "node:assert/strict";
import { parse } from "../../../core/syntax/parser.ts";
import { matchesIn } from "../../../tools/editor/matches.ts";
import { compilePattern } from "../../../tools/editor/pattern.ts";
import { crlf, openProject } from "../../support/code.ts";

/** A file, a pattern, a replacement and the result. */
const REWRITES = [
  ["a.ts", `const s = "😀 f(1)"; f(/* f(2) */ 3);\n`, "f($A)", "g($A)", `const s = "😀 f(1)"; g(3);\n`],
  ["a.ts", "f(f(1), f(2));\nf();\n", "f($$$A)", "g($$$A)", "g(g(1), g(2));\ng();\n"],
  ["a.ts", "var a = 1;\n", "var $N = $V", "let $N = $V", "let a = 1;\n"],
  ["a.ts", "log(1);\nb;\n", "log($A)", "say($A);", "say(1);\nb;\n"],
  [
    "a.ts",
    "if (a) { b(); } else { c(); }\n",
    "if ($C) { $$$B }",
    "if (!$C) { $$$B }",
    "if (!a) { b(); } else { c(); }\n",
  ],
  ["a.ts", "class A {\n  m() { x(); }\n}\n", "m() { $$$B }", "n() { $$$B }", "class A {\n  n() { x(); }\n}\n"],
  ["a.ts", "f('$&');\n", "f($A)", "g($A, '\\$X $& $1')", "g('$&', '$X $& $1');\n"],
  ["a.tsx", "<B x={1} />;\n", "<B x={$V} />", "<C y={$V} />", "<C y={1} />;\n"],
  ["a.js", "a && a(); a && b();\n", "$F && $F()", "$F?.()", "a?.(); a && b();\n"],
  [
    "a.py",
    "def f():\n    if a:\n        b()\n        c()\n",
    "if $C:\n    $$$B",
    "with lock:\n    if $C:\n        $$$B",
    "def f():\n    with lock:\n        if a:\n            b()\n            c()\n",
  ],
  [
    "a.go",
    `package a\n\nfunc f() { fmt.Println("é") }\n`,
    "fmt.Println($A)",
    "log($A)",
    `package a\n\nfunc f() { log("é") }\n`,
  ],
  [
    "a.go",
    "package a\n\nfunc f() { g() }\n",
    "func $F() { $$$B }",
    "func $F(n int) { $$$B }",
    "package a\n\nfunc f(n int) { g() }\n",
  ],
  ["a.rs", "fn f() { let a = b.unwrap(); }\n", "$A.unwrap()", "$A?", "fn f() { let a = b?; }\n"],
  ["A.java", "class A { void f() { g(1, 2); } }\n", "g($A, $B)", "g($B, $A)", "class A { void f() { g(2, 1); } }\n"],
  ["a.rs", "fn f() { g(x); }\n", "g($A)", "h($A)", "fn f() { h(x); }\n"],
  ["a.rs", "fn f() { let a = b + 1; }\n", "$A + $B", "$B + $A", "fn f() { let a = 1 + b; }\n"],
  ["a.rs", "fn f() { let a = b?; }\n", "$A?", "$A.unwrap()", "fn f() { let a = b.unwrap(); }\n"],
  ["a.rs", "fn f() { return b; }\n", "return $A", "return Ok($A)", "fn f() { return Ok(b); }\n"],
  ["A.java", "class A { void f() { g(1); } }\n", "g($A)", "h($A)", "class A { void f() { h(1); } }\n"],
  ["A.java", "class A { boolean a = b < 1; }\n", "$A < $B", "$B > $A", "class A { boolean a = 1 > b; }\n"],
  ["A.java", "class A { int a = b.size; }\n", "$A.size", "$A.size()", "class A { int a = b.size(); }\n"],
  ["a.c", "int a = b * 2;\n", "$A * $B", "$B * $A", "int a = 2 * b;\n"],
  ["a.cpp", "bool a = b && c;\n", "$A && $B", "$B && $A", "bool a = c && b;\n"],
  ["a.c", "void f() { int n = g(x); g(y); }\n", "g($A)", "h($A)", "void f() { int n = h(x); h(y); }\n"],
  ["a.c", "int f() { return 1; }\n", "int $F() { $$$B }", "long $F() { $$$B }", "long f() { return 1; }\n"],
  ["a.cpp", "void f() { std::move(a); }\n", "std::move($A)", "take($A)", "void f() { take(a); }\n"],
  ["a.sh", "echo hi\n", "echo $A", "printf $A $HOME", "printf hi $HOME\n"],
  ["A.cs", "class A { void F() { G(1, 2); } }\n", "G($A, $B)", "G($B, $A)", "class A { void F() { G(2, 1); } }\n"],
  ["A.cs", "var a = b == null;\n", "$A == null", "$A is null", "var a = b is null;\n"],
  [
    "A.cs",
    "class A { void F() { G(); } }\n",
    "void $F() { $$$B }",
    "int $F() { $$$B }",
    "class A { int F() { G(); } }\n",
  ],
  ["a.rb", "$stdout.puts a\n$stderr.puts b\n", "$stdout.puts $A", "$log.info $A", "$log.info a\n$stderr.puts b\n"],
  [
    "a.php",
    "<?php $a = $this->f(1); $o->f(2);\n",
    "$V = $this->f($$$A)",
    "$V = g($$$A)",
    "<?php $a = g(1); $o->f(2);\n",
  ],
  ["a.php", "<?php f($_GET['a'], $b['c']);\n", "$_GET[$K]", "$_POST[$K]", "<?php f($_POST['a'], $b['c']);\n"],
  [
    "a.php",
    "<?php function f() { g(); }\n",
    "function $F() { $$$B }",
    "function $F($x) { $$$B }",
    "<?php function f($x) { g(); }\n",
  ],
  ["a.kt", "val a = b!!\n", "$A!!", "checkNotNull($A)", "val a = checkNotNull(b)\n"],
  ["a.swift", "let a = b.map { $0 + 1 }\n", "$0 + $N", "$N + $0", "let a = b.map { 1 + $0 }\n"],
  ["a.vue", "<p>f(1)</p>\n<script>f(2)</script>\n", "f($A)", "g($A)", "<p>f(1)</p>\n<script>g(2)</script>\n"],
];

Deno.test("structural search and rewrite", async (t) => {
  await using code = await openProject({
    "src/a.ts": `/* 😀 */ log(1,\n  2);\n"log(3, 4)";\n`,
    "src/b.py": "log(5, 6)\nlog(7)\n",
    "src/blob.ts": "log\0\0\0\x01",
    "built/c.ts": "log(8, 9);\n",
    ".secrets/d.ts": "log(8, 9);\n",
    ".gitignore": "built\n",
  });
  const { project, ok, fails, changes } = code;
  const pattern = "log($A, $B)";

  await t.step("a search spans languages, and leaves out strings and ignored and denied files", async () => {
    const { matches, skipped } = await ok("editor_find", { pattern });
    assert.deepEqual(matches, [
      { path: "src/a.ts", line: 1, column: 9, end_line: 2, text: "log(1,\n  2)", captures: { A: "1", B: "2" } },
      { path: "src/b.py", line: 1, column: 1, end_line: 1, text: "log(5, 6)", captures: { A: "5", B: "6" } },
    ]);
    assert.deepEqual(skipped, ["src/blob.ts"]);
  });

  await t.step("a search narrows and pages", async () => {
    const paths = async (input: object) =>
      (await ok("editor_find", { pattern, ...input })).matches.map((it) => it.path);
    assert.deepEqual(await paths({ language: "python" }), ["src/b.py"]);
    assert.deepEqual(await paths({ glob: ["!*.py"] }), ["src/a.ts"]);
    assert.deepEqual(await paths({ offset: 1 }), ["src/b.py"]);
    assert.match((await ok("editor_find", { pattern, limit: 1 })).text, /use offset 1/);
  });

  await t.step("a bad pattern is an error, and not an empty result", async () => {
    for (const bad of ["log(", "a; b", "$$$"]) {
      await fails("invalid_input", "editor_find", { pattern: bad, path: "src/a.ts" });
    }
    await fails("invalid_input", "editor_find", { pattern: "log(" });
    project.write("loop.c", "void f() { for (;;) break; }\n");
    await fails("invalid_input", "editor_find", { pattern: "break", path: "loop.c" });
    assert.equal((await ok("editor_find", { pattern: "break;", path: "loop.c" })).matches.length, 1);
  });

  await t.step("a rewrite changes all files or none", async () => {
    await fails("syntax_error", "editor_rewrite", { pattern, replacement: "new Log($A, $B)" });
    await fails("invalid_input", "editor_rewrite", { pattern, replacement: "log($C)" });
    await fails("no_match", "editor_rewrite", { pattern: "absent($A)", replacement: "$A" });
    assert.equal((await ok("editor_rewrite", { pattern, replacement: "log($B)", preview: true })).replacements, 2);
    await changes("editor_rewrite", { pattern, replacement: "log($B, $A)" }, () => {
      assert.equal(project.read("src/a.ts"), `/* 😀 */ log(2, 1);\n"log(3, 4)";\n`);
      assert.equal(project.read("src/b.py"), "log(6, 5)\nlog(7)\n");
    });
  });

  for (const [path, text, pattern, replacement, expected] of REWRITES) {
    await t.step(`${path}: ${JSON.stringify(pattern)}, with LF and CRLF`, async () => {
      for (const ends of [String, crlf]) {
        project.write(path, ends(text));
        assert.deepEqual((await ok("editor_rewrite", { path, pattern, replacement })).left, []);
        assert.equal(project.read(path), ends(expected));
      }
    });
  }
});

Deno.test("a page takes only the matches that it needs of a file", async () => {
  const calls = "log(0); log(1); log(2); log(3); log(4); log(5);";
  const pattern = compilePattern("log($A)", "javascript")!;
  assert.equal(matchesIn(parse("javascript", calls), pattern, { extent: "node", most: 2 }).length, 2);

  await using code = await openProject({ "a.js": calls });
  for (const [offset, more] of [[0, true], [3, true], [4, false]] as const) {
    const { matches, truncated } = await code.ok("editor_find", { pattern: "log($A)", offset, limit: 2 });
    assert.deepEqual([matches.map((it) => Number(it.captures.A)), truncated], [[offset, offset + 1], more]);
  }
});
