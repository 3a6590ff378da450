import * as z from "zod";
import { childScope } from "../../core/kit/runtime.ts";
import { type Access, type Tool, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { type AgentRequest, isTerminal } from "./backend.ts";
import { BackendTool, waitSeconds } from "./backend_tool.ts";
import { LIMITS, lowest } from "./child/limits.ts";
import { portablePolicy } from "./child/policy.ts";
import { follow } from "./follow.ts";
import { describe } from "./report.ts";

const input = z.strictObject({
  prompt: z.string().max(100_000).regex(/\S/, "must not be blank")
    .describe("The task, complete in itself: the agent sees nothing else."),
  description: z.string().min(1).max(200).optional().describe("A few words that name the task in listings."),
  input: z.string().max(4_000_000).optional().describe("Data for the task, such as an earlier step's result."),
  background: z.boolean().optional().describe("Return the agent's id at once."),
  timeout: waitSeconds,
  deadline: z.number().positive().optional().describe("Seconds of running after which the agent is stopped."),
  model: z.string().min(1).optional().describe("PROVIDER/MODEL. By default the calling agent's, or else the user's."),
  tools: z.array(z.string().min(1)).max(200).optional()
    .describe("The only tools or packages that it may use. By default files, shell and tool search."),
  read_only: z.boolean().optional().describe("Let it change no file."),
  max_steps: z.int().min(1).optional().describe("The most turns that its model may take."),
  max_tokens: z.int().min(1).optional().describe("The most tokens that it and its children may use."),
  idempotency_key: z.string().min(1).max(512).optional()
    .describe("Repeating a call with the same key gives the same agent, and starts no second one."),
});
type Input = z.infer<typeof input>;

/** The `agent_run` tool. */
export class AgentTool extends BackendTool implements Tool<typeof input> {
  readonly name = "agent_run";
  readonly description =
    "Delegate a task to a child agent (subagent), which works with files, commands and other tools. " +
    "Use it for work that is long, separable or parallel. Returns the agent's final answer, or its id while it " +
    "still runs. It never has more rights than you.";
  readonly effect = "execute";
  readonly title = "Start agent";
  readonly keywords = "delegate, subagent, spawn, hand off, worker, helper, assistant, subtask";
  readonly timeout = null;
  readonly stateful = ["background", "timeout"];
  readonly input = input;
  readonly cli: Tool["cli"] = {
    positionals: ["prompt"],
    stdin: "prompt",
    aliases: { m: "model", b: "background" },
    examples: [
      `hanzo agent run "make the failing test pass"`,
      `hanzo agent run "find unused exports" --read-only --tools fs --background`,
      `make test 2>&1 | hanzo agent run "explain this failure" --input -`,
    ],
    prepare: async (typed, _flags, terminal) =>
      typed.input === "-" ? { ...typed, input: await terminal.readText("-") } : typed,
  };

  /** Each of the child's own calls is judged when it is made. */
  access(): Access {
    return {};
  }

  async call(context: ToolContext, given: Input): Promise<ToolResult> {
    const link = await this.link(context);
    const { backend, requester } = link;
    const started = await backend.startOrGet(requestFor(context, given), {
      ...requester,
      callId: given.idempotency_key,
    });
    if (given.background && !isTerminal(started)) return { text: describe(started), data: started };
    try {
      return await follow(context, link, started, given.timeout);
    } catch (error) {
      if (!context.signal.aborted) throw error;
      const data = { ...await backend.cancel(started.agent_id, requester) };
      throw new ToolError("cancelled", "The agent was cancelled.", { data });
    }
  }
}

function requestFor(context: ToolContext, given: Input): AgentRequest {
  const { scope, settings: { agent: set } } = context;
  // A person's flag replaces a configured limit. A model can only lower one.
  const limit = (asked?: number, configured?: number, standard?: number): number | undefined =>
    scope.driver === "person" ? asked ?? configured : lowest(asked, configured ?? standard);
  return {
    description: given.description ?? [...given.prompt.trim().replace(/\s+/g, " ")].slice(0, 80).join(""),
    prompt: given.input ? `${given.prompt}\n\n<input>\n${given.input}\n</input>` : given.prompt,
    background: given.background,
    model: given.model,
    tools: given.tools?.flatMap((it) => it.split(",")).map((it) => it.trim()),
    maxSteps: limit(given.max_steps, set?.max_steps, LIMITS.max_steps),
    maxTokens: limit(given.max_tokens, set?.max_tokens, LIMITS.max_tokens),
    deadline: lowest(limit(given.deadline, set?.deadline), context.call.deadline.seconds ?? undefined),
    policy: portablePolicy(childScope(scope, { sandbox: given.read_only ? "read-only" : undefined })),
    callable: scope.tools && [...scope.tools],
  };
}
