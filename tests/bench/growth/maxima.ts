// Every maximum in the tools' schemas, each as a change to a call that works.
import * as z from "zod";
import { createToolSet } from "../../../tools/catalog.ts";
import { agent, behindHub, desktop, open, typescript } from "./programs.ts";
import { file, fresh, lines, many, x } from "./samples.ts";
import type { Stage } from "./stage.ts";

type Input = Record<string, unknown>;
type Kind = typeof KINDS[number];

export interface Maximum {
  /** Such as `questions.0.prompt`. */
  path: string;
  kind: Kind;
  most: number;
}

const KINDS = ["maximum", "maxLength", "maxItems"] as const;
/** These are times to wait, and not sizes. */
const WAIT = /(timeout|seconds)$/;
/** A name that is made up to have a length names nothing, and these say so. */
export const NOT_FOUND = /^Error \((\w*not_found|unknown_\w+|no_match\w*|timeout)\)|There is no setting/;

/** By tool. The listed schemas leave large maxima out, so these come from the source. */
export async function maxima(): Promise<[string, Maximum[]][]> {
  const tools = createToolSet();
  const found: [string, Maximum[]][] = [];
  for (const name of tools.names) {
    const schema = z.toJSONSchema((await tools.load(name)).input as z.ZodType, { io: "input", unrepresentable: "any" });
    found.push([name, maximaOf(schema, [])]);
  }
  return found.filter(([, all]) => all.length);
}

function maximaOf(schema, keys: string[]): Maximum[] {
  const path = keys.join(".");
  const own = KINDS.filter((kind) => schema[kind] < Number.MAX_SAFE_INTEGER && !WAIT.test(path));
  return [
    ...own.map((kind) => ({ path, kind, most: schema[kind] })),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => maximaOf(inner, [...keys, key])),
    ...schema.items ? maximaOf(schema.items, [...keys, "0"]) : [],
    ...(schema.anyOf ?? []).flatMap((inner) => maximaOf(inner, keys)),
  ];
}

const source = (stage: Stage) => file(stage, "function a() { b(1); }", ".ts");
const onLibrary = (input: Input) => async (stage: Stage) => ({ path: await typescript(stage, 0), ...input });
const onAgent = async (stage: Stage) => {
  const agent_id = await agent(stage);
  await stage.call("agent_wait", { agent_id });
  return { agent_id };
};
const options = (count: number) => many(count, (at) => ({ value: `v${at}`, label: `Option ${at}` }));
const question = (id: string, rest: Input = {}) => ({ id, kind: "text", prompt: "Which?", required: false, ...rest });

/** What a package's calls need, once. */
export const SETTINGS: Record<string, (stage: Stage) => unknown> = {
  browser: (stage) => open(stage, '<input id="a"><input id="f" type="file" multiple>'),
  computer: (stage) => desktop(stage, 640, 480),
  ask: (stage) => stage.configure({}, { answer: () => ({}) }),
  config: (stage) => stage.configure({}, { answer: () => ({ decision: "deny" }) }),
};

/** A call that works, where `{}` is none. */
const USUAL: Record<string, Input | ((stage: Stage) => Input | Promise<Input>)> = {
  replace: { pattern: "absent", replacement: "" },
  search: { pattern: "a" },
  glob: { pattern: "*" },
  jq: { filter: ".", input: "1" },
  wget: (it) => ({ url: it.publish("/a/", "a"), recursive: true, output: fresh() }),
  editor_outline: (it) => ({ path: source(it) }),
  editor_map: (it) => (source(it), { focus: ["a"] }),
  editor_symbol: (it) => ({ path: source(it), symbol: "a" }),
  editor_edit: (it) => ({ path: source(it), symbol: "a", content: "function a() {}" }),
  editor_find: (it) => ({ path: source(it), pattern: "b($A)" }),
  editor_rewrite: (it) => ({ path: source(it), pattern: "b($A)", replacement: "c" }),
  lsp_query: onLibrary({ action: "references", symbol: "compute" }),
  lsp_diagnostics: onLibrary({}),
  refactor_rename: onLibrary({ symbol: "compute", new_name: "work", preview: true }),
  refactor_extract: onLibrary({ kind: "variable", text: "a * 2", preview: true }),
  refactor_inline: onLibrary({ symbol: "compute" }),
  refactor_action: onLibrary({ text: "a * 2" }),
  browser_act: { action: "focus", selector: "#a" },
  browser_tabs: { action: "new" },
  browser_configure: { geolocation: { latitude: 0, longitude: 0 }, mocks: [{ url: "/mock" }] },
  browser_wait: { timeout: 0.1 },
  config_set: { value: 1 },
  computer_act: { action: "click", x: 1, y: 1 },
  llm_query: { prompt: "1" },
  llm_consensus: { prompt: "1", models: ["mock-openai/a", "mock-openai/b"] },
  ask_question: { questions: [question("a")] },
  todo_add: { content: "a" },
  todo_update: async (it) => ({
    id: /\w+(?=:)|\d+/.exec(await it.call("todo_add", { content: "a" }))![0],
    content: "b",
  }),
  think: { thought: "a" },
  critic: { analysis: "a" },
  database_query: { database: ":memory:", sql: "SELECT 1" },
  database_execute: { database: ":memory:", sql: "SELECT 1" },
  mcp_call: async (it) => ({ server: await behindHub(it), tool: "tool0" }),
  agent_run: { prompt: "1" },
  agent_resume: async (it) => ({ ...await onAgent(it), prompt: "1" }),
  memory_store: { content: "a" },
  memory_recall: { query: "a" },
  memory_update: async (it) => ({ id: /m[0-9a-f]{12}/.exec(await it.call("memory_store", { content: fresh() }))![0] }),
  vector_index: () => ({ collection: fresh(), documents: [{ content: "a" }] }),
  vector_search: async (it) => {
    await it.call("vector_index", { collection: "a", documents: [{ content: "a" }] });
    return { collection: "a", query: "a" };
  },
  tool_search: { query: "read" },
};

/** The whole input, where a run of `x`, a list of names or a number in the usual call would be wrong for another reason. */
const SPECIAL: Record<string, (size: number, stage: Stage) => Input> = {
  "edit edits": (n, it) => ({
    path: file(it, lines(n)),
    edits: many(n, (at) => ({ old_string: `value${at} `, new_string: "v " })),
  }),
  "browser_act fields": (n) => ({ action: "fill", fields: many(n, () => ({ selector: "#a", text: "a" })) }),
  "browser_act paths": (n, it) => ({ action: "upload", selector: "#f", paths: many(n, () => file(it, "a")) }),
  "browser_act steps": (n) => ({ steps: many(n, () => ({ action: "focus", selector: "#a" })) }),
  "computer_screenshot region": (n) => ({ region: many(n, () => 10) }),
  "computer_act dx": (dx) => ({ action: "scroll", dx }),
  "computer_act dy": (dy) => ({ action: "scroll", dy }),
  "computer_act text": (n) => ({ action: "type", text: x(n) }),
  "computer_act key": (n) => ({ action: "press", key: "x ".repeat(n).slice(0, n) }),
  "computer_act steps": (n) => ({ steps: many(n, () => ({ action: "move", x: 1, y: 1 })) }),
  "llm_query files": (n, it) => ({ prompt: "1", files: many(n, () => file(it, "a")) }),
  "llm_consensus files": (n, it) => ({ ...USUAL.llm_consensus, files: many(n, () => file(it, "a")) }),
  "llm_consensus models": (n) => ({ prompt: "1", models: many(n, (at) => `mock-openai/m${at}`) }),
  "ask_question questions": (n) => ({ questions: many(n, (at) => question(`q${at}`)) }),
  "agent_run tools": (n) => ({ prompt: "1", tools: many(n, () => "read") }),
  "jq filter": (n) => ({ filter: ".".padEnd(n), input: "1" }),
};

export async function inputWith(tool: string, { path, kind }: Maximum, size: number, stage: Stage): Promise<Input> {
  const special = SPECIAL[`${tool} ${path}`];
  if (special) return special(size, stage);
  const usual = USUAL[tool] ?? {};
  const input = structuredClone(typeof usual === "function" ? await usual(stage) : usual);
  if (tool === "ask_question") input.questions = [question("a", kindOfQuestion(path))];
  const keys = path.split(".");
  const holder = keys.slice(0, -1).reduce((inner, key) => inner[key] ??= [], input);
  const key = keys.at(-1)!;
  const item = (at: number) => key === "options" ? options(size)[at] : holder[key]?.[0] ?? `x${at}`;
  holder[key] = kind === "maximum" ? size : kind === "maxLength" ? x(size) : many(size, item);
  return input;
}

function kindOfQuestion(path: string): Input {
  if (path.includes("options")) return { kind: "single_choice", options: options(2) };
  return path.endsWith("_label") ? { kind: "scale", minimum: 1, maximum: 5 } : {};
}
