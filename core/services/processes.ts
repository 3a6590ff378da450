import { ToolError } from "../base/error.ts";
import type { ToolResult } from "../base/result.ts";
import { block, nextTurn, settlesWithin } from "../base/sleep.ts";
import { listsHosts } from "../config/settings.ts";
import { Child, type Children, type Launch, spawn } from "../os/child.ts";
import { commandEnvironment, type Environment, minimalEnvironment, userEnvironment } from "../os/environment.ts";
import { findProgram } from "../os/programs.ts";
import { joinBytes, slicesOf } from "../os/stdio.ts";
import { isConfined, type Scope } from "../policy/scope.ts";
import type { SandboxStatus } from "../sandbox/confine.ts";
import type { Visitor } from "../sandbox/gateway.ts";
import type { SandboxOptions } from "../sandbox/plan.ts";

export interface StartOptions extends SandboxOptions, Partial<Pick<Launch, "args" | "stdin" | "stdout" | "stderr">> {
  /** A path, or a name to look up in PATH. */
  program: string;
  /** A real path. The workspace by default. */
  cwd?: string;
  /** Laid over the environment that the policy gives. */
  env?: Environment;
  /** `env` is the whole environment. */
  exactEnv?: boolean;
  /** What the program ends with: this call (the default), the runtime, or nothing. */
  lifetime?: "call" | "runtime" | "detached";
  /** It is part of hanzo and runs nothing that a caller chose, so it needs no sandbox. */
  trusted?: boolean;
  /** How to get the program, for the error when it is missing. */
  install?: string;
}

export interface RunOptions extends Omit<StartOptions, "stdin" | "stdout" | "stderr" | "lifetime"> {
  input?: Uint8Array | string | readonly Uint8Array[];
  /** More output than this on either stream is an error. */
  maxBytes?: number;
  /** It prints in thousands of tiny writes, which are cheaper to read once some have gathered. */
  trickles?: boolean;
  /** It may hold off a stop in order to commit. How it ended is then returned, stopped or not. */
  commits?: boolean;
  /** Its output is text for a person or a model, so the guard masks it and adds the sandbox's notes. */
  masks?: boolean;
}

export interface Finished {
  exitCode: number;
  stdout: Uint8Array;
  stderr: string;
}

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
/** How long to wait for output once a program has exited, since something that it started may hold the pipe. */
const DRAIN_MS = 500;
const TRICKLE_BYTES = 1024;
/** A short output is not worth any wait. */
const READS_BEFORE_GATHERING = 16;
/** Short enough that a trickle does not fill the pipe meanwhile, and that other calls hardly notice. */
const GATHER_MS = 2;

/** The only way that tools start programs. */
export class Processes {
  constructor(
    readonly scope: Scope,
    readonly signal: AbortSignal,
    readonly children: Children,
    readonly visitor?: Visitor,
  ) {}

  /** The environment that a program starts from. */
  environment(): Environment {
    const { inherit_environment, pass_env } = this.scope.settings;
    return inherit_environment ? userEnvironment() : commandEnvironment(pass_env);
  }

  /** The full path of a program, or `undefined` if it is not installed. */
  find(program: string): string | undefined {
    return findProgram(program, this.scope.workspace);
  }

  /** Whether programs will be confined, by what, and what they can then do. */
  async sandbox(): Promise<SandboxStatus> {
    return await (await import("../sandbox/confine.ts")).sandboxStatus(this.scope);
  }

  async start(options: StartOptions): Promise<Child> {
    const { lifetime = "call" } = options;
    const launch = await this.prepare(options);
    let child: Child;
    try {
      this.signal.throwIfAborted();
      const mark = lifetime !== "detached" && !options.trusted ? this.children.expect() : {};
      // Whoever passes on their own environment gets exactly that.
      const env = this.scope.settings.inherit_environment ? launch.env : { ...launch.env, ...mark };
      child = new Child(spawn({ ...launch, env }), launch);
    } catch (error) {
      await launch.ended?.();
      throw error;
    }
    if (lifetime !== "detached") {
      this.children.track(child, lifetime === "call" ? this.signal : undefined, options.trusted);
    }
    return child;
  }

  /** Exactly what `start` would run. Whoever runs it calls its `ended` afterwards. */
  async prepare(options: StartOptions): Promise<Launch> {
    const { args = [], cwd = this.scope.workspace } = options;
    const { stdin = "null", stdout = "piped", stderr = "piped" } = options;
    this.signal.throwIfAborted();
    // A toolchain's variables, such as LD_LIBRARY_PATH, may name folders that a confined command can fill.
    const isBare = options.trusted && !this.scope.settings.inherit_environment;
    const env = { ...options.exactEnv ? {} : isBare ? minimalEnvironment() : this.environment(), ...options.env };
    if (options.trusted && isConfined(this.scope) && env.PATH && !options.program.includes("/")) {
      env.PATH = (await import("../sandbox/roots.ts")).protectedPath(env.PATH, this.scope);
    }
    const program = findProgram(options.program, cwd, env.PATH);
    if (!program) {
      const remedy = options.install ?? "Install it, or add its folder to PATH.";
      throw new ToolError("unavailable", `The program ${options.program} was not found. ${remedy}`);
    }
    const launch = { program, args, cwd, env, stdin, stdout, stderr };
    if (options.trusted) return launch;
    if (isConfined(this.scope)) {
      // A program that outlives its call has nobody to ask.
      const visitor = (options.lifetime ?? "call") === "call"
        ? this.visitor
        : this.visitor && { runtime: this.visitor.runtime };
      return await (await import("../sandbox/confine.ts")).confine(launch, this.scope, options, visitor);
    }
    // Leaving the sandbox does not turn masking off.
    if (!this.scope.settings.guard) return launch;
    return await (await import("../sandbox/guarded_launch.ts")).masked(launch, this.scope);
  }

  /** Runs a call that a lasting program serves, such as a kernel, so that `network_hosts` can ask and explain. */
  async servedByProgram(work: () => Promise<ToolResult>): Promise<ToolResult> {
    if (!this.visitor || !listsHosts(this.scope.settings)) return await work();
    return await (await import("../sandbox/through_gateway.ts")).visiting(this.scope, this.visitor, work);
  }

  /** Runs a helper program to its end. A non-zero exit is for the caller to judge. */
  async run({ input, maxBytes = MAX_OUTPUT_BYTES, trickles, commits, ...options }: RunOptions): Promise<Finished> {
    const child = await this.start({ ...options, stdin: input === undefined ? "null" : "piped" });
    const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => collect(stream, maxBytes, child, trickles));
    if (input !== undefined) await feed(child.stdin, input);
    const exitCode = await child.exitCode;
    if (!await settlesWithin(Promise.all([stdout.done, stderr.done]), DRAIN_MS)) await child.stop();
    const [out, error] = await Promise.all([stdout.take(), stderr.take()]);
    if (!commits) this.signal.throwIfAborted();
    if (out.length > maxBytes || error.length > maxBytes) {
      throw new ToolError("output_budget_exceeded", `${options.program} printed over ${maxBytes} bytes. Ask for less.`);
    }
    if (!options.masks) return { exitCode, stdout: out, stderr: new TextDecoder().decode(error) };
    const { maskText } = await import("../base/mask.ts");
    const [shown, complaints] = [out, error].map((bytes) => maskText(new TextDecoder().decode(bytes), child.secrets));
    return { exitCode, stdout: new TextEncoder().encode(shown), stderr: complaints + child.note };
  }
}

interface Collector {
  done: Promise<void>;
  take(): Promise<Uint8Array>;
}

function collect(stream: ReadableStream<Uint8Array>, maxBytes: number, child: Child, trickles = false): Collector {
  const reader = stream.getReader();
  const chunks: Uint8Array[] = [];
  const done = (async () => {
    for (let size = 0; size <= maxBytes;) {
      const { value } = await reader.read();
      if (!value) return;
      chunks.push(value);
      size += value.length;
      if (trickles && value.length < TRICKLE_BYTES && chunks.length > READS_BEFORE_GATHERING) await gather();
    }
    await child.stop();
  })();
  return { done, take: () => reader.cancel().then(() => joinBytes(chunks)) };
}

let gathering: Promise<void> | undefined;

/** It blocks, once a turn, since each write would wake an event loop that only waited. That slows a search by a third. */
function gather(): Promise<void> {
  if (!gathering) block(GATHER_MS);
  return gathering ??= nextTurn().then(() => gathering = undefined);
}

async function feed(stdin: WritableStream<Uint8Array>, input: NonNullable<RunOptions["input"]>): Promise<void> {
  const writer = stdin.getWriter();
  try {
    const parts = typeof input === "string"
      ? [new TextEncoder().encode(input)]
      : input instanceof Uint8Array
      ? [input]
      : input;
    for (const part of parts) for (const slice of slicesOf(part)) await writer.write(slice);
    await writer.close();
  } catch (error) {
    // A program may exit without reading its input, and its exit code then tells why.
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  }
}
