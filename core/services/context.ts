import type { Deadline } from "../base/deadline.ts";
import type { Services } from "../base/service.ts";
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
  readonly call: { tool: { name: string }; deadline: Deadline };
  with(changes: { signal: AbortSignal }): ServiceContext;
}
