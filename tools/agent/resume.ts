import * as z from "zod";
import { type Access, type Tool, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { withSchemaFile } from "../llm/schema_flag.ts";
import { agentId, BackendTool } from "./backend_tool.ts";
import { prompt, START_FLAGS, startAgent, startFields } from "./start.ts";

const input = z.strictObject({
  agent_id: agentId,
  prompt: prompt.optional().describe("What to do next. By default it finishes its task."),
  ...startFields,
  model: startFields.model.describe("PROVIDER/MODEL. By default the earlier agent's."),
});

/** The `agent_resume` tool: start a new agent that goes on from the transcript of one that has ended. */
export class AgentResumeTool extends BackendTool implements Tool<typeof input> {
  readonly name = "agent_resume";
  readonly description = "Continue the work of an agent that has finished, failed or been cancelled. " +
    "A new agent gets its transcript, tools and worktree, and never more rights. Returns what agent_run does.";
  readonly effect = "execute";
  readonly timeout = null;
  readonly stateful = ["background", "timeout"];
  readonly title = "Resume agent";
  readonly keywords = "subagent, continue, retry, restart, follow up, pick up, conversation, more instructions";
  readonly input = input;
  readonly cli: Tool["cli"] = {
    positionals: ["agent_id", "prompt"],
    aliases: { m: "model", b: "background" },
    flags: START_FLAGS,
    examples: ["hanzo agent resume ID", `hanzo agent resume ID "now add a test for that"`],
    async prepare(typed, flags, terminal) {
      const given = await withSchemaFile(typed, flags, terminal);
      return given.prompt === "-" ? { ...given, prompt: await terminal.readText("-") } : given;
    },
  };

  /** Each of the child's own calls is judged when it is made. */
  access(): Access {
    return {};
  }

  async call(context: ToolContext, given: z.infer<typeof input>): Promise<ToolResult> {
    const link = await this.link(context);
    const resume = link.backend.resume?.bind(link.backend);
    if (!resume) {
      throw new ToolError("invalid_agent_request", "This host's agent backend cannot resume. Start a new agent.");
    }
    const { agent_id, prompt } = given;
    return await startAgent(context, link, given, (request, by) => resume(agent_id, { ...request, prompt }, by));
  }
}
