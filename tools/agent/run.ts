import * as z from "zod";
import type { Access, Tool, ToolContext, ToolResult } from "../../core/kit/tool.ts";
import { withSchemaFile } from "../llm/schema_flag.ts";
import { BackendTool } from "./backend_tool.ts";
import { prompt, START_FLAGS, startAgent, startFields } from "./start.ts";

const input = z.strictObject({
  prompt: prompt.describe("The task, complete in itself: the agent sees nothing else."),
  input: z.string().max(4_000_000).optional().describe("Data for the task, such as an earlier step's result."),
  tools: z.array(z.string().min(1)).max(200).optional()
    .describe("The only tools or packages that it may use. By default files, shell and tool search."),
  worktree: z.boolean().optional()
    .describe("Work in a new git worktree, from the last commit. Returns its branch and diff."),
  ...startFields,
});

/** The `agent_run` tool. */
export class AgentTool extends BackendTool implements Tool<typeof input> {
  readonly name = "agent_run";
  readonly description =
    "Delegate a task to a child agent (subagent), which works with files, commands and other tools. " +
    "Use it for work that is long, separable or parallel. Returns the agent's final answer, or its id while it " +
    "still runs. It never has more rights than you.";
  readonly effect = "execute";
  readonly title = "Start agent";
  readonly keywords = "delegate, subagent, spawn, hand off, worker, helper, assistant, subtask, someone else, " +
    "another agent, offload, outsource, assign, farm out, investigate, independently";
  readonly timeout = null;
  readonly stateful = ["background", "timeout"];
  readonly input = input;
  readonly cli: Tool["cli"] = {
    positionals: ["prompt"],
    stdin: "prompt",
    aliases: { m: "model", b: "background" },
    flags: START_FLAGS,
    examples: [
      `hanzo agent run "make the failing test pass"`,
      `hanzo agent run "upgrade to React 19" --worktree --events`,
      `hanzo agent run "find unused exports" --read-only --tools fs --background`,
      `make test 2>&1 | hanzo agent run "explain this failure" --input -`,
    ],
    async prepare(typed, flags, terminal) {
      const given = await withSchemaFile(typed, flags, terminal);
      return given.input === "-" ? { ...given, input: await terminal.readText("-") } : given;
    },
  };

  /** Each of the child's own calls is judged when it is made. */
  access(): Access {
    return {};
  }

  async call(context: ToolContext, given: z.infer<typeof input>): Promise<ToolResult> {
    const link = await this.link(context);
    const task = {
      description: given.description ?? [...given.prompt.trim().replace(/\s+/g, " ")].slice(0, 80).join(""),
      prompt: given.input ? `${given.prompt}\n\n<input>\n${given.input}\n</input>` : given.prompt,
      tools: given.tools?.flatMap((it) => it.split(",")).map((it) => it.trim()),
      worktree: given.worktree || undefined,
    };
    return await startAgent(
      context,
      link,
      given,
      (request, by) => link.backend.startOrGet({ ...request, ...task }, by),
    );
  }
}
