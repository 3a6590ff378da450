import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { agent } from "./package.ts";
import "../core.ts";

export { AgentCancelTool } from "./cancel.ts";
export { AgentGetTool } from "./get.ts";
export { AgentListTool } from "./list.ts";
export { AgentResumeTool } from "./resume.ts";
export { AgentTool } from "./run.ts";
export { AgentWaitTool } from "./wait.ts";
export type {
  AgentBackend,
  AgentRequest,
  AgentSnapshot,
  AgentStatus,
  Requester,
  ResumeRequest,
  TranscriptEntry,
} from "./backend.ts";
export { InMemoryAgentBackend } from "./backends/memory.ts";
export { PostgresAgentBackend, type QueueOptions } from "./backends/postgres.ts";
export { SqliteAgentBackend } from "./backends/sqlite.ts";
export type { BackendOptions } from "./child/plan.ts";
export { resumeAgent } from "./report.ts";
export { requesterOf } from "./requester.ts";
export { agent };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(agent);
