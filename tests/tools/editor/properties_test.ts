import assert from "node:assert/strict";
import fc from "fast-check";
import { Lines } from "../../../core/syntax/lines.ts";
import { outline } from "../../../core/syntax/outline.ts";
import { parse } from "../../../core/syntax/parser.ts";
import { applySplices } from "../../../core/syntax/splice.ts";
import { matchesIn } from "../../../tools/editor/matches.ts";
import { compilePattern } from "../../../tools/editor/pattern.ts";
import { Rewriter } from "../../../tools/editor/rewriter.ts";
import { spliceFor } from "../../../tools/editor/symbol_change.ts";
import { offsetAt, positionAt } from "../../../tools/lsp/positions.ts";
import { offsetOfPlace } from "../../../tools/lsp/target.ts";

const RUNS = { seed: 7, numRuns: 150 };
const words = fc.string({ unit: fc.constantFrom("a", " ", "é", "😀", "漢", "f(1)", "$A", "$&", "}"), maxLength: 6 });

Deno.test("every character's offset survives the trip to a position and to a place", () => {
  const pieces = fc.array(fc.oneof(words, fc.constantFrom("\n", "\r\n", "\r")));
  fc.assert(
    fc.property(pieces, (parts) => {
      const lines = new Lines(parts.join(""));
      for (const { index } of lines.text.matchAll(/\r\n|[^]|$/gu)) {
        const { line, column } = lines.placeOf(index);
        assert.equal(offsetOfPlace(lines, line, column), index);
        assert.equal(offsetAt(lines, positionAt(lines, index)), index);
      }
    }),
    RUNS,
  );
});

Deno.test("a rewrite changes every call, however nested, and nothing else", () => {
  const { expression } = fc.letrec((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      words.map((it) => JSON.stringify(it)),
      fc.array(tie("expression"), { maxLength: 3 }).map((args) => `¤(${args.join(",  ")})`),
    ),
  }));
  const pattern = compilePattern("f($$$A)", "typescript")!;
  fc.assert(
    fc.property(fc.array(expression), fc.constantFrom(";\n", ";\r\n", "; "), (statements, separator) => {
      const marked = statements.join(separator);
      const text = marked.replaceAll("¤", "f");
      const matches = matchesIn(parse("typescript", text), pattern, { extent: "described" });
      const rewriter = new Rewriter(text, matches, "typescript", "go($$$A)");
      assert.equal(applySplices(text, rewriter.splices()), marked.replaceAll("¤", "go"));
    }),
    RUNS,
  );
});

Deno.test("writing back what was read changes nothing, and deleting what was inserted restores the file", () => {
  const method = fc.record({ doc: fc.option(words), decorated: fc.boolean(), value: words });
  fc.assert(
    fc.property(
      fc.array(method, { minLength: 1 }),
      fc.constantFrom("  ", "    ", "\t"),
      fc.nat(),
      (methods, unit, pick) => {
        const members = methods.map(({ doc, decorated, value }, n) =>
          [...doc ? [`// ${doc}.`] : [], ...decorated ? ["@d"] : [], `m${n}() {`, `${unit}return "${value}";`, "}"]
            .map((line) => unit + line).join("\n")
        );
        const text = `class A {\n${members.join("\n\n")}\n}\n`;
        const change = (source: string, name: string, position, content = "") => {
          const symbol = outline(source, "a.ts")!.find((it) => it.name === name)!;
          return applySplices(source, [spliceFor(source, "typescript", symbol, { position, content })]);
        };
        const index = pick % members.length;
        assert.equal(change(text, `m${index}`, "replace", members[index]), text);
        for (const side of ["before", "after"]) {
          assert.equal(change(change(text, `m${index}`, side, "added() {}"), "added", "delete"), text);
        }
      },
    ),
    RUNS,
  );
});
