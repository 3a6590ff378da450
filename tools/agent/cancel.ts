import * as z from "zod";
import type { Access, Tool, ToolContext, ToolResult } from "../../core/kit/tool.ts";
import { isTerminal } from "./backend.ts";
import { agentId, BackendTool } from "./backend_tool.ts";
import { describe } from "./report.ts";

const input = z.strictObject({ agent_id: agentId });

/** The `agent_cancel` tool: stop a child agent, with its commands and its own children. */
export class AgentCancelTool extends BackendTool implements Tool<typeof input> {
  readonly name = "agent_cancel";
  readonly description = "Stop a child agent, with its commands and its own children. " +
    "What it has already changed stays changed. Returns its last status; one that has ended is left as it is.";
  readonly effect = "write";
  readonly title = "Cancel agent";
  readonly keywords = "subagent, stop, kill, abort, terminate";
  readonly input = input;
  readonly cli = { positionals: ["agent_id"], examples: ["hanzo agent cancel ID"] };

  /** It touches only hanzo's own state. */
  access(): Access {
    return {};
  }

  async call(context: ToolContext, { agent_id }: z.infer<typeof input>): Promise<ToolResult> {
    const { backend, requester } = await this.link(context);
    const snapshot = await backend.cancel(agent_id, requester);
    return { text: describe(snapshot), data: snapshot, exitCode: isTerminal(snapshot) ? 0 : 124 };
  }
}
