// Feeds every tool inputs drawn from its schema, and broken ones. BAD_INPUT_SEED and BAD_INPUT_RUNS explore further.
import assert from "node:assert/strict";
import fc from "fast-check";
import { connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";

const seed = Number(Deno.env.get("BAD_INPUT_SEED") ?? 1);
const numRuns = Number(Deno.env.get("BAD_INPUT_RUNS") ?? 6);

const FILES = {
  "a.txt": "one\r\ntwo\r\n",
  "b.sh": "greet() { echo hi; }\n",
  "dir/c.json": "{}",
  "n.ipynb": '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}',
  "binary": new Uint8Array([0, 255, 1]),
};
/** Harmless as a command, and never an address. */
const WORDS = [
  ...Object.keys(FILES),
  ...["", " ", ".", "..", "dir", "missing/x", "a.txt/x", "-", "--help", "true", "greet", "__proto__", "constructor"],
  ...["(", "[", "\\", "'", '"', "%", "$1", "*", "\0", "\n", "😀", "\ud800", "x".repeat(300), "y".repeat(200_000)],
];
const NUMBERS = [0, 1, 2, -1, 0.5, 2 ** 31, Number.MAX_SAFE_INTEGER, -1e308];
const word = fc.constantFrom(...WORDS);
const junk = fc.constantFrom(null, true, -1, "", "[", [], [[]], [null], {}, { a: { b: 1 } });

function fromSchema(schema) {
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if ("const" in schema) return fc.constant(schema.const);
  if (schema.anyOf) return fc.oneof(...schema.anyOf.map(fromSchema));
  return fc.oneof(...[schema.type ?? "string"].flat().map((type) => ofType(type, schema)));
}

function ofType(type, schema) {
  if (type === "string") return fc.oneof(fc.constantFrom(...Object.keys(FILES)), word, word);
  if (type === "boolean") return fc.boolean();
  if (type === "null") return fc.constant(null);
  if (type === "array") return fc.array(fromSchema(schema.items), { maxLength: 2 });
  if (type !== "object") return fc.constantFrom(...NUMBERS);
  if (!schema.properties) return fc.dictionary(word, word, { maxKeys: 2 });
  // Most optional inputs are left out, or nearly every call would stop at validation.
  const fields = Object.entries(schema.properties).map(([key, it]) => {
    const absent = fc.constant(undefined);
    return [key, schema.required?.includes(key) ? fromSchema(it) : fc.oneof(absent, absent, absent, fromSchema(it))];
  });
  return fc.record(Object.fromEntries(fields));
}

function inputsFor(schema, own) {
  const valid = fromSchema(schema);
  const key = fc.constantFrom("unknown", ...Object.keys(schema.properties));
  const broken = fc.tuple(valid, key, junk).map(([input, at, value]) => ({ ...input, [at]: value }));
  return [
    {},
    ...fc.sample(valid, { seed: seed + own, numRuns }),
    ...fc.sample(broken, { seed: seed + own, numRuns: 2 }),
  ];
}

Deno.test("no input gives any tool a crash, a hang or a stack trace", async () => {
  using project = new Project();
  const packages = new Set((await project.json(["tools", "list"])).data.tools.map((tool) => tool.package));
  // `open` would reach the desktop. Without an approval, it and `computer` are refused before that.
  project.configure({ timeouts: Object.fromEntries([...packages].map((name) => [name, 3])) });
  await using server = await connect(project, { args: ["--tools", "all", "--no-network"], env: { DISPLAY: "" } });
  const faults = [];
  const { tools } = await server.client.listTools();
  for (const [index, { name, inputSchema }] of tools.entries()) {
    for (const path of Object.keys(FILES)) await Deno.remove(project.path(path), { recursive: true }).catch(() => {});
    await Deno.remove(project.path("dir"), { recursive: true }).catch(() => {});
    for (const [path, content] of Object.entries(FILES)) project.write(path, content);
    await Promise.all(
      inputsFor(inputSchema, index * 1000).map(async (input) => {
        const { text, isError } = await server.call(name, input);
        const uncoded = isError && !/^Error \((?!internal_error)[a-z\d_]+\): \S/.test(text);
        const tooLong = new TextEncoder().encode(text).length > 50_000;
        if (uncoded || tooLong || /\n\s+at .*file:\/\//.test(text)) {
          faults.push(`${name} ${JSON.stringify(input).replace(/(.)\1{50,}/g, "$1…")} → ${text.slice(0, 200)}`);
        }
      }),
    );
  }
  assert.deepEqual(faults, []);
  assert.ok(tools.length > 30);
});

Deno.test("input past a limit is refused", async () => {
  using project = new Project();
  await using server = await connect(project);
  assert.match((await server.call("read", { path: "a/".repeat(3000) })).text, /invalid_path.*4096/);
  const nested = Array(40).fill().reduce((input) => ({ name: "tool_call", input }), { name: "ls" });
  assert.match((await server.call("tool_call", nested)).text, /at most 32 deep/);
  const huge = await project.run(["mcp"], { stdin: `"${"x".repeat(65 * 1024 * 1024)}"\n` });
  assert.match(JSON.parse(huge.stdout).error.message, /at most 67108864 bytes/);
});

Deno.test("one past any limit in a tool's schema is refused by name, before the tool runs", async () => {
  using project = new Project();
  await using server = await connect(project, { args: ["--tools", "all", "--no-network"], env: { DISPLAY: "" } });
  const past = ({ maxLength, maxItems, maximum, items }) =>
    maxLength
      ? "x".repeat(maxLength + 1)
      : maxItems
      ? Array(maxItems + 1).fill(fc.sample(fromSchema(items), { seed, numRuns: 1 })[0]).map((it) =>
        JSON.stringify(it).length > 500 ? "x" : it
      )
      : maximum + 1;
  let limits = 0;
  for (const { name, inputSchema } of (await server.client.listTools()).tools) {
    for (const [key, schema] of Object.entries(inputSchema.properties)) {
      const limit = schema.maxLength ?? schema.maxItems ?? schema.maximum;
      if (limit === undefined) continue;
      const { text } = await server.call(name, { [key]: past(schema) });
      assert.match(text, new RegExp(`^Error \\(invalid_input\\).*"${key}"[^;]*${limit}`), `${name} ${key}`);
      limits++;
    }
  }
  assert.ok(limits > 30, `${limits} limits`);
});
