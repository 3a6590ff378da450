import type { Caller, LogLevel } from "../protocol/caller.ts";

/** What hanzo needs of one MCP request, in either major version of the SDK. */
export interface ClientRequest {
  signal: AbortSignal;
  _meta?: { progressToken?: string | number };
  notify(notification: { method: string; params: Record<string, unknown> }): Promise<void>;
  log(level: LogLevel, message: string): Promise<void>;
  /** Sends the client a request, as was possible until protocol 2026-07-28. */
  send?(request: { method: "elicitation/create"; params: Record<string, unknown> }, options: object): Promise<unknown>;
  /** From 2026-07-28 each request brings the client's capabilities, and a repeated one brings answers. */
  envelope?: Record<string, unknown>;
  inputResponses?: Record<string, unknown>;
  requestState?(): unknown;
}

/** Carries a call's messages and progress to the MCP client that made it. */
export function clientCaller(request: ClientRequest): Caller {
  const progressToken = request._meta?.progressToken;
  // A client that has gone, or that takes no logs, is no reason to fail the work.
  const send = (sending: Promise<void>): void => void Promise.allSettled([sending]);
  let last = -Infinity;
  return {
    signal: request.signal,
    serving: true,
    log: (level, message) => send(request.log(level, message)),
    progress(progress, total, message) {
      // The protocol requires progress to rise.
      if (progressToken === undefined || progress <= last) return;
      last = progress;
      send(request.notify({ method: "notifications/progress", params: { progressToken, progress, total, message } }));
    },
  };
}
