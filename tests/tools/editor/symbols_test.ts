import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { crlf, openProject } from "../../support/code.ts";
import { Project } from "../../support/project.ts";

const PYTHON = `import os


class Cart:
    # Adds up.
    @cached
    def total(self):
        return 1

    def size(self):
        return 2


class Bag:
    def size(self):
        return 3
`;

Deno.test("the command line outlines a folder, reads a symbol, and replaces one from stdin", async () => {
  using project = new Project({ "src/a.py": PYTHON, "src/b.go": "package b\n\nfunc F() {}\n", "notes.txt": "x" });
  const outline = await project.run(["editor", "outline"]);
  assert.equal(outline.stdout, "src/a.py\n  4-11 class Cart\n  14-16 class Bag\nsrc/b.go\n  3 func F()\n");
  const past = await project.run(["editor", "outline", "--offset", "2"]);
  assert.equal(past.stdout, "There are no files past offset 2.\n");
  const symbol = await project.run(["editor", "symbol", ".", "Cart.total"]);
  assert.equal(symbol.stdout, "    # Adds up.\n    @cached\n    def total(self):\n        return 1\n");
  const edited = await project.json(["editor", "edit", "src/a.py", "total"], {
    stdin: symbol.stdout.replace("1", "9"),
  });
  assert.equal(edited.data.symbol, "Cart.total");
  assert.equal(project.read("src/a.py"), PYTHON.replace("return 1", "return 9"));
  assert.equal((await project.json(["editor", "outline", "notes.txt"])).error.code, "unsupported_language");
});

Deno.test("editing by symbol", async (t) => {
  await using code = await openProject({ "a.py": PYTHON, ".secrets/k.py": "def key(): pass\n" });
  const { project, ok, fails } = code;
  async function edited(path: string, text: string | Uint8Array, input: object) {
    project.write(path, text);
    await ok("editor_edit", { path, ...input });
    return project.read(path);
  }

  await t.step("an ambiguous name lists the candidates, and an unknown one the nearest", async () => {
    for (
      const [tool, extra] of [["editor_symbol", {}], ["editor_edit", { content: "def size(self): pass" }]] as const
    ) {
      const text = await fails("ambiguous_symbol", tool, { path: "a.py", symbol: "size", ...extra });
      assert.match(text, /a\.py:10: Cart\.size.*\na\.py:15: Bag\.size/);
    }
    assert.equal((await ok("editor_symbol", { path: "a.py", symbol: "size", line: 16 })).symbol, "Bag.size");
    assert.match(await fails("symbol_not_found", "editor_symbol", { path: "a.py", symbol: "totl" }), /"total"/);
  });

  await t.step("denied files are neither outlined nor searched", async () => {
    assert.doesNotMatch((await ok("editor_outline")).text, /key/);
    await fails("symbol_not_found", "editor_symbol", { path: ".", symbol: "key" });
    await fails("permission_denied", "editor_outline", { path: ".secrets/k.py" });
  });

  await t.step("a replacement is indented however it was given, and keeps its comment and decorator", async () => {
    const given = ["def total(self):\n    return 9", "        def total(self):\n            return 9\n"];
    for (const content of [...given, "def total(self):\n        return 9", "def total(self):\r\n\treturn 9"]) {
      for (const ends of [String, crlf]) {
        const result = await edited("b.py", ends(PYTHON), { symbol: "total", content });
        assert.equal(result, ends(PYTHON.replace("return 1", "return 9")), content);
      }
    }
  });

  await t.step("content with its own decorator replaces the old one, and whole drops both", async () => {
    const content = "def total(self):\n    return 1";
    const own = await edited("b.py", PYTHON, { symbol: "total", content: `@other\n${content}` });
    assert.equal(own, PYTHON.replace("@cached", "@other"));
    const whole = await edited("b.py", PYTHON, { symbol: "total", content, whole: true });
    assert.equal(whole, PYTHON.replace("    # Adds up.\n    @cached\n", ""));
  });

  await t.step("insertion goes outside comments and decorators, and deletion takes them along", async () => {
    const content = "def new(self):\n    pass";
    const before = await edited("b.py", PYTHON, { symbol: "total", content, position: "before" });
    assert.equal(before, PYTHON.replace("    # Adds", "    def new(self):\n        pass\n\n    # Adds"));
    assert.equal(await edited("b.py", before, { symbol: "new", position: "delete" }), PYTHON);
    const after = await edited("b.py", PYTHON, { symbol: "Bag", content, position: "after" });
    assert.equal(after, `${PYTHON}\n\n${content}\n`);
    assert.equal(await edited("b.py", after, { symbol: "new", position: "delete" }), PYTHON);
  });

  await t.step("a member of an object leaves no comma alone, and takes no neighbour with it", async () => {
    const remove = (text) => edited("a.ts", text, { symbol: "a", position: "delete" });
    assert.equal(await remove("const o = { a() {}, b() {} };\n"), "const o = { b() {} };\n");
    assert.match(await remove("class K {\n  a() {} /* x */ b() {} /* y */\n}\n"), /b\(\)/);
    project.write("a.ts", "const o = {\n  a() {},\n};\n");
    await fails("syntax_error", "editor_edit", { path: "a.ts", symbol: "a", content: "a() {}," });
  });

  await t.step("the inside of a string is not indented", async () => {
    const content = "m() {\n  return `a\nb`;\n}";
    const result = await edited("a.ts", "class A {\n  m() {}\n}\n", { symbol: "m", content });
    assert.equal(result, "class A {\n  m() {\n    return `a\nb`;\n  }\n}\n");
    const script = await edited("a.sh", "if a; then\n  f() { :; }\nfi\n", {
      symbol: "f",
      content: "f() {\n  cat <<E\nx\nE\n}",
    });
    assert.equal(script, "if a; then\n  f() {\n    cat <<E\nx\nE\n  }\nfi\n");
  });

  await t.step("each language is edited, and refuses a syntax error", async () => {
    const samples = [
      ["a.ts", "/** 😀 */ class A {\n  @d()\n  «m() {}»\n}\n", "m(x: number) {}"],
      ["a.tsx", "// Doc.\n«export const m = () => <a />;»\n", "export const m = () => <b />;"],
      ["a.js", "const o = {\n  «m() {}»,\n  n: 1,\n};\n", "m(x) {}"],
      ["a.go", "package a\n\n// m does.\n«func (s *S) m() {}»\n", "func (s *S) m(x int) {}"],
      ["a.rs", "impl S {\n    /// Doc.\n    #[inline]\n    «fn m() {}»\n}\n", "fn m(x: u8) {}"],
      ["A.java", "class A {\n  /** Doc. */\n  @Override\n  «void m() {}»\n}\n", "void m(int x) {}"],
      ["a.c", "/* Doc. */\n«int m(void) { return 0; }»\n", "int m(int x) { return x; }"],
      ["a.cpp", "namespace n {\n«template <class T> void m() {}»\n}\n", "void m(int x) {}"],
      ["a.sh", "# Doc.\n«m() { :; }»\n", "m() { true; }"],
      ["A.cs", "class A {\n  /// Doc.\n  [Test]\n  «void m() {}»\n}\n", "void m(int x) {}"],
      ["a.rb", "class A\n  # Doc.\n  «def m() = 1»\nend\n", "def m(x) = 2"],
      ["a.php", "<?php\nclass A {\n  /** Doc. */\n  #[Pure]\n  «function m() {}»\n}\n", "function m($x) {}"],
      ["a.kt", "class A {\n  /** Doc. */\n  @Test\n  «fun m() {}»\n  // Next.\n}\n", "fun m(x: Int) {}"],
      ["a.swift", "class A {\n  /// Doc.\n  @objc\n  «func m() {}»\n}\n", "func m(x: Int) {}"],
      ["a.vue", '<template>m(</template>\n<script lang="ts">\n«function m() {}»\n</script>\n', "function m(x: 1) {}"],
      ["a.svelte", "<script>\n  «function m() {}»\n</script>\n{#if a < b}😀{/if}\n", "function m(x) {}"],
    ];
    for (const [path, marked, content] of samples) {
      const text = marked.replace(/[«»]/g, "");
      assert.equal(await edited(path, text, { symbol: "m", content }), marked.replace(/«.*»/, content));
      await fails("syntax_error", "editor_edit", { path, symbol: "m", content: content.replace(")", "") });
    }
  });

  await t.step("Python that is out of line is refused, but an error elsewhere blocks nothing", async () => {
    for (const content of ["def total(self):\nreturn 1", "def total(self):\n    a = 1\n      b = 2"]) {
      await fails("syntax_error", "editor_edit", { path: "a.py", symbol: "total", content });
    }
    const broken = "function m() {}\nconst x = [1 2];\n";
    assert.equal(
      await edited("c.ts", broken, { symbol: "m", content: "function m(a) {}" }),
      broken.replace("()", "(a)"),
    );
    assert.match(
      await edited("c.ts", broken, { symbol: "m", content: "function m( {}", allow_syntax_errors: true }),
      /m\( /,
    );
  });

  await t.step("empty content and a shared statement are refused, and a preview writes nothing", async () => {
    await fails("invalid_input", "editor_edit", { path: "a.py", symbol: "total", content: "\n" });
    project.write("d.c", "int a, b;\n");
    await fails("ambiguous_symbol", "editor_edit", { path: "d.c", symbol: "a", content: "long a;" });
    const { diff } = await ok("editor_edit", { path: "a.py", symbol: "Bag", position: "delete", preview: true });
    assert.match(diff, /^-class Bag:/m);
    assert.equal(project.read("a.py"), PYTHON);
  });

  await t.step("a file keeps its encoding", async () => {
    const forms = [(text) => Buffer.from(`\ufeff${text}`, "utf16le"), (text) => Buffer.from(text, "latin1")];
    for (const encode of forms) {
      await edited("e.py", encode("# café\r\ndef f():\r\n    return 1"), {
        symbol: "f",
        content: "def f():\n    return 2",
      });
      assert.deepEqual(
        Buffer.from(Deno.readFileSync(project.path("e.py"))),
        encode("# café\r\ndef f():\r\n    return 2"),
      );
    }
  });

  await t.step("twenty edits at once all arrive", async () => {
    const module = (value: number) => Array.from({ length: 20 }, (_, n) => `function f${n}() { return ${value}; }`);
    project.write("many.js", module(0).join("\n"));
    await Promise.all(module(1).map((content, n) => ok("editor_edit", { path: "many.js", symbol: `f${n}`, content })));
    assert.equal(project.read("many.js"), module(1).join("\n"));
  });
});
