import * as z from "zod";
import { AskForApproval, SandboxPolicy } from "./policies.ts";

/** How hard a model thinks before it answers. */
export const ReasoningEffort = z.enum(["minimal", "low", "medium", "high", "xhigh"]);
export type ReasoningEffort = z.output<typeof ReasoningEffort>;

/** How much of its reasoning a model reports. */
export const ReasoningSummary = z.enum(["auto", "concise", "detailed", "none"]);
export type ReasoningSummary = z.output<typeof ReasoningSummary>;

/** How long a model's answers are. */
export const Verbosity = z.enum(["low", "medium", "high"]);
export type Verbosity = z.output<typeof Verbosity>;

/** How an agent runs. `AgentConfig.parse({})` gives the defaults. */
export const AgentConfig = z.object({
  approval_policy: AskForApproval.default("on-request"),
  sandbox_policy: SandboxPolicy.default({ mode: "read-only" }),
  timeout_ms: z.int().positive().default(30_000),
  model: z.string().optional(),
  reasoning_effort: ReasoningEffort.default("medium"),
  reasoning_summary: ReasoningSummary.default("auto"),
  verbosity: Verbosity.default("medium"),
});
export type AgentConfig = z.output<typeof AgentConfig>;
