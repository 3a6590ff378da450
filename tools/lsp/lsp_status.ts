import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { candidatesFor, locate } from "./discovery.ts";
import { Pool } from "./pool.ts";
import { knownServers } from "./servers.ts";

/** The `lsp_status` tool: list the language servers that are running, installed or missing. */
export const LspStatusTool = defineTool({
  name: "lsp_status",
  description: "List the language servers that are running, installed or missing. " +
    "Use it when lsp or refactor finds none, or to stop them. Returns each one's state, or the command to install it.",
  effect: "read",
  title: "Language servers",
  keywords: "LSP, installed, restart, gopls, pyright, tsserver, rust-analyzer, clangd",
  stateful: true,
  input: z.strictObject({
    path: z.string().optional().describe("Only the servers that could serve this file, best first."),
    stop: z.boolean().optional().describe("First stop every running server. The next query starts its own again."),
  }),
  cli: { positionals: ["path"], examples: ["hanzo lsp status", "hanzo lsp status src/main.rs"] },
  access: ({ path }) => ({ read: path === undefined ? [] : [path] }),
  async call(context, { path, stop }) {
    const { files, settings, workspace } = context;
    const pool = Pool.of(context);
    if (stop) await pool.close();
    const candidates = path === undefined
      ? knownServers(settings).map((spec) => ({ spec, root: workspace }))
      : candidatesFor(context, files.resolve(path));
    const servers = await Promise.all(candidates.map(async (candidate) => {
      const { name, extensions, install } = candidate.spec;
      const running = pool.sessions.filter(({ spec }) => spec.name === name).map((session) => ({
        root: files.display(session.root),
        pid: session.connection.child.pid,
        busy_with: session.activity.busyWith,
        open_files: session.documents.paths.length,
      }));
      const program = (await locate(context, candidate))?.command[0];
      const status = running.length ? "running" : program ? "installed" : "missing";
      return { name, status, extensions, program, install, running };
    }));
    const lines = servers.map(({ name, status, program, install, running }) => {
      const sessions = running.map(({ root, pid, busy_with }) =>
        `in ${root} (pid ${pid}${busy_with ? `, ${busy_with}` : ""})`
      );
      return `${name}: ${status} ${sessions.join(", ") || (program ? `at ${program}` : `(${install})`)}`;
    });
    return { text: lines.join("\n") || `No language server is known for ${path}.`, data: { servers } };
  },
});
