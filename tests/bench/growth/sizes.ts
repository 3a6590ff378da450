// Each tool that takes sized input and needs no other program, with a usual size for it.
import { docx, paragraph, pdf, wordTable, xlsx } from "./documents.ts";
import {
  file,
  folder,
  fresh,
  functions,
  lines,
  many,
  MB,
  memories,
  notebook,
  page,
  prose,
  rows,
  table,
} from "./samples.ts";
import type { Stage } from "./stage.ts";
import type { Size } from "./trial.ts";

/** A diff that changes every tenth line of a file. */
function diffOf(name: string, count: number) {
  const all = lines(count).split("\n");
  const hunk = (at: number) =>
    `@@ -${at + 1},3 +${at + 1},3 @@\n ${all[at]}\n-${all[at + 1]}\n+changed\n ${all[at + 2]}\n`;
  return `--- a/${name}\n+++ b/${name}\n${many(Math.floor(count / 10), (at) => hunk(at * 10)).join("")}`;
}

async function imported(stage: Stage, count: number) {
  await stage.call("memory_import", { path: file(stage, memories(count), ".json") });
}

async function indexed(stage: Stage, files: number) {
  const collection = fresh();
  await stage.call("vector_index", { collection, path: folder(stage, files) });
  return collection;
}

const objects = (count: number) => JSON.stringify(many(count, (id) => ({ id, name: prose(2) })));
const database = (stage: Stage) => file(stage, "", ".db");

export const SIZES: Size[] = [
  ["read, the end of # lines", 100_000, (n, it) => ["read", { path: file(it, lines(n)), offset: -50 }]],
  ["read, one line of # bytes", MB, (n, it) => ["read", { path: file(it, "x".repeat(n)) }]],
  ["read, a PDF of # pages", 50, (n, it) => ["read", { path: file(it, pdf(n), ".pdf") }]],
  ["read, a DOCX of # paragraphs", 2000, (n, it) => [
    "read",
    { path: file(it, docx(many(n, () => paragraph(prose(30))).join("")), ".docx") },
  ]],
  ["read, a DOCX table of # rows", 500, (n, it) => ["read", { path: file(it, docx(wordTable(n)), ".docx") }]],
  ["read, an XLSX of # rows", 10_000, (n, it) => ["read", { path: file(it, xlsx(n), ".xlsx") }]],
  ["write, # lines", 20_000, (n) => ["write", { path: fresh(), content: lines(n) }]],
  ["write, over # other lines", 20_000, (n, it) => [
    "write",
    { path: file(it, lines(n)), content: lines(n).replaceAll("text", "word") },
  ]],
  ["edit, one of # lines", 20_000, (n, it) => [
    "edit",
    { path: file(it, lines(n)), old_string: "value7 ", new_string: "seven " },
  ]],
  ["edit, # scattered lines", 140, (n, it) => [
    "edit",
    {
      path: file(it, many(n, () => `${lines(50)}marked\n`).join("")),
      old_string: "marked",
      new_string: "seen",
      replace_all: true,
    },
  ]],
  ["write, # lines reversed", 2000, (n, it) => [
    "write",
    { path: file(it, lines(n)), content: lines(n).split("\n").reverse().join("\n") },
  ]],
  ["edit, all of # lines", 8000, (n, it) => [
    "edit",
    { path: file(it, lines(n)), old_string: ",", new_string: ";", replace_all: true },
  ]],
  ["edit, # edits", 40, (n, it) => [
    "edit",
    { path: file(it, lines(80_000)), edits: many(n, (at) => ({ old_string: `value${at} `, new_string: `v${at} ` })) },
  ]],
  ["patch, a tenth of # lines", 10_000, (n, it) => ["patch", { patch: diffOf(file(it, lines(n)), n) }]],
  ["patch, # files", 100, (n, it) => ["patch", { patch: many(n, () => diffOf(file(it, lines(10)), 10)).join("") }]],
  ["ls, # files", 2000, (n, it) => ["ls", { path: folder(it, n), depth: 3, offset: n }]],
  ["glob, # files", 2000, (n, it) => ["glob", { path: folder(it, n), pattern: "**/*.ts" }]],
  ["search, # files", 2000, (n, it) => ["search", { path: folder(it, n), pattern: "compute" }]],
  ["search, # matching lines", 50_000, (n, it) => ["search", { path: file(it, lines(n)), pattern: "compute" }]],
  ["replace, # files", 100, (n, it) => ["replace", { path: folder(it, n), pattern: "compute", replacement: "work" }]],
  ["replace, # lines", 8000, (n, it) => ["replace", { path: file(it, lines(n)), pattern: ",", replacement: ";" }]],
  ["stat, # bytes", 20 * MB, (n, it) => ["stat", { path: file(it, new Uint8Array(n)) }]],
  ["copy, # files", 300, (n, it) => ["copy", { path: folder(it, n), destination: fresh() }]],
  ["copy, # bytes", 20 * MB, (n, it) => ["copy", { path: file(it, new Uint8Array(n)), destination: fresh() }]],
  ["mkdir, # levels", 50, (n) => ["mkdir", { path: fresh("/a".repeat(n)) }]],
  ["move, # files", 1000, (n, it) => ["move", { path: folder(it, n), destination: fresh() }]],
  ["remove, # files", 1000, (n, it) => ["remove", { path: folder(it, n), recursive: true }]],
  ["remove for good, # files", 1000, (n, it) => ["remove", { path: folder(it, n), recursive: true, permanent: true }]],
  ["undo, a copy of # files", 300, async (n, it) => {
    await it.call("copy", { path: folder(it, n), destination: fresh() });
    return ["undo", {}];
  }],

  ["shell, # lines of output", 1_000_000, (n) => ["shell", { command: `seq ${n}` }]],
  [
    "shell, # coloured frames",
    100_000,
    (n) => ["shell", { command: `seq -f '\x1b[32m%g\x1b[0m' ${n} | tr '\\n' '\\r'` }],
  ],
  ["shell, a command of # words", 2000, (n) => ["shell", { command: `: ${"word ".repeat(n)}` }]],
  ["shell, among # files", 2000, (n, it) => ["shell", { command: `touch ${folder(it, n)}/new` }]],
  ["ps, a log of # lines", 100_000, async (n, it) => {
    const started = await it.call("shell", { command: `seq ${n}; echo end; sleep 600`, ready: { log: "end" } });
    return ["ps", { logs: /shell_\w+/.exec(started)![0] }];
  }],
  ["dag, # steps", 100, (n) => ["dag", { commands: many(n, () => "true"), parallel: true }]],
  ["dag, the plan of # steps", 5000, (n) => ["dag", { commands: many(n, () => "true"), dry_run: true }]],
  ["dag, the plan of # groups", 1000, (n) => ["dag", { commands: many(n, () => ["true"]), dry_run: true }]],
  ["dag, # inputs", 2000, (n, it) => {
    const output = fresh();
    return ["dag", { commands: [{ run: `touch ${output}`, inputs: [`${folder(it, n)}/**`], outputs: [output] }] }];
  }],

  ["run, # inputs and outputs", 500, (n, it) => {
    const [from, to] = [folder(it, n), fresh()];
    const tasks = { copy: { run: `cp -r ${from} ${to}`, inputs: [from], outputs: [to] } };
    it.project.write("hanzo.yaml", JSON.stringify({ tasks }));
    return ["run", { tasks: ["copy"] }];
  }],

  ["run, a list of # tasks", 2000, (n, it) => {
    it.project.write("hanzo.yaml", `tasks:\n${many(n, (at) => `  task${at}: "true"\n`).join("")}`);
    return ["run", { list: true }];
  }],

  ["curl, # bytes", 3 * MB, (n, it) => ["curl", { url: it.publish("/a", "x".repeat(n), "text/plain") }]],
  ["curl, # bytes sent", 3 * MB, (n, it) => ["curl", { url: it.publish("/a", ""), data: "x".repeat(n) }]],
  ["curl, # sections as Markdown", 1000, (n, it) => ["curl", { url: it.publish("/a", page(n)), markdown: true }]],
  ["curl, # table rows as Markdown", 1000, (n, it) => ["curl", { url: it.publish("/a", table(n)), markdown: true }]],
  ["wget, # bytes", 20 * MB, (n, it) => ["wget", { url: it.publish("/a", new Uint8Array(n)), output: fresh() }]],
  ["wget, a mirror of # sections", 2000, (n, it) => [
    "wget",
    { url: it.publish("/docs/", page(n)), recursive: true, output: fresh() },
  ]],
  ["wget, a mirror of # pages", 50, (n, it) => {
    it.publish("*", "<p>A page.");
    const url = it.publish("/", many(n, (at) => `<a href="/${at}"></a>`).join(""));
    return ["wget", { url, recursive: true, output: fresh() }];
  }],
  ["jq, # objects", 30_000, (n, it) => ["jq", { filter: "map(.name)", file: file(it, objects(n), ".json") }]],

  ["editor_outline, # functions", 2500, (n, it) => ["editor_outline", { path: file(it, functions(n), ".ts") }]],
  ["editor_outline, # files", 200, (n, it) => ["editor_outline", { path: folder(it, n) }]],
  ["editor_map, # files", 500, (n, it) => ["editor_map", { path: folder(it, n) }]],
  ["editor_map, # functions", 1200, (n, it) => ["editor_map", { path: file(it, functions(n), ".ts") }]],
  ["editor_symbol, # functions", 2500, (n, it) => [
    "editor_symbol",
    { path: file(it, functions(n), ".ts"), symbol: "step1" },
  ]],
  ["editor_edit, # functions", 2500, (n, it) => [
    "editor_edit",
    { path: file(it, functions(n), ".ts"), symbol: "step1", content: "function step1() {}" },
  ]],
  ["editor_find, # functions", 2500, (n, it) => [
    "editor_find",
    { path: file(it, functions(n), ".ts"), pattern: "compute($A, $B)" },
  ]],
  ["editor_rewrite, # functions", 2500, (n, it) => [
    "editor_rewrite",
    { path: file(it, functions(n), ".ts"), pattern: "compute($A, $B)", replacement: "compute($B, $A)" },
  ]],
  ["editor_rewrite, # files", 100, (n, it) => [
    "editor_rewrite",
    { path: folder(it, n), pattern: "compute($A, $B)", replacement: "compute($B, $A)" },
  ]],

  ["database_query, # rows", 50_000, (n, it) => ["database_query", { database: database(it), sql: rows(n), limit: n }]],
  ["database_query, a blob of # bytes", 5 * MB, (n, it) => [
    "database_query",
    { database: database(it), sql: `SELECT zeroblob(${n})` },
  ]],
  ["database_execute, # statements", 5000, (n, it) => [
    "database_execute",
    {
      database: database(it),
      sql: `CREATE TABLE t (a);${many(n, (at) => `INSERT INTO t VALUES (${at});\n`).join("")}`,
    },
  ]],
  ["database_schema, # tables", 100, async (n, it) => {
    const name = database(it);
    await it.call("database_execute", { database: name, sql: many(n, (at) => `CREATE TABLE t${at} (a, b);`).join("") });
    return ["database_schema", { database: name }];
  }],
  ["jupyter_read, # cells", 1000, (n, it) => ["jupyter_read", { path: file(it, notebook(n), ".ipynb") }]],
  ["jupyter_edit, # cells", 1000, (n, it) => [
    "jupyter_edit",
    { path: file(it, notebook(n), ".ipynb"), mode: "replace", cell: 1, source: "2" },
  ]],
  ["memory_import, # memories", 1500, (n, it) => ["memory_import", { path: file(it, memories(n), ".json") }]],
  ["memory_export, # memories", 1500, async (n, it) => (await imported(it, n), ["memory_export", { path: fresh() }])],
  ["memory_recall, # memories", 1500, async (n, it) => (await imported(it, n), ["memory_recall", { query: prose(5) }])],
  ["memory_list, # memories", 1500, async (n, it) => (await imported(it, n), ["memory_list", {}])],
  ["memory_store, # words", 1500, (n) => ["memory_store", { content: prose(n) }]],
  ["memory_forget, # memories", 1000, async (n, it) => {
    const ids = many(n, () => fresh());
    const content = JSON.stringify({ version: 1, memories: ids.map((id) => ({ id, content: prose(30) })) });
    await it.call("memory_import", { content });
    return ["memory_forget", { ids }];
  }],
  ["memory_update, # words", 1500, async (n, it) => {
    const id = /m[0-9a-f]{12}/.exec(await it.call("memory_store", { content: prose(n) }))![0];
    return ["memory_update", { id, content: prose(n) }];
  }],
  [
    "vector_index, a PDF of # pages",
    20,
    (n, it) => ["vector_index", { collection: fresh(), path: file(it, pdf(n), ".pdf") }],
  ],
  ["vector_index, # documents", 200, (n) => [
    "vector_index",
    { collection: fresh(), documents: many(n, () => ({ content: prose(50) })) },
  ]],
  ["vector_index, # files", 200, (n, it) => ["vector_index", { collection: fresh(), path: folder(it, n) }]],
  ["vector_index, # words", 50_000, (n, it) => ["vector_index", { collection: fresh(), path: file(it, prose(n)) }]],
  ["vector_search, # files", 200, async (n, it) => [
    "vector_search",
    { collection: await indexed(it, n), query: "compute" },
  ]],
  ["vector_delete, # files", 200, async (n, it) => ["vector_delete", { collection: await indexed(it, n) }]],
  ["think, # words", 1500, (n) => ["think", { thought: prose(n) }]],
  ["critic, # words", 1500, (n) => ["critic", { analysis: prose(n) }]],
  ["todo_add, # words", 300, (n) => ["todo_add", { content: prose(n) }]],
  ["config_get, # rules", 1000, async (n, it) => {
    await it.configure({ rules: { deny: many(n, (at) => ({ command: `program${at}` })) } });
    return ["config_get", {}];
  }],
  ["todo_list, # items", 100, async (n, it) => {
    for (let at = 0; at < n; at++) await it.call("todo_add", { content: prose(10) });
    return ["todo_list", {}];
  }],
  ["tool_search, # words", 15, (n) => ["tool_search", { query: prose(n) }]],
];
