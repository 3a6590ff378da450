// docs/code.md
import { rmSync } from "node:fs";
import { typescript } from "../programs.ts";
import { file, functions, grown, MB } from "../samples.ts";
import type { Stage } from "../stage.ts";
import type { Limit } from "./limit.ts";

const source = (stage: Stage, bytes: number) => file(stage, functions(Math.floor(bytes / 75)).padEnd(bytes), ".ts");
const references = { action: "references", symbol: "compute", line: 1 };

/** A project with no file that tells the server what belongs to it. */
function loose(stage: Stage, files: number, ending: string, library: string, user: string) {
  grown(stage, files - 1, user, ending);
  stage.project.write(`grown/lib${ending}`, library);
  return `grown/lib${ending}`;
}

export const CODE_LIMITS: Limit[] = [
  ["editor_symbol, a file of # bytes", 8 * MB, (n, it) => ["editor_symbol", { path: source(it, n), symbol: "step1" }]],
  ["editor_map, # files", 20_000, (n, it) => ["editor_map", { path: grown(it, n, "function a() {}", ".ts") }], {
    says: /Only the 20000 files/,
    slow: true,
  }],
  ["editor_map, a file of # bytes", MB, (n, it) => (source(it, n), ["editor_map", {}]), { says: /skipped/i }],
  ["the syntax check, # files", 50, (n, it) => [
    "replace",
    { path: grown(it, n, "f(1);", ".ts"), pattern: "1", replacement: "1 1" },
  ], { says: /too many to check/ }],
  ["the syntax check, # characters", 1_000_000, (n, it) => [
    "edit",
    { path: source(it, n), old_string: "step1(", new_string: "step1)" },
  ], { says: /too many to check/ }],

  ["lsp, # servers", 8, async (n, it) => {
    for (let at = 0; at < n; at++) {
      it.project.write(`part${at}/compile_commands.json`, "[]");
      it.project.write(`part${at}/a.c`, "int a;");
      await it.call("lsp_query", { action: "symbols", path: `part${at}/a.c` });
    }
    return ["lsp_status", {}];
  }, { loses: /part0/ }],
  ["lsp_query, # TypeScript files outside a project", 200, (n, it) => [
    "lsp_query",
    { ...references, path: loose(it, n, ".ts", "export function compute() {}", 'import { compute } from "./lib";') },
  ], { says: /Incomplete/ }],
  ["lsp_query, # C files outside a project", 40, (n, it) => [
    "lsp_query",
    { ...references, path: loose(it, n, ".c", "void compute() {}", "void compute();") },
  ], { says: /Incomplete/ }],
  ["lsp_query, # files judged", 2000, async (n, it) => {
    const path = await typescript(it, 0);
    grown(it, n, "export function compute() {}", ".ts");
    return ["lsp_query", { ...references, path }];
  }, { says: /Incomplete/, within: 10, slow: true }],
  ["lsp_query, # mentions listed", 100, async (n, it) => {
    await it.configure({}, { args: ["--structured"] });
    rmSync(it.project.dir, { recursive: true });
    const path = await typescript(it, 0, `${"// compute\n".repeat(n - 1)}// compute, finally\n`);

    return ["lsp_query", { ...references, path }];
  }, { loses: /finally/ }],
  ["lsp_diagnostics, # files", 500, (n, it) => {
    it.project.write("pyproject.toml", "");
    return ["lsp_diagnostics", { path: grown(it, n, "a = 1\n", ".py") }];
  }, { says: /Only the first 500/ }],
  ["new errors, # files checked", 30, async (n, it) => [
    "edit",
    { path: await typescript(it, n - 1), old_string: "b: number", new_string: "b: number, c: number" },
  ], { says: /Only 30 of/ }],
];
