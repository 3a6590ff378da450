import * as z from "zod";
import type { ToolContext } from "../../core/kit/tool.ts";
import type { AgentBackend } from "./backend.ts";
import { type Link, linkFor } from "./requester.ts";

export const agentId = z.string().min(1).max(512).describe("The id that agent_run gave.");

export const waitSeconds = z.number().min(0).optional()
  .describe("Seconds to wait. After that the agent goes on in the background, and its status is returned.");

/** An agent tool. Given no backend, it uses the one that the config names. */
export abstract class BackendTool {
  readonly #backend?: AgentBackend;
  readonly #runId?: string;

  /** `runId` names the parent run, for a host whose runs outlive a `Runtime`. */
  constructor(backend?: AgentBackend, options: { runId?: string } = {}) {
    this.#backend = backend;
    this.#runId = options.runId;
  }

  protected link(context: ToolContext): Promise<Link> {
    return linkFor(context, this.#backend, this.#runId);
  }
}
