import assert from "node:assert/strict";
import { outline } from "../../core/syntax/outline.ts";

/** Each sample, with the `lines kind name | signature` of every symbol in it. */
const SAMPLES: Record<string, [string, string[]]> = {
  "a.ts": [
    `/** 😀 Doc. */\n@sealed\nexport class A<T> {\n  size = 0;\n  // Adds.\n  @log()\n  add(\n    x: T,\n  ): void {\n    const local = 1;\n  }\n}\n// Loose.\n\nexport const f = (a: number) => a;\ninterface I {\n  m(): void;\n}\nexport default function () {}\n`,
    [
      "1-12 class A | export class A<T>",
      "4-4 field A.size | size = 0",
      "5-11 method A.add | add(x: T): void",
      "15-15 function f | export const f = (a: number)",
      "16-18 interface I | interface I",
      "17-17 method I.m | m(): void",
      "19-19 function default | export default function ()",
    ],
  ],
  "a.tsx": ["function App() {\n  return <b>hi</b>;\n}\n", ["1-3 function App | function App()"]],
  "a.js": ["A.prototype.go = function (x) {};\nclass B {\n  #n = 1;\n}\n", [
    "1-1 method A.go | A.prototype.go = function (x)",
    "2-4 class B | class B",
    "3-3 field B.#n | #n = 1",
  ]],
  "a.py": [
    `LIMIT = 3\nclass A(Base):\n    # Why.\n    @property\n    def size(self) -> int:\n        local = 1\n        return local\n`,
    ["1-1 variable LIMIT | LIMIT = 3", "2-7 class A | class A(Base)", "3-7 method A.size | def size(self) -> int"],
  ],
  "a.go": [
    `package a\n\n// S holds.\ntype S[T any] struct {\n\tn int\n}\n\nfunc (s *S[T]) Len() int { return s.n }\n\nconst (\n\tX = 1\n)\n`,
    [
      "3-6 struct S | type S[T any] struct",
      "5-5 field S.n | n int",
      "8-8 method S.Len | func (s *S[T]) Len() int",
      "11-11 constant X | X = 1",
    ],
  ],
  "a.rs": [`//! Crate.\n/// Doc.\n#[derive(Debug)]\npub struct S;\nimpl<T> Tr for S<T> {\n    fn go(&self) {}\n}\n`, [
    "2-4 struct S | pub struct S",
    "5-7 impl S | impl<T> Tr for S<T>",
    "6-6 method S.go | fn go(&self)",
  ]],
  "A.java": [`class A {\n  int n;\n  /** Doc. */\n  @Override\n  public String toString() { return ""; }\n}\n`, [
    "1-6 class A | class A",
    "2-2 field A.n | int n",
    "3-5 method A.toString | public String toString()",
  ]],
  "a.c": [`#define N 1\ntypedef struct p {\n  int (*cb)(int);\n} p;\nstatic char *name(void) {\n  int local;\n}\n`, [
    "1-1 macro N | #define N 1",
    "2-4 type p | typedef struct p",
    "3-3 field p.cb | int (*cb)(int)",
    "5-7 function name | static char *name(void)",
  ]],
  "a.h": [`namespace n {\ntemplate <class T>\nclass V {\n  int &at(int);\n};\n}\nint &n::V<T>::at(int i) {}\n`, [
    "1-6 namespace n | namespace n",
    "2-5 class n.V | template <class T> class V",
    "4-4 method n.V.at | int &at(int)",
    "7-7 method n.V.at | int &n::V<T>::at(int i)",
  ]],
  "A.cs": [
    `namespace N;\nclass A {\n  /// Doc.\n  [Key]\n  public int Id { get; set; }\n  int a, b;\n  void Go() => Id++;\n}\n`,
    [
      "2-8 class A | class A",
      "3-5 property A.Id | public int Id",
      "6-6 field A.a | int a, b",
      "6-6 field A.b | int a, b",
      "7-7 method A.Go | void Go()",
    ],
  ],
  "a.rb": [
    `module M\n  class A < B\n    LIMIT = 1\n    # Doc.\n    private def ok?(x)\n      y = 1\n    end\n    def self.make; end\n  end\nend\n`,
    [
      "1-10 module M | module M",
      "2-9 class M.A | class A < B",
      "3-3 constant M.A.LIMIT | LIMIT = 1",
      "4-7 method M.A.ok? | private def ok?(x)",
      "8-8 method M.A.make | def self.make; end",
    ],
  ],
  "a.php": [`<p>é</p>\n<?php\ntrait T {\n  const N = 1;\n  private int $n;\n  #[Pure]\n  function go(): void {}\n}\n`, [
    "3-8 trait T | trait T",
    "4-4 constant T.N | const N = 1",
    "5-5 field T.n | private int $n",
    "6-7 method T.go | function go(): void",
  ]],
  "a.kt": [
    `import a.b\n/** Doc. */\ninterface I {\n  val n: Int\n    get() = 1\n  // Goes.\n  fun go(x: Int) {\n    val y = x\n  }\n}\n`,
    [
      "2-10 interface I | interface I",
      "4-5 field I.n | val n: Int",
      "6-9 method I.go | fun go(x: Int)",
    ],
  ],
  "a.swift": [
    `struct S {\n  var n: Int { 1 }\n  init() {}\n}\nextension S {\n  /// Doc.\n  func go() -> Int {\n    let y = 1\n  }\n}\n`,
    [
      "1-4 struct S | struct S",
      "2-2 field S.n | var n: Int",
      "3-3 constructor S.init | init()",
      "5-10 extension S | extension S",
      "6-9 method S.go | func go() -> Int",
    ],
  ],
  "a.vue": [
    `<template>\n  <p v-if="a < b">😀</p>\n  <!-- <script>function no() {}</script> -->\n</template>\n<script setup generic="T extends A<B>" lang="ts">\nfunction go(x: T) {}\n</script>\n`,
    ["6-6 function go | function go(x: T)"],
  ],
  "a.svelte": [
    `<script module>\n  export const a = 1;\n</script>\n{#if a<2}<b on:click={() => a}>x</b>{/if}\n<script type="application/ld+json">{"a": 1}</script>\n<script>\n  let b;\n</script>\n`,
    ["2-2 variable a | export const a = 1", "7-7 variable b | let b"],
  ],
  "script": [`#!/bin/bash\ngreet() {\n  local a=1\n}\nexport B=2\n`, [
    "2-4 function greet | greet()",
    "5-5 variable B | export B=2",
  ]],
};

for (const [path, [text, expected]] of Object.entries(SAMPLES)) {
  Deno.test(`the outline of ${path} is the same with LF and CRLF`, () => {
    for (const source of [text, text.replaceAll("\n", "\r\n")]) {
      const found = outline(source, path)!;
      assert.deepEqual(
        found.map((it) => `${it.startLine}-${it.endLine} ${it.kind} ${it.qualifiedName} | ${it.signature}`),
        expected,
      );
      for (const { name, nameStart } of found) assert.ok(source.startsWith(name, nameStart), name);
    }
  });
}

Deno.test("a file of no known language has no outline", () => {
  assert.equal(outline("# Title\n", "README.md"), undefined);
});
