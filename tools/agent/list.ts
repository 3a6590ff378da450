import * as z from "zod";
import type { Tool, ToolContext, ToolResult } from "../../core/kit/tool.ts";
import { STATUSES } from "./backend.ts";
import { BackendTool } from "./backend_tool.ts";
import { headline } from "./report.ts";

const input = z.strictObject({
  status: z.enum(STATUSES).optional().describe("Only agents in this state."),
  limit: z.int().min(1).max(1000).default(50).describe("The most to list."),
});

/** The `agent_list` tool: list the child agents started here, newest first. */
export class AgentListTool extends BackendTool implements Tool<typeof input> {
  readonly name = "agent_list";
  readonly description = "List the child agents started here, newest first. " +
    "Returns each one's id, status, usage and description; agent_get has its result.";
  readonly effect = "read";
  readonly title = "List agents";
  readonly keywords = "subagents, all, running, which agents, what agents, agents running";
  readonly input = input;
  readonly cli = { examples: ["hanzo agent list --status running"] };

  async call(context: ToolContext, { status, limit }: z.infer<typeof input>): Promise<ToolResult> {
    const { backend, requester } = await this.link(context);
    const found = await backend.list(requester, { status, limit: limit + 1 });
    const agents = found.slice(0, limit).map(({ result: _result, value: _value, diff: _diff, ...rest }) => rest);
    const truncated = found.length > limit;
    const lines = agents.map((it) => headline(it) + (it.question ? " (waits for an answer)" : ""));
    if (truncated) lines.push("[There are more. Raise limit to see them.]");
    return { text: lines.join("\n") || "No agents.", data: { agents, truncated } };
  }
}
