import { ToolError } from "../../core/base/error.ts";
import { success } from "../../core/base/result.ts";
import { abortable } from "../../core/base/sleep.ts";
import { needsSandbox } from "../../core/config/settings.ts";
import { holds } from "../../core/os/deno_permissions.ts";
import type { Scope } from "../../core/policy/scope.ts";
import { serveOverStdio } from "../../core/mcp/stdio.ts";
import { selectTools } from "../../core/registry/selection.ts";
import type { Run } from "../command.ts";
import type { Terminal } from "../terminal.ts";
import type { HttpFlags } from "./mcp_http.ts";

export const serve: Run = async (values, session) => {
  const { tools, structured, ...web } = values as { tools?: string; structured?: boolean } & Partial<HttpFlags>;
  if (web.http === undefined && (web.allow_host || web.no_auth)) {
    throw new ToolError("invalid_input", "--allow-host and --no-auth need --http PORT.");
  }
  if (session.flags.json) throw new ToolError("invalid_input", "The server speaks MCP on stdout. Leave out --json.");
  const runtime = await session.runtime("model");
  const selection = await selectTools(runtime.tools, tools?.split(",").map((word) => word.trim()));
  session.narrowPermissions(
    { ...runtime.scope, tools: selection.callable },
    web.http === undefined ? [] : ["net", "write"],
  );
  const { terminal } = session;
  // The trial runs beside the first replies, and the first command would have needed it anyway.
  const checked = needsSandbox(runtime.scope.settings) && holds("run") && warnIfUnenforced(runtime.scope, terminal);
  const options = { selection, structured };
  if (web.http === undefined) {
    // Nothing needs cleaning up before the first call, and listening would delay the first reply.
    const onCall = () => terminal.listenForSignals();
    await abortable(serveOverStdio(runtime, { ...options, onCall }), terminal.signal);
  } else {
    terminal.listenForSignals();
    await (await import("./mcp_http.ts")).serveHttp(runtime, options, web as HttpFlags, terminal);
  }
  await checked;
  return success("");
};

async function warnIfUnenforced(scope: Scope, terminal: Terminal): Promise<void> {
  const { problem } = await (await import("../../core/sandbox/confine.ts")).sandboxStatus(scope);
  if (problem) terminal.log("warning", `Commands cannot run confined: ${problem}`);
}
