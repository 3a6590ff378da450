import assert from "node:assert/strict";
import fc from "fast-check";
import { editToml } from "../../cli/install/toml_edit.ts";
import { parseJsonc } from "../../core/base/jsonc.ts";
import { editJsonc } from "../../core/base/jsonc_edit.ts";

const key = fc.constantFrom("a", "b", "c", 'd"}');
const gap = fc.constantFrom("", " ", "\n  ", "\r\n\t", " /* note, } */ ", ' // note "x", \n');
const { object } = fc.letrec((tie) => ({
  object: fc.tuple(
    fc.uniqueArray(fc.tuple(key, gap, fc.oneof({ maxDepth: 2 }, fc.constant("[1]"), tie("object")), gap), {
      selector: ([name]) => name,
    }),
    gap,
    fc.boolean(),
  ).map(([entries, last, comma]) => {
    const body = entries.map(([name, before, value, after]) => `${before}${JSON.stringify(name)}: ${value}${after}`);
    return `{${body.join(",")}${comma && body.length ? "," : ""}${last}}`;
  }),
}));

Deno.test("a JSONC edit changes one value and keeps every comment outside it", () => {
  const value = fc.constantFrom(undefined, 1, "$& x", { deep: [true] });
  const comments = (text: string) => text.match(/\/\* note, } \*\/|\/\/ note "x", \n/g)?.length ?? 0;
  fc.assert(
    fc.property(object, fc.array(key, { minLength: 1, maxLength: 3 }), value, (text, path, value) => {
      const expected = parseJsonc(text, "test");
      let parent = expected;
      for (const name of path.slice(0, -1)) {
        if (Array.isArray(parent[name])) return assert.throws(() => editJsonc(text, path, value, "test"), /an object/);
        parent = value === undefined ? parent[name] ?? {} : parent[name] ??= {};
      }
      const old = parent[path.at(-1)];
      if (value === undefined) delete parent[path.at(-1)];
      else parent[path.at(-1)] = value;
      const edited = editJsonc(text, path, value, "test");
      assert.deepEqual(parseJsonc(edited, "test"), expected);
      if (old === undefined || Array.isArray(old)) assert.equal(comments(edited), comments(text));
    }),
    { seed: 6, numRuns: 1000 },
  );
});

Deno.test("a TOML edit touches only its keys, and refuses a form that it cannot keep", () => {
  const edit = (text: string) => editToml(text, "servers", "h", { command: 'a"b', args: ["x"] }, "f");
  const table = 'command = "a\\"b"\nargs = [ "x" ]\n';
  const decoy = 'when = 2020-01-01\ntext = """\n[servers.h]\ncommand = "no"\n""" # end';
  assert.equal(edit(decoy), `${decoy}\n\n[servers.h]\n${table}`);
  assert.equal(
    edit('[servers."h"] # mine\nargs = [\n  "]", # old\n] # kept\nlimit = 1\n[servers.h.env]\ncommand = "c"\n'),
    '[servers."h"] # mine\ncommand = "a\\"b"\nargs = [ "x" ] # kept\nlimit = 1\n[servers.h.env]\ncommand = "c"\n',
  );
  assert.throws(() => edit('servers = { other = { command = "c" } }'), /cannot edit/);
  assert.throws(() => edit("a = "), /f:1:\d/);
});
