import type { Data } from "../base/result.ts";
import type { Ask, AskClient } from "./ask.ts";

/** How much a log message matters. */
export type LogLevel = "debug" | "info" | "warning" | "error";

/** Whoever made a call: a terminal, an MCP client or another tool. Each offers only what it can. */
export interface Caller {
  signal?: AbortSignal;
  log?(level: LogLevel, message: string): void;
  progress?(current: number, total?: number, message?: string): void;
  /** Takes output as it comes, whole and unchanged. A tool that streams through it returns empty text. */
  output?(stream: "stdout" | "stderr", bytes: Uint8Array): void;
  /** What to wait for, if anything, before passing more to `output` or `event`. Tools use `context.drain`. */
  drain?(): Promise<void> | undefined;
  /** The result's text goes to a terminal that shows colours. */
  colour?: boolean;
  /** Takes structured events, such as a DAG node's change of state. */
  event?(event: { type: string } & Data): void;
  /** Puts an approval or questions to a person. Tools use `context.ask`, which stops the deadline. */
  ask?: Ask;
  /** Sends the MCP client requests of its own kinds. Tools use `context.askClient`, which stops the deadline. */
  askClient?: AskClient;
  /** The command line's standard input. */
  stdin?(): AsyncIterable<Uint8Array>;
  /** The values of the tool's `cli.flags`. */
  flags?: Data;
  /** Told when the tool did not answer at once, which is when interrupting it starts to need care. */
  waiting?(): void;
  /** The process goes on after the answer, so what need not come first can follow it. */
  serving?: boolean;
}

/** Who chooses the calls. A model gets tighter defaults and bounded output. */
export type Driver = "person" | "model";

/** What an MCP client would cut from a reply or fail on, beside its size. */
export interface ReplyLimits {
  /** The most text in a failure. */
  errorBytes?: number;
  lines?: number;
  /** The only binary content that its model takes. */
  mediaTypes?: RegExp;
}
