import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { assetSource } from "../../core/os/assets.ts";
import { AST_GREP_PROGRAM } from "../../core/syntax/assets.ts";
import { HANZO, Project } from "../support/project.ts";
import { race, report, runOrThrow } from "./measure.ts";
import { openServer } from "./raw_client.ts";

const FILES = Number(Deno.env.get("BENCH_FILES") ?? 2000);

/** About 190 lines. Every file has the pattern's words, so none is saved from parsing. */
function module(n: number) {
  const body = (index: number) =>
    `/** Step ${index}. */\nexport function step${index}(items: Array<{ id: number; name: string }>, limit = ${n}) {\n` +
    `  const kept = items.filter((item) => item.id < limit).map(({ id, name }) => \`\${id}: \${name}\`);\n` +
    `  for (const line of kept) {\n    if (line.length > ${index}) console.log(${
      index ? "line" : "line, limit"
    });\n  }\n` +
    `  return { kept, count: kept.length };\n}\n`;
  const rare = n % 20 ? "" : `audit("module", ${n});\n`;
  return `import { step0 as first } from "./m0.ts";\n${
    Array.from({ length: 20 }, (_, index) => body(index)).join("\n")
  }${rare}first([]);\n`;
}

using project = new Project(Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`src/m${n}.ts`, module(n)])));
const options = { cwd: project.dir, env: project.env, clearEnv: true };
const peer = assetSource(AST_GREP_PROGRAM);
const lineCount = (output: Uint8Array) => new TextDecoder().decode(output).trimEnd().split("\n").length;
await using server = await openServer(HANZO, ["mcp", "--tools", "all"], project.dir, project.env);

const matchCounts = { "audit($A, $B)": FILES / 20, "console.log($A, $B)": FILES, "console.log($A)": FILES * 19 };
for (const [pattern, expected] of Object.entries(matchCounts)) {
  const times = await race(9, {
    peer: () => assert.equal(lineCount(runOrThrow(peer, ["run", "-p", pattern, "-l", "ts"], options)), expected),
    cli: () =>
      assert.equal(lineCount(runOrThrow(HANZO, ["editor", "find", pattern, "--limit", "999999"], options)), expected),
    mcp: () => server.call("editor_find", { pattern, limit: 999_999 }),
  }, 1);
  for (const form of ["cli", "mcp"] as const) {
    const what = `editor_find (${form}) / ast-grep, ${expected} matches in ${FILES} files`;
    report(
      what,
      times[form] / times.peer,
      "×",
      { atMost: 1.5 },
      `${times[form].toFixed(0)} ms against ${times.peer.toFixed(0)} ms`,
    );
  }
}

// The same server, asked directly and through hanzo, in a project of 500 files.
for (const name of globSync("src/*.ts", { cwd: project.dir })) {
  if (Number(name.match(/\d+/)) >= 500) Deno.removeSync(project.path(name));
}
project.write("deno.json", "{}");
const textDocument = { uri: pathToFileURL(project.path("src/m1.ts")).href };
const line = module(1).split("\n").length - 1;
await using direct = openLanguageServer();
await direct.send("initialize", {
  rootUri: pathToFileURL(project.dir).href,
  capabilities: { textDocument: { diagnostic: {} } },
  initializationOptions: { enable: true },
});
await direct.send("initialized", {}, false);
const opened = { ...textDocument, version: 1, languageId: "typescript", text: module(1) };
await direct.send("textDocument/didOpen", { textDocument: opened }, false);
const query = { action: "definition", path: "src/m1.ts" };
const expectFound = (reply: unknown) => assert.match(JSON.stringify(reply), /src\/m0\.ts/);
const warm = await race(100, {
  direct: async () =>
    expectFound(
      await direct.send("textDocument/definition", { textDocument, position: { line: line - 1, character: 0 } }),
    ),
  position: async () => expectFound(await server.call("lsp_query", { ...query, line, column: 1 })),
  name: async () => expectFound(await server.call("lsp_query", { ...query, line, symbol: "first" })),
}, 20);
for (const form of ["position", "name"] as const) {
  const detail = `${warm[form].toFixed(1)} ms against ${warm.direct.toFixed(1)} ms`;
  report(`a warm definition by ${form} over MCP adds`, warm[form] - warm.direct, " ms", { atMost: 10 }, detail);
}

/** The thinnest client, so that none of hanzo's own cost counts as the server's. */
function openLanguageServer() {
  const streams = { stdin: "piped", stdout: "piped", stderr: "null" } as const;
  const child = new Deno.Command(Deno.execPath(), { args: ["lsp"], ...options, ...streams }).spawn();
  const [writer, reader] = [child.stdin.getWriter(), child.stdout.getReader()];
  let lastId = 0;
  return {
    async send(method: string, params: object, answered = true) {
      const body = JSON.stringify({ jsonrpc: "2.0", id: answered ? ++lastId : undefined, method, params });
      await writer.write(new TextEncoder().encode(`Content-Length: ${body.length}\r\n\r\n${body}`));
      let received = "";
      while (answered && !new RegExp(`"id":${lastId}\\b`).test(received)) {
        const { value, done } = await reader.read();
        if (done) throw new Error(`deno lsp ended during ${method}.`);
        received += new TextDecoder().decode(value);
      }
      return received;
    },
    async [Symbol.asyncDispose]() {
      child.kill();
      await child.status;
    },
  };
}
