import type { Deadline } from "../base/deadline.ts";
import type { Service, Services } from "../base/service.ts";
import type { Scope } from "../policy/scope.ts";
import type { Files } from "./files.ts";
import type { Network } from "./network.ts";
import type { Processes } from "./processes.ts";

/** What one service may need of its call: the grant, the signal, and the other services. `ToolContext` is one. */
export interface ServiceContext {
  readonly scope: Scope;
  readonly signal: AbortSignal;
  readonly files: Files;
  readonly processes: Processes;
  readonly network: Network;
  readonly runtime: Services;
  readonly call: { tool: { name: string }; deadline: Deadline; checkpoint?: CallCheckpoint };
  with(changes: { signal: AbortSignal }): ServiceContext;
}

/** What a command changed: the id that `undo` takes, and a line that says so. */
export interface Recorded {
  id?: string;
  summary?: string;
}

/** The checkpoint that a call runs under. A call inside another has only the `parts` of the outer one's. */
export interface CallCheckpoint {
  /** The ids of the changes that file tools make under it. */
  parts?: Set<number>;
  /** Says that the work goes on after the reply. Call what it gives, once, when the work has ended. */
  outlive?(): (() => Promise<Recorded>) | undefined;
  /** Says that another process does the work, under a checkpoint of its own. */
  abandon?(): void;
}

/** The runtime service that follows a workspace while commands run in it. */
export interface ChangeWatcher extends Service {
  noticeChange(): void;
  /** Resolves once the commands that have ended are in the journal. */
  readonly recorded: Promise<unknown>;
}

export function checkpointsKey({ workspace }: Scope): string {
  return `checkpoints:${workspace}`;
}
