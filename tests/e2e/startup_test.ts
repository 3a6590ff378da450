// Loads the bundle's own files under watch, since one stray import would slow every start.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { basename } from "node:path";
import { Project, ROOT } from "../support/project.ts";

/** Makes each chunk report itself, and Node's costly globals report being touched. */
function instrument(project) {
  for (const file of globSync(`${ROOT}/.build/stage/app/*`)) {
    const code = Deno.readTextFileSync(file);
    const builtins = [...code.matchAll(/(?:from|import) ?"(node:[\w/]+)"/g)].map((match) => match[1]);
    const report = `;globalThis.loaded(${JSON.stringify({ file: basename(file), bytes: code.length, builtins })});`;
    project.write(`../app/${basename(file)}`, file.endsWith(".js") ? `${code}\n${report}` : code);
  }
  project.write(
    "../app/watch.js",
    `globalThis.loaded = (it) => Deno.stderr.writeSync(new TextEncoder().encode("LOADED " + JSON.stringify(it) + "\\n"));
     for (const name of ["process", "Buffer"]) {
       Object.defineProperty(globalThis, name, { get: () => void loaded({ bytes: 0, builtins: [name] }) });
     }
     import("./main.js");`,
  );
}

const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t", version: "1" } };
const LIST = [{ id: 1, method: "initialize", params: hello }, { id: 2, method: "tools/list" }]
  .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");

const PATHS = [
  { args: ["--help"], expected: /COMMANDS/, kilobytes: 160 },
  { args: ["fs", "read", "a.txt"], expected: /^hello/, kilobytes: 240 },
  { args: ["run"], expected: /^\[default\] built/, kilobytes: 330 },
  { args: ["mcp"], stdin: LIST, expected: /"tool_search"/, kilobytes: 620 },
];

Deno.test("the start-up paths load no Node module and no heavy library", async () => {
  using project = new Project({ "a.txt": "hello\n" });
  project.write("hanzo.yaml", "tasks: { default: { run: echo built, inputs: [a.txt] } }");
  await project.run(["run"]);
  instrument(project);
  for (const { args, stdin, expected, kilobytes } of PATHS) {
    const command = ["run", "-A", "--no-config", `${project.root}/app/watch.js`, ...args];
    const { stdout, stderr } = await project.run(command, { stdin }, Deno.execPath());
    assert.match(stdout, expected, stderr);
    const loaded = [...stderr.matchAll(/^LOADED (.*)$/gm)].map((match) => JSON.parse(match[1]));
    assert.deepEqual(loaded.filter(({ builtins }) => builtins.length), [], args.join(" "));
    const total = loaded.reduce((sum, { bytes }) => sum + bytes, 0) / 1000;
    assert.ok(total > 20 && total < kilobytes, `hanzo ${args.join(" ")} loads ${total} KB`);
  }
});
