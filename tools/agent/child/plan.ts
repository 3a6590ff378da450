import { Deadline, type Runtime, selectTools, type ToolSet } from "../../../core/kit/runtime.ts";
import { type Declaration, type Scope, ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { type Model, resolveModel, type SdkModel } from "../../llm/model.ts";
import type { AgentRequest } from "../backend.ts";
import { LIMITS, lowest } from "./limits.ts";
import { restrict } from "./policy.ts";

/** What every agent backend can be given. */
export interface BackendOptions {
  /** `PROVIDER/MODEL`, or a model object of the AI SDK. The runtime's config decides by default. */
  model?: string | SdkModel;
  /** Replaces hanzo's own instructions to the child. */
  systemPrompt?: string;
}

/** A request as this process will run it. */
export interface Plan {
  scope: Scope;
  /** Whose tools and config files the child's own runtime shares. */
  origin: Runtime;
  /** The tools that the model is shown. */
  offered: Declaration[];
  model: Model;
  system: string;
  prompt: string;
  maxSteps: number;
  maxTokens: number;
  deadline?: number;
}

const INSTRUCTIONS = "You are an agent with one task, and nobody watches as you work. Use the tools to do it. " +
  "Read AGENTS.md first if the workspace has one. Check your work, by running the tests where there are any. " +
  "If a call is refused, do not look for a way around the refusal. " +
  "End with a short report of what you did, what you checked and what is left undone: only that report is passed on.";

/**
 * Settles a child's policy, tools, model and limits, so that a bad request fails before anything starts.
 * `parent` is the call that asks, if it runs under this same config. If not, the config here caps the request.
 * `inherited` is the model of the agent that asks, so that work given to one provider stays with it.
 */
export async function planChild(
  runtime: Runtime,
  options: BackendOptions,
  request: AgentRequest,
  parent?: ToolContext,
  inherited?: Model,
): Promise<Plan> {
  const base = parent?.scope ?? runtime.scope;
  if (!base.hasWorkspace) throw new ToolError("invalid_config", "An agent needs a workspace. Pass --workspace DIR.");
  const { tools } = runtime;
  const { scope, listed } = await chooseTools(tools, restrict(base, request), request.tools);
  const set = scope.settings.agent ?? {};
  const limit = (asked?: number, configured?: number) => parent ? asked ?? configured : lowest(asked, configured);
  const instructions = [
    options.systemPrompt ?? INSTRUCTIONS,
    `The workspace is ${scope.workspace}.`,
    set.system_prompt,
  ];
  const host = parent ?? ownContext(runtime, runtime.signal);
  return {
    scope,
    origin: runtime,
    offered: await tools.declarations(listed),
    model: inherited && !request.model
      ? inherited
      : await resolveModel(host, request.model ?? options.model ?? set.model),
    system: instructions.filter(Boolean).join("\n\n"),
    prompt: request.prompt,
    maxSteps: limit(request.maxSteps, set.max_steps) ?? LIMITS.max_steps,
    maxTokens: limit(request.maxTokens, set.max_tokens) ?? LIMITS.max_tokens,
    deadline: limit(request.deadline, set.deadline),
  };
}

async function chooseTools(
  tools: ToolSet,
  scope: Scope,
  words?: string[],
): Promise<{ scope: Scope; listed: string[] }> {
  let selection = await selectTools(tools, words);
  // A runtime of a host's own tools, or a server with a few, may have none of the default list.
  if (!words && !tools.enabled(scope, selection.listed).length) selection = await selectTools(tools, ["all"]);
  const listed = tools.enabled(scope, selection.listed);
  for (const name of words ?? []) {
    const named = selection.listed.includes(name) && !tools.packages.some((it) => it.name === name);
    const reason = named && tools.whyDisabled(name, scope);
    if (reason) throw new ToolError("tool_disabled", `A child cannot be given ${name}, which is disabled ${reason}`);
  }
  const callable = selection.callable && new Set(tools.enabled(scope, [...selection.callable]));
  return { scope: { ...scope, tools: callable ?? scope.tools }, listed };
}

/** A context for work that belongs to no one call, such as a background agent's requests to its model. */
export function ownContext(runtime: Runtime, signal: AbortSignal): ToolContext {
  const tool = { name: "agent_run", package: "agent", description: "", effect: "execute", inputSchema: {} } as const;
  const deadline = new Deadline(tool.name, null);
  return new ToolContext({ runtime, tool, scope: runtime.scope, caller: {}, signal, deadline, depth: 0 });
}
