import type { Commits, Deadline } from "../base/deadline.ts";
import { abortedByUser } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import type { Services } from "../base/service.ts";
import { abortable } from "../base/sleep.ts";
import type { Layer } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import type { Children } from "../os/child.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import type { AnswerTo, Ask, AskRequest, ClientMessage } from "../protocol/ask.ts";
import type { Caller, LogLevel } from "../protocol/caller.ts";
import type { CallCheckpoint } from "../services/context.ts";
import { Files } from "../services/files.ts";
import { Network } from "../services/network.ts";
import { Processes } from "../services/processes.ts";
import type { Declaration } from "./declaration.ts";
import type { ResolvedTool, ToolSet } from "./tool_set.ts";

/** The call inside which another is made. */
export interface Parent {
  scope: Scope;
  depth: number;
  commits?: Commits;
  checkpoint?: CallCheckpoint;
  /** What to run in place of a tool of the set, for a request that is no tool's, such as reading a resource. */
  resolved?: ResolvedTool;
}

/** A workspace, a policy and a set of tools, with everything that their calls leave running. */
export interface ToolRuntime extends Services {
  readonly scope: Scope;
  readonly tools: ToolSet;
  /** Where the config came from, earliest first. */
  readonly layers: readonly Layer[];
  readonly children: Children;
  /** Aborts when the runtime closes. */
  readonly signal: AbortSignal;
  /** Whether a call or a service is at work. */
  readonly busy: boolean;
  /** Makes one call. It never throws. */
  invoke(name: string, input: unknown, caller?: Caller, parent?: Parent): Promise<Outcome>;
  /** Cancels every call, then ends every service and child process. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

export interface CallState {
  runtime: ToolRuntime;
  tool: Declaration;
  /** What this call was granted. */
  scope: Scope;
  caller: Caller;
  signal: AbortSignal;
  deadline: Deadline;
  /** How many calls enclose this one. */
  depth: number;
  checkpoint?: CallCheckpoint;
}

/** A tool's only way to files, processes, the network, other tools and whoever called it. */
export class ToolContext {
  readonly files: Files<ToolContext>;
  readonly processes: Processes;
  readonly network: Network;
  #values = new Map<string, unknown>();

  constructor(readonly call: Readonly<CallState>) {
    this.files = new Files(call.scope, call.signal, this);
    const asker = (): Ask | undefined => call.caller.ask && ((request, withdrawn) => this.ask(request, withdrawn));
    const visitor = { runtime: call.runtime, tool: call.tool.name, asker };
    this.processes = new Processes(call.scope, call.signal, call.runtime.children, visitor);
    this.network = new Network(call.scope, call.signal, visitor);
  }

  /** Aborts on the deadline and on cancellation. Its reason is a `ToolError`. */
  get signal(): AbortSignal {
    return this.call.signal;
  }

  get scope(): Scope {
    return this.call.scope;
  }

  get settings(): Settings {
    return this.call.scope.settings;
  }

  get workspace(): string {
    return this.call.scope.workspace;
  }

  get caller(): Caller {
    return this.call.caller;
  }

  get runtime(): ToolRuntime {
    return this.call.runtime;
  }

  /** hanzo's own folder, for what a tool keeps between runs. */
  get state(): StateFolder {
    return new StateFolder(this.call.scope.home);
  }

  /** Where a tool says that it has made a lasting change, so that a late stop is not reported as a failure. */
  get commits(): Commits {
    return this.call.deadline.commits;
  }

  /** The same call under another signal or caller, such as for work that goes on in the background. */
  with(changes: Partial<Pick<CallState, "signal" | "caller">>): ToolContext {
    const context = new ToolContext({ ...this.call, ...changes });
    context.#values = this.#values;
    return context;
  }

  /** Calls another tool. It is cancelled with this call, and has this call's scope unless given a narrower one. */
  invoke(name: string, input: unknown, caller: Caller = {}, scope: Scope = this.scope): Promise<Outcome> {
    const { output: _output, stdin: _stdin, flags: _flags, colour: _colour, ...inherited } = this.caller;
    const signal = caller.signal ? AbortSignal.any([this.signal, caller.signal]) : this.signal;
    const parts = this.call.checkpoint?.parts;
    const parent = { scope, depth: this.call.depth + 1, commits: this.commits, checkpoint: parts && { parts } };
    const ask: Ask | undefined = inherited.ask && ((request, withdrawn) => this.ask(request, withdrawn));
    return this.runtime.invoke(name, input, { ...inherited, ask, ...caller, signal }, parent);
  }

  /** Asks a person, with the deadline stopped. It gives `undefined` if nobody can be asked. `abort` ends this call too. */
  async ask<R extends AskRequest>(request: R, signal: AbortSignal = this.signal): Promise<AnswerTo<R> | undefined> {
    const { caller: { ask }, deadline } = this.call;
    const answer = ask && await deadline.paused(() => ask(request, signal));
    if (answer && "decision" in answer && answer.decision === "abort") deadline.abort(abortedByUser());
    return answer as AnswerTo<R> | undefined;
  }

  /** Asks the MCP client for sampling, its roots or a form. It gives `undefined` if there is none that offers them. */
  async askClient(requests: Record<string, ClientMessage>): Promise<Record<string, unknown> | undefined> {
    const { caller: { askClient }, deadline } = this.call;
    return askClient && await deadline.paused(() => askClient(requests, this.signal));
  }

  /** A tool that streams waits for this after each chunk, so that a slow reader holds it back and memory stays small. */
  drain(): Promise<void> | undefined {
    const behind = this.caller.drain?.();
    return behind && abortable(behind, this.signal);
  }

  debug(message: string): void {
    this.#log("debug", message);
  }

  info(message: string): void {
    this.#log("info", message);
  }

  warning(message: string): void {
    this.#log("warning", message);
  }

  error(message: string): void {
    this.#log("error", message);
  }

  progress(current: number, total?: number, message?: string): void {
    this.caller.progress?.(current, total, message);
  }

  /** A value that lasts for this call. */
  get(key: string): unknown {
    return this.#values.get(key);
  }

  set(key: string, value: unknown): void {
    this.#values.set(key, value);
  }

  #log(level: LogLevel, message: string): void {
    this.caller.log?.(level, message);
  }
}
