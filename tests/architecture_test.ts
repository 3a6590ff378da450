import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./support/project.ts";

const LAYERS = ["core", "tools", "cli"];
const PACKAGE_EDGES = ["refactor → lsp", "memory → vector", "agent → llm"];

const sources = globSync("{cli,core,tools}/**/*.ts", { cwd: ROOT }).map((path) => {
  const code = Deno.readTextFileSync(join(ROOT, path)).replace(/^\s*(\/\/|\/?\*).*$/gm, "");
  const specifiers = [...code.matchAll(/(?:\bfrom |\bimport ?\(?)"([^"]+)"/g)].map((match) => match[1]);
  return { path, code, imports: specifiers.filter((it) => it.startsWith(".")).map((it) => join(dirname(path), it)) };
});
const edges = sources.flatMap(({ path, imports }) => imports.map((target) => [path, target]));
const matching = (files, pattern) => files.filter(({ code }) => pattern.test(code)).map(({ path }) => path);
const packageOf = (path) => path.match(/^tools\/([^/]+)\//)?.[1];

Deno.test("imports run one way: cli, tools, core", () => {
  const layer = (path) => LAYERS.indexOf(path.split("/")[0]);
  assert.ok(edges.length > 100);
  assert.deepEqual(edges.filter(([from, to]) => layer(to) > layer(from) || layer(to) < 0), []);
  assert.deepEqual(matching(sources.filter(({ path }) => !path.startsWith("cli/")), /"@(stricli|clack)\//), []);
});

Deno.test("packages depend on one another only along the allowed edges", () => {
  const crossing = edges.filter(([from, to]) => packageOf(from) && packageOf(to) && packageOf(from) !== packageOf(to));
  assert.deepEqual(
    crossing.filter(([from, to]) => !PACKAGE_EDGES.includes(`${packageOf(from)} → ${packageOf(to)}`)),
    [],
  );
});

Deno.test("tools reach files, processes and the network only through their context", () => {
  // An entry is a program of its own, which a tool starts through its context.
  const tools = sources.filter(({ path }) => packageOf(path) && !path.endsWith(".entry.ts"));
  const direct = new RegExp(
    [
      /\bDeno\.(Command|connect|listen|serve|kill|dlopen|watchFs)\w*\(/,
      /\bDeno\.(read|write|open|create|l?stat|realPath|mkdir|make|remove|rename|copy|symlink|link|chmod|truncate)\w*\(/,
      /(?<![.\w]|async )fetch\((?!\w+:)|new WebSocket\(/,
      /^import (?!type).*"node:(fs|child_process|net|https?|tls|dgram)\b/,
    ].map(({ source }) => source).join("|"),
    "m",
  );
  assert.deepEqual(matching(tools, direct), []);
});

Deno.test("only two modules know which form is running", () => {
  assert.deepEqual(matching(sources, /Deno\.build\.standalone/).sort(), ["core/host/assets.ts", "core/host/self.ts"]);
});
