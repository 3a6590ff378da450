import * as z from "zod";
import type { Tool, ToolContext, ToolResult } from "../../core/kit/tool.ts";
import { agentId, BackendTool, waitSeconds } from "./backend_tool.ts";
import { checkEventsFlag, EVENTS_FLAG } from "./events.ts";
import { follow } from "./follow.ts";

const input = z.strictObject({ agent_id: agentId, timeout: waitSeconds });

/** The `agent_wait` tool: wait for a child agent to end, and pass its questions to the user meanwhile. */
export class AgentWaitTool extends BackendTool implements Tool<typeof input> {
  readonly name = "agent_wait";
  readonly description = "Wait for a child agent to end, and pass its questions to the user meanwhile. " +
    "Returns its final answer or its error. If it is still running when the wait ends, call this again.";
  readonly effect = "read";
  readonly title = "Wait for agent";
  readonly keywords = "subagent, until finished, block, join";
  readonly timeout = null;
  readonly input = input;
  readonly cli = { positionals: ["agent_id"], flags: EVENTS_FLAG, examples: ["hanzo agent wait ID --timeout 600"] };

  async call(context: ToolContext, { agent_id, timeout }: z.infer<typeof input>): Promise<ToolResult> {
    checkEventsFlag(context);
    const link = await this.link(context);
    return await follow(context, link, await link.backend.get(agent_id, link.requester), { timeout });
  }
}
