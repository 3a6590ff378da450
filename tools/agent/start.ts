// What agent_run and agent_resume share: their options, the request that these make, and the wait for its agent.
import * as z from "zod";
import { childScope } from "../../core/kit/runtime.ts";
import { type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { SCHEMA_FLAG } from "../llm/schema_flag.ts";
import { type AgentSnapshot, isTerminal, type ResumeRequest } from "./backend.ts";
import { waitSeconds } from "./backend_tool.ts";
import { LIMITS, lowest } from "./child/limits.ts";
import { portablePolicy } from "./child/policy.ts";
import { checkEventsFlag, EVENTS_FLAG } from "./events.ts";
import { follow } from "./follow.ts";
import { describe } from "./report.ts";
import type { Link } from "./requester.ts";

export const prompt = z.string().max(100_000).regex(/\S/, "must not be blank");

export const startFields = {
  description: z.string().min(1).max(200).optional().describe("A few words that name the task in listings."),
  background: z.boolean().optional().describe("Return the agent's id at once."),
  timeout: waitSeconds,
  deadline: z.number().positive().optional().describe("Seconds of running after which the agent is stopped."),
  model: z.string().min(1).optional().describe("PROVIDER/MODEL. By default the calling agent's, or else the user's."),
  read_only: z.boolean().optional().describe("Let it change no file."),
  schema: z.record(z.string(), z.unknown()).optional().describe("A JSON Schema that its final answer must fit."),
  max_steps: z.int().min(1).optional().describe("The most turns that its model may take."),
  max_tokens: z.int().min(1).optional().describe("The most tokens that it and its children may use."),
  idempotency_key: z.string().min(1).max(512).optional()
    .describe("Repeating a call with the same key gives the same agent, and starts no second one."),
};
type Options = z.infer<z.ZodObject<typeof startFields>> & { worktree?: boolean };

export const START_FLAGS = { ...SCHEMA_FLAG, ...EVENTS_FLAG };

/** Has `start` start the agent, and waits for it as the options say. */
export async function startAgent(
  context: ToolContext,
  link: Link,
  given: Options,
  start: (request: ResumeRequest, requester: Link["requester"]) => Promise<AgentSnapshot>,
): Promise<ToolResult> {
  checkEventsFlag(context, given.background);
  for (const feature of ["schema", "worktree"] as const) {
    if (!given[feature] || link.backend.features?.includes(feature)) continue;
    throw new ToolError("invalid_agent_request", `This host's agent backend does not offer ${feature}. Leave it out.`);
  }
  if (given.schema) (await import("../llm/json_answer.ts")).answerChecker(given.schema);
  const started = await start(requestFor(context, given), { ...link.requester, callId: given.idempotency_key });
  if (given.background && !isTerminal(started)) return { text: describe(started), data: started };
  return await follow(context, link, started, { timeout: given.timeout, owns: true });
}

function requestFor(context: ToolContext, given: Options): ResumeRequest {
  const { scope, settings: { agent: set } } = context;
  // A person's flag replaces a configured limit. A model can only lower one.
  const limit = (asked?: number, configured?: number, standard?: number): number | undefined =>
    scope.driver === "person" ? asked ?? configured : lowest(asked, configured ?? standard);
  return {
    description: given.description,
    background: given.background,
    model: given.model,
    schema: given.schema,
    maxSteps: limit(given.max_steps, set?.max_steps, LIMITS.max_steps),
    maxTokens: limit(given.max_tokens, set?.max_tokens, LIMITS.max_tokens),
    deadline: lowest(limit(given.deadline, set?.deadline), context.call.deadline.seconds ?? undefined),
    policy: portablePolicy(childScope(scope, { sandbox: given.read_only ? "read-only" : undefined })),
    callable: scope.tools && [...scope.tools],
  };
}
