import type { Runtime } from "../../core/kit/runtime.ts";
import { userEnvironment } from "../../core/kit/system.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import type { AgentBackend, Requester } from "./backend.ts";
import type { Execution } from "./child/execution.ts";

export interface Link {
  backend: AgentBackend;
  requester: Requester;
}

/** Each running agent has a runtime of its own, which is how its calls are known to be its own. */
export const EXECUTIONS: WeakMap<Runtime, Execution> = new WeakMap();
const RUN_IDS = new WeakMap<Runtime, string>();
/** By queue, since the keeper serves commands with different environments. */
const CONFIGURED = new WeakMap<Runtime, Map<string | undefined, Promise<AgentBackend>>>();

/** The run that a runtime's calls belong to, when the agent tools were given a backend and no `runId`. */
export function requesterOf(runtime: Runtime): Requester {
  const record = EXECUTIONS.get(runtime)?.record;
  if (record) return { runId: record.agent_id, ancestors: record.owners };
  if (!RUN_IDS.has(runtime)) RUN_IDS.set(runtime, `run:${crypto.randomUUID()}`);
  return { runId: RUN_IDS.get(runtime)! };
}

/** The backend that a call uses, and who it is to that backend. */
export async function linkFor(context: ToolContext, given?: AgentBackend, runId?: string): Promise<Link> {
  const { runtime, scope } = context;
  const execution = EXECUTIONS.get(runtime);
  const backend = given ?? execution?.backend;
  if (backend) return { backend, requester: { ...runId && !execution ? { runId } : requesterOf(runtime), context } };
  // A workspace is one run, so that its agents outlive any command. A person there also sees those of MCP clients.
  const person = `workspace:${scope.workspace}`;
  const run = scope.driver === "person" ? { runId: person } : { runId: "mcp", ancestors: [person] };
  return { backend: await configuredBackend(runtime), requester: { ...run, context } };
}

/** The database whose queue takes agents, if the user has named one. */
export function queueUrl({ scope }: Runtime): string | undefined {
  return userEnvironment().HANZO_AGENT_QUEUE_URL || scope.settings.agent?.queue_url;
}

function configuredBackend(runtime: Runtime): Promise<AgentBackend> {
  const url = queueUrl(runtime);
  const backends = CONFIGURED.get(runtime) ?? new Map();
  if (!backends.has(url)) CONFIGURED.set(runtime, backends.set(url, openBackend(runtime, url)));
  return backends.get(url);
}

async function openBackend(runtime: Runtime, url?: string): Promise<AgentBackend> {
  if (url) return new (await import("./backends/postgres.ts")).PostgresAgentBackend(runtime, { url });
  return new (await import("./backends/sqlite.ts")).SqliteAgentBackend(runtime);
}
