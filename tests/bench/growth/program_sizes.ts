// The tools that drive another program or a model. That program's cost counts too, where hanzo started it.
import { notebookOf } from "../../tools/jupyter/notebooks.ts";
import {
  agent,
  behindHub,
  databaseServer,
  desktop,
  onPage,
  open,
  takeSteps,
  typescript,
  withKernel,
} from "./programs.ts";
import { file, fresh, functions, lines, many, MB, page, prose, repository, rows } from "./samples.ts";
import type { Stage } from "./stage.ts";
import type { Size } from "./trial.ts";

const compute = { symbol: "compute", line: 1 };

async function finished(stage: Stage, steps: number) {
  takeSteps(stage, steps);
  const agent_id = await agent(stage);
  await stage.call("agent_wait", { agent_id });
  return agent_id;
}

export const PROGRAM_SIZES: Size[] = [
  ["lsp_query, references in # files", 50, async (n, it) => [
    "lsp_query",
    { action: "references", path: await typescript(it, n), ...compute },
  ]],
  ["lsp_query, the symbols of # functions", 1000, async (n, it) => [
    "lsp_query",
    { action: "symbols", path: await typescript(it, 0, functions(n)) },
  ]],
  ["lsp_diagnostics, # files", 20, async (n, it) => [
    "lsp_diagnostics",
    { path: (await typescript(it, n)).replace("/lib.ts", "") },
  ]],
  ["refactor_rename, # files", 50, async (n, it) => [
    "refactor_rename",
    { path: await typescript(it, n), ...compute, new_name: "work" },
  ]],
  ["refactor_rename, # uses", 500, async (n, it) => [
    "refactor_rename",
    { path: await typescript(it, 0, functions(n)), ...compute, new_name: "work" },
  ]],
  ["refactor_extract, among # functions", 500, async (n, it) => [
    "refactor_extract",
    { path: await typescript(it, 0, functions(n)), kind: "variable", name: "twice", text: "a * 2" },
  ]],
  ["refactor_inline, # uses", 200, async (n, it) => [
    "refactor_inline",
    { path: await typescript(it, 0, `const rate = 2;\n${"compute(rate, 1);\n".repeat(n)}`), symbol: "rate", line: 4 },
  ]],
  ["refactor_move, imported by # files", 50, async (n, it) => {
    const path = await typescript(it, n);
    return ["refactor_move", { path, destination: path.replace("lib", "moved") }];
  }],
  ["refactor_organize_imports, # names", 200, async (n, it) => {
    const path = (await typescript(it, 0, functions(n))).replace("lib", "main");
    const names = many(n, (at) => `step${n - 1 - at}`);
    it.project.write(path, `${names.map((name) => `import { ${name} } from "./lib";\n`).join("")}[${names}];\n`);
    return ["refactor_organize_imports", { path }];
  }],
  ["refactor_action, among # functions", 500, async (n, it) => [
    "refactor_action",
    { path: await typescript(it, 0, functions(n)), text: "a * 2" },
  ]],

  ["browser_navigate, # sections", 500, (n, it) => ["browser_navigate", { url: it.publish(`/${fresh()}`, page(n)) }]],
  ["browser_read, # sections", 500, onPage(page, "browser_read", {})],
  ["browser_snapshot, # sections", 500, onPage(page, "browser_snapshot", {})],
  ["browser_act, among # sections", 200, onPage(page, "browser_act", { action: "click", selector: "h2 >> nth=0" })],
  ["browser_wait, among # sections", 200, onPage(page, "browser_wait", { text: "Part 9" })],
  ["browser_screenshot, # sections", 20, onPage(page, "browser_screenshot", { full_page: true })],
  ["browser_pdf, # sections", 100, onPage(page, "browser_pdf", { path: "page.pdf" })],
  ["browser_evaluate, # values", 10_000, async (n, it) => {
    await open(it, "");
    return ["browser_evaluate", { code: `Array.from({ length: ${n} }, (_, id) => ({ id }))` }];
  }],
  [
    "browser_logs, # messages",
    100,
    onPage((n) => `<script>for (let i = 0; i < ${n}; i++) console.log({ i })</script>`, "browser_logs", {
      limit: 1000,
    }),
  ],
  ["browser_configure, # cookies", 100, async (n, it) => {
    await open(it, "");
    return ["browser_configure", { cookies: many(n, (at) => ({ name: "a", value: "b", url: `http://h${at}.test/` })) }];
  }],
  ["computer_screenshot, # pixels", 800_000, async (n, it) => {
    await desktop(it, ...[2, 0.5].map((ratio) => Math.max(100, Math.round(Math.sqrt(n * ratio)))));
    return ["computer_screenshot", {}];
  }],
  ["computer_act, # characters", 50, async (n, it) => {
    await desktop(it);
    return ["computer_act", { action: "type", text: "a".repeat(n) }];
  }],
  ["computer_act, # steps", 10, async (n, it) => {
    await desktop(it);
    return ["computer_act", { steps: many(n, (at) => ({ action: "move", x: at, y: at })) }];
  }],

  ...(["PostgreSQL", "MariaDB"] as const).map((engine): Size => [
    `database_query, # rows of ${engine}`,
    50_000,
    async (n) => {
      const sql = engine === "MariaDB" ? `SELECT seq, hex(seq) FROM seq_1_to_${n}` : rows(n).replace("hex", "to_hex");
      return ["database_query", { database: await databaseServer(engine), sql, limit: n }];
    },
  ]),
  ["jupyter_execute, # cells", 20, (n, it) => {
    withKernel(it);
    return ["jupyter_execute", {
      path: file(it, JSON.stringify(notebookOf(many(n, (at) => `print(${at})`))), ".ipynb"),
    }];
  }],
  ["jupyter_execute, # lines of output", 20_000, (n, it) => {
    withKernel(it);
    return ["jupyter_execute", { code: `for i in range(${n}): print(i)` }];
  }],

  ["mcp_list, # tools", 200, async (n, it) => ["mcp_list", { name: await behindHub(it, n) }]],
  ["tool_search, among # tools", 200, async (n, it) => (await behindHub(it, n), ["tool_search", { query: "record" }])],
  ["mcp_call, # bytes sent", 3 * MB, async (n, it) => [
    "mcp_call",
    { server: await behindHub(it), tool: "tool0", input: { body: "x".repeat(n) } },
  ]],
  ["tool_call, # bytes from a server", 3 * MB, async (n, it) => [
    "tool_call",
    { name: `${await behindHub(it)}__tool0`, input: { text: n } },
  ]],

  ["llm_query, a file of # lines", 10_000, (n, it) => ["llm_query", { prompt: "1", files: [file(it, lines(n))] }]],
  ["llm_query, an answer of # words", 2000, (n) => ["llm_query", { prompt: String(n) }]],
  ["llm_consensus, answers of # words", 1000, (n) => [
    "llm_consensus",
    { prompt: String(n), models: ["mock-openai/m", "mock-anthropic/m", "mock-google/m"] },
  ]],
  ["agent_run, # steps", 10, (n, it) => (takeSteps(it, n), ["agent_run", { prompt: "Read." }])],
  ["agent_run, an input of # words", 50_000, (n) => ["agent_run", { prompt: "1", input: prose(n) }]],
  ["agent_run, an answer of # words", 2000, (n) => ["agent_run", { prompt: String(n) }]],
  ["agent_run, # new files in a worktree", 200, async (n, it) => {
    await repository(it);
    const command = `for i in $(seq ${n}); do seq 50 > new$i; done`;
    it.model = ({ results }) => results.length ? { text: "done" } : { calls: [["bash", { command }]] };
    return ["agent_run", { prompt: "Write.", worktree: true }];
  }],
  [
    "agent_resume, # steps",
    10,
    async (n, it) => ["agent_resume", { agent_id: await finished(it, n), prompt: "More." }],
  ],
  ["agent_get, # steps", 10, async (n, it) => ["agent_get", { agent_id: await finished(it, n), transcript: true }]],
  ["agent_list, # agents", 10, async (n, it) => {
    for (let at = 0; at < n; at++) await it.call("agent_run", { prompt: "1" });
    return ["agent_list", { limit: 1000 }];
  }],
];
