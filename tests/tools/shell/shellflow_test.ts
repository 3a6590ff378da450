import assert from "node:assert/strict";
import fc from "fast-check";
import { Runtime } from "../../../core/call/runtime.ts";
import { DagTool } from "../../../tools/dag/dag.ts";
import { BashTool } from "../../../tools/shell/shell.ts";
import { compileShellflow } from "../../../tools/shell/shellflow/compile.ts";
import { type Flow, parseShellflow } from "../../../tools/shell/shellflow/parse.ts";
import { rewriteBlocks } from "../../../tools/shell/shellflow/rewrite.ts";
import { Project } from "../../support/project.ts";

const tree = (source: string) => compileShellflow(source, "sexp");

Deno.test("the parser gives the documented trees", () => {
  assert.deepEqual(parseShellflow("A ; { B & C } ; D"), {
    type: "do",
    steps: ["A", { type: "all", steps: ["B", "C"] }, "D"],
  });
  const cases = {
    "": ["do"],
    "  ls -la ": ["do", "ls -la"],
    "{ A }": ["do", "A"],
    " A;B  ;\tC; ": ["do", "A", "B", "C"],
    "a;b;c;d;e;f": ["do", "a", "b", "c", "d", "e", "f"],
    "{ A & B & C }": ["all", "A", "B", "C"],
    "A ; { B & { C & D } } ; E": ["do", "A", ["all", "B", "C", "D"], "E"],
    "{ A ; B & C }": ["all", "A ; B", "C"],
    "{ A ; { B & C } & D }": ["all", ["do", "A", ["all", "B", "C"]], "D"],
    "{ (cd a; make) & make 2>&1 | tee x && y }": ["all", "(cd a; make)", "make 2>&1 | tee x && y"],
    "{ for i in 1; do a & done & b }": ["all", "for i in 1; do a & done", "b"],
    'echo "a;b" ; echo é': ["do", 'echo "a;b"', "echo é"],
    "make 2>&1 ; echo ${HOME} ; cp f.{a,b} d": ["do", "make 2>&1", "echo ${HOME}", "cp f.{a,b} d"],
    "for i in 1 2; do echo $i; done; ls": ["do", "for i in 1 2; do echo $i; done", "ls"],
    "if a; then b; fi; c": ["do", "if a; then b; fi", "c"],
    "case x in a) b;; (c|d) e;; esac; f": ["do", "case x in a) b;; (c|d) e;; esac", "f"],
    "find . -exec rm {} \\; ; ls": ["do", "find . -exec rm {} \\;", "ls"],
    "a # x; rm y": ["do", "a # x; rm y"],
    "{ a & b; } ; c": ["do", "{ a & b; }", "c"],
    "{ a & b } > out ; c": ["do", "{ a & b } > out", "c"],
    "echo it's ; ls": ["do", "echo it's ; ls"],
  };
  for (const [source, expected] of Object.entries(cases)) assert.deepEqual(tree(source), expected, source);
  assert.deepEqual(compileShellflow("A ; { B & C } ; D"), ["A", ["B", "C"], "D"]);
  assert.deepEqual(compileShellflow("{ A & B }"), [["A", "B"]]);
  assert.equal(compileShellflow("A ; { B & C }", "ascii"), "[do]\n├── A\n└── [all]\n    ├── B\n    └── C");
  assert.throws(() => compileShellflow("A", "xml" as "ast"), /must be one of/);
});

/** Commands that look as if they held a block or a separator, and do not. */
const ATOMS = [
  "echo a",
  "false",
  "echo err >&2",
  "ls /nonexistent 2>&1",
  "echo x &>/dev/null",
  "echo f.{a,b} {} }",
  "echo { a",
  `echo '{ a & b }' "{ c & d }; e"`,
  "echo \\{ a \\& b \\} \\;",
  "echo $'it\\'s { a & b }'",
  'v=1; echo ${v} ${#v} ${u:-{ a & b }} "${u:-"{ & }"}"',
  "echo $(( 6 & 3 )) $((1 << 2))",
  "(( 1 & 2 ))",
  "[[ a < b && { != } ]]",
  "echo `echo a; echo b`",
  "cat <<EOF\n{ a & b }\nit's\nEOF\necho after",
  "cat <<-'E F'\n\t{ $a & b }\n\tE F\n:",
  "cat <<< '{ a & b }'",
  "echo a # { b & c }; it's\n:",
  "echo a#b",
  "{ true & wait; }",
  "{ true & wait\n}",
  "{ true & echo } ; }",
  "echo done fi esac",
  "cat <(echo a; echo b)",
  "echo a \\\n b",
];

const plainShell = fc.letrec<{ command: string }>((tie) => {
  const inner = tie("command");
  const wrappers = [
    (a: string, b: string) => `${a} ; ${b}`,
    (a: string, b: string) => `${a}\n${b}`,
    (a: string, b: string) => `${a} && ${b}`,
    (a: string, b: string) => `${a} || ${b}`,
    (a: string) => `{ ${a}; } | cat`,
    (a: string) => `( ${a} )`,
    (a: string) => `echo "$( ${a} )"`,
    (a: string) => `{ { ${a}; } & wait $!; }`,
    (a: string) => `for i in 1 2; do ${a}; done`,
    (a: string, b: string) => `if ${a}; then ${b}; fi`,
    (a: string, b: string) => `case x in {|y) ${a};; (x) ${b};; esac`,
    (a: string) => `function g { ${a}; }; f() { :; }; f`,
  ];
  const compound = fc.tuple(fc.constantFrom(...wrappers), inner, inner).map(([wrap, a, b]) => wrap(a, b));
  return { command: fc.oneof({ maxDepth: 3 }, fc.constantFrom(...ATOMS), compound, compound) };
}).command;

async function underBash(command: string, cwd: string) {
  const { code, stdout } = await new Deno.Command("bash", { args: ["-c", command], cwd, stdin: "null" }).output();
  return { exit_code: code, stdout: new TextDecoder().decode(stdout) };
}

Deno.test("shell without a block reaches the shell untouched", () => {
  fc.assert(fc.property(plainShell, (it) => rewriteBlocks(it, "posix", ["bash"]) === it), { seed: 1, numRuns: 3000 });
});

Deno.test("shell without a block behaves as under bash -c, alone and as a step of a large graph", async () => {
  using project = new Project();
  await using runtime = new Runtime({ tools: [BashTool, DagTool], workspace: project.dir, home: project.home });
  const commands = [...ATOMS, "set -e; false; echo no", "exit 7", ...fc.sample(plainShell, { seed: 2, numRuns: 60 })];
  const graph = await runtime.invoke("dag", { commands, shell: "bash", keep_going: true });
  for (const [index, command] of commands.entries()) {
    const expected = await underBash(command, project.dir);
    const alone = (await runtime.invoke("bash", { command })).data!;
    for (const { exit_code, stdout } of [alone, (graph.data!.nodes as typeof alone[])[index]]) {
      assert.deepEqual({ exit_code, stdout }, expected, command);
    }
  }
});

Deno.test("a block runs any members to their end, and fails as the first that fails", async () => {
  using project = new Project();
  // Inside a block, a bare `}` ends it.
  const member = plainShell.filter((it) => !/echo } ;|\{} }/.test(it));
  const check = async (members: string[]) => {
    const source = `{ ${members.map((it, index) => `{ ${it}; } >out${index}`).join(" & ")} }`;
    const { exit_code } = await underBash(rewriteBlocks(source, "posix", ["bash"]), project.dir);
    const expected = await Promise.all(members.map((it) => underBash(it, project.dir)));
    assert.deepEqual(members.map((_, index) => project.read(`out${index}`)), expected.map((it) => it.stdout));
    assert.equal(exit_code, expected.find((it) => it.exit_code)?.exit_code ?? 0);
  };
  await fc.assert(fc.asyncProperty(fc.array(member, { minLength: 2, maxLength: 3 }), check), { seed: 3, numRuns: 40 });
});

Deno.test("a written tree parses back to itself", () => {
  const word = fc.constantFrom("a", "b c", "echo 'x;y'", "m 2>&1", "p | q");
  const flow = (type: Flow["type"], depth: number): fc.Arbitrary<Flow> => {
    const step = depth ? fc.oneof(word, flow(type === "do" ? "all" : "do", depth - 1)) : word;
    return fc.array(step, { minLength: 2, maxLength: 3 }).map((steps) => ({ type, steps }))
      .filter(({ steps }) => type === "all" || steps.some((it) => typeof it !== "string"));
  };
  const write = (it: Flow | string): string =>
    typeof it === "string"
      ? it
      : it.type === "do"
      ? it.steps.map(write).join(" ; ")
      : `{ ${it.steps.map(write).join(" & ")} }`;
  fc.assert(fc.property(flow("do", 3), (it) => assert.deepEqual(parseShellflow(write(it)), it)), { seed: 4 });
});

Deno.test("the parser ends without throwing on any text", () => {
  const pieces = [..."{}()&;|<>'\"`$\\#\n ", "<<", "case ", "esac", "do ", "done", "[[ ", "$(("];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((it) => it.join(""));
  fc.assert(fc.property(text, (it) => Array.isArray(parseShellflow(it).steps)), { seed: 5, numRuns: 5000 });
  for (const opener of ["{ ", "( ", '"${', "$("]) {
    assert.equal(parseShellflow(`a;${opener.repeat(50_000)}`).steps.length, 1);
  }
});
