import { serveOverStdio } from "../../core/mcp/stdio.ts";
import { selectTools } from "../../core/registry/selection.ts";
import { ToolError } from "../../core/tool/error.ts";
import { success } from "../../core/tool/result.ts";
import { abortable } from "../../core/call/sleep.ts";
import type { Run } from "../command.ts";

export const serve: Run = async (values, session) => {
  const { tools, structured } = values as { tools?: string; structured?: boolean };
  if (session.flags.json) throw new ToolError("invalid_input", "The server speaks MCP on stdout. Leave out --json.");
  const runtime = await session.runtime("model");
  const selection = await selectTools(runtime.tools, tools?.split(",").map((word) => word.trim()));
  session.terminal.listenForSignals();
  await abortable(serveOverStdio(runtime, { selection, structured }), session.terminal.signal);
  return success("");
};
