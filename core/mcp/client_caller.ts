import type { ClientMessage } from "../protocol/ask.ts";
import type { Caller, LogLevel } from "../protocol/caller.ts";

/** What hanzo needs of one MCP request, in either major version of the SDK. */
export interface ClientRequest {
  signal: AbortSignal;
  _meta?: { progressToken?: string | number };
  notify(notification: { method: string; params: Record<string, unknown> }): Promise<void>;
  log(level: LogLevel, message: string): Promise<void>;
  /** Sends the client a request, as was possible until protocol 2026-07-28. */
  send?(request: ClientMessage, options: object): Promise<unknown>;
  /** From 2026-07-28 each request brings the client's capabilities, and a repeated one brings answers. */
  envelope?: Record<string, unknown>;
  inputResponses?: Record<string, unknown>;
  requestState?(): unknown;
}

/** Well within the minute after which a client gives up on a silent call. */
const HEARTBEAT_MS = 5000;
/** The protocol requires progress to rise, so a heartbeat adds too little to pass a tool's next step. */
const HEARTBEAT_STEP = 0.001;

/** Carries a call's messages and progress to the MCP client that made it, and keeps progress coming until disposed. */
export function clientCaller(request: ClientRequest): Caller & Disposable {
  const progressToken = request._meta?.progressToken;
  // A client that has gone, or that takes no logs, is no reason to fail the work.
  const send = (sending: Promise<void>): void => void Promise.allSettled([sending]);
  let last: { progress: number; total?: number; message?: string } | undefined;
  const progress: Caller["progress"] = (progress, total, message) => {
    if (progressToken === undefined || (last && progress <= last.progress)) return;
    last = { progress, total, message };
    send(request.notify({ method: "notifications/progress", params: { progressToken, ...last } }));
  };
  const beat = (): void => {
    const next = last ? last.progress + HEARTBEAT_STEP : 0;
    progress(next, next <= (last?.total ?? 0) ? last?.total : undefined, last?.message ?? "Still working");
  };
  const heartbeat = progressToken === undefined ? undefined : setInterval(beat, HEARTBEAT_MS);
  return {
    signal: request.signal,
    serving: true,
    log: (level, message) => send(request.log(level, message)),
    progress,
    [Symbol.dispose]: () => clearInterval(heartbeat),
  };
}
