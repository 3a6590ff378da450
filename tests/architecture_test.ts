import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./support/project.ts";

const LAYERS = ["core", "tools", "cli"];
/** A folder of core imports only from those before it, types included. */
const CORE = "base protocol os syntax config policy sandbox services tool registry call mcp library kit".split(" ");
const PACKAGE_EDGES = ["refactor → lsp", "memory → vector", "vector → jupyter", "agent → llm", "dag → shell"];
/** To users, these folders are one package, which these two files put together. */
const SHELL_PACKAGE = /^tools\/shell\/(package|mod)\.ts tools\/(dag|web)\//;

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

Deno.test("core's folders form no circle", () => {
  // The files at the top of core are its public API, and may import from every folder.
  const floor = (path) => path.split("/").length === 2 ? CORE.length : CORE.indexOf(path.split("/")[1]);
  const inner = edges.filter(([from]) => from.startsWith("core/"));
  assert.deepEqual(inner.filter(([from, to]) => floor(from) < 0 || floor(to) < 0 || floor(to) > floor(from)), []);
});

Deno.test("packages import core only through the kit, and their mod.ts also through the library", () => {
  const doors = (path) => path.endsWith("/mod.ts") ? /^core\/(kit|library)\// : /^core\/kit\//;
  const intoCore = edges.filter(([from, to]) => packageOf(from) && to.startsWith("core/"));
  assert.ok(intoCore.length > 100);
  assert.deepEqual(intoCore.filter(([from, to]) => !doors(from).test(to)), []);
});

Deno.test("what a call may see of the environment comes from its caller, and not from the process", () => {
  assert.deepEqual(matching(sources.filter(({ path }) => packageOf(path)), /\b(Deno|process)\.env\b/), []);
});

Deno.test("packages depend on one another only along the allowed edges", () => {
  const crossing = edges.filter(([from, to]) => packageOf(from) && packageOf(to) && packageOf(from) !== packageOf(to));
  assert.deepEqual(
    crossing.filter(([from, to]) =>
      !PACKAGE_EDGES.includes(`${packageOf(from)} → ${packageOf(to)}`) && !SHELL_PACKAGE.test(`${from} ${to}`)
    ),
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
  assert.deepEqual(matching(sources, /Deno\.build\.standalone/).sort(), ["core/os/assets.ts", "core/os/self.ts"]);
});

Deno.test("the library imports every package that holds an asset, so that Deno installs it", async () => {
  const { ASSETS } = await import("../cli/build/assets.ts");
  const { ASSET_PACKAGES } = await import("../tools/asset_packages.ts");
  const imported = [...String(ASSET_PACKAGES).matchAll(/import\("(.+?)"\)/g)].map(([, name]) => name);
  assert.deepEqual(imported, [...new Set(ASSETS.map(({ from }) => from))].sort());
});
