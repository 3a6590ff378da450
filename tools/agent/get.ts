import * as z from "zod";
import type { Tool, ToolContext, ToolResult } from "../../core/kit/tool.ts";
import { agentId, BackendTool } from "./backend_tool.ts";
import { describe, describeEntry } from "./report.ts";

const input = z.strictObject({
  agent_id: agentId,
  transcript: z.boolean().optional().describe("Also return its prompt, every tool call and every result."),
  cursor: z.int().min(0).optional().describe("Return only the transcript after the cursor of an earlier reply."),
});

/** The `agent_get` tool: see where a child agent stands, without waiting. */
export class AgentGetTool extends BackendTool implements Tool<typeof input> {
  readonly name = "agent_get";
  readonly description = "See where a child agent stands, without waiting. " +
    "Returns its status and usage, its result or error once it has ended, and on request its transcript.";
  readonly effect = "read";
  readonly title = "Check agent";
  readonly keywords = "subagent, status, progress, result, transcript, how is, doing, done yet, check on, output";
  readonly input = input;
  readonly cli = { positionals: ["agent_id"], examples: ["hanzo agent get ID --transcript"] };

  async call(context: ToolContext, given: z.infer<typeof input>): Promise<ToolResult> {
    const { backend, requester } = await this.link(context);
    const snapshot = await backend.get(given.agent_id, requester);
    if (!given.transcript && given.cursor === undefined) return { text: describe(snapshot), data: snapshot };
    const transcript = await backend.transcript(snapshot.agent_id, requester, given.cursor);
    const cursor = (given.cursor ?? 0) + transcript.length;
    return {
      text: [describe(snapshot), ...transcript.map(describeEntry), `[cursor: ${cursor}]`].join("\n\n"),
      data: { ...snapshot, transcript, cursor },
    };
  }
}
