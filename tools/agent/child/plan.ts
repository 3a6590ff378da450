import { Deadline, type Runtime, selectTools, type ToolSet } from "../../../core/kit/runtime.ts";
import { type Caller, type Declaration, type Scope, ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { type Model, resolveModel, type SdkModel } from "../../llm/model.ts";
import type { Assignment, Grant } from "./assignment.ts";
import { systemPrompt } from "./instructions.ts";
import { LIMITS, lowest } from "./limits.ts";
import { grantOf, restrict } from "./policy.ts";
import type { Worktree } from "./worktree.ts";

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
  grant?: Grant;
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
  schema?: Record<string, unknown>;
  /** Where it works in place of the scope's workspace. It is not made until the agent runs. */
  worktree?: Worktree;
  warnings?: string[];
}

/**
 * Settles a child's policy, tools, model and limits, so that a bad request fails before anything starts.
 * `parent` is the call that asks, if it runs under this same config. If not, the config here caps the request.
 * `inherited` is the model of the agent that asks, so that work given to one provider stays with it.
 */
export async function planChild(
  runtime: Runtime,
  options: BackendOptions,
  request: Assignment,
  parent?: ToolContext,
  inherited?: Model,
): Promise<Plan> {
  const base = parent?.scope ?? runtime.scope;
  if (!base.hasWorkspace) throw new ToolError("invalid_config", "An agent needs a workspace. Pass --workspace DIR.");
  const { tools } = runtime;
  const { scope, listed } = await chooseTools(tools, restrict(base, request), request.tools);
  const set = scope.settings.agent ?? {};
  const limit = (asked?: number, configured?: number) => parent ? asked ?? configured : lowest(asked, configured);
  const host = parent ?? ownContext(runtime, runtime.signal);
  const { schema, resumes } = request;
  // A model object has a name, but cannot be found by it.
  const named = request.model ?? (typeof options.model === "object" ? undefined : resumes?.model);
  const model = inherited && (!named || named === inherited.name)
    ? inherited
    : await resolveModel(host, named ?? options.model ?? set.model);
  const warnings = [resumes?.warning ?? []].flat();
  const warn = (message: string): void => void warnings.push(message);
  const worktree = request.worktree
    ? await (await import("./worktree.ts")).Worktree.plan(runtime, scope, resumes?.work, warn)
    : undefined;
  const system = systemPrompt(scope, { own: options.systemPrompt, schema, worktree }, warn);
  return {
    scope,
    grant: grantOf(scope, tools),
    origin: runtime,
    offered: await tools.declarations(listed),
    model,
    system,
    prompt: request.prompt,
    maxSteps: limit(request.maxSteps, set.max_steps) ?? LIMITS.max_steps,
    maxTokens: limit(request.maxTokens, set.max_tokens) ?? LIMITS.max_tokens,
    deadline: limit(request.deadline, set.deadline),
    schema,
    worktree,
    warnings,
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
export function ownContext(runtime: Runtime, signal: AbortSignal, caller: Caller = {}): ToolContext {
  const tool = { name: "agent_run", package: "agent", description: "", effect: "execute", inputSchema: {} } as const;
  const deadline = new Deadline(tool.name, null);
  return new ToolContext({ runtime, tool, scope: runtime.scope, caller, signal, deadline, depth: 0 });
}
