import { type Child, processIdentity, signalGroup, type StartOptions } from "../../../core/kit/processes.ts";
import {
  type Caller,
  type Data,
  messageOf,
  type ToolContext,
  ToolError,
  toToolError,
  withoutKnownSecrets,
} from "../../../core/kit/tool.ts";
import type { RunOptions } from "../run/options.ts";
import { probeOf, Readiness } from "../run/ready.ts";
import { afterSeconds } from "../run/timer.ts";
import { LogWriter } from "./log.ts";
import { JobFolder, type JobRecord, type JobRequest, pruneJobs, removeJob } from "./store.ts";

export interface Report {
  text: string;
  data: Data;
}

/** A command or a graph. */
export interface Work {
  readonly title: string;
  /** Throws if the work fails. It ends promptly once the job's signal aborts. */
  run(job: Job): Promise<void>;
  /** What `ps` shows of it. */
  summary(): Pick<JobRecord, "exit_code" | "nodes">;
  /** Its result, or its result so far. */
  report(): Report;
}

/** Set on the context of a call that a supervisor process runs. */
export const SUPERVISED = "supervised";
const POLL_MS = 50;
const SAVE_EVERY_MS = 250;
const CHECK_EVERY_MS = 1000;
const END_OF_INPUT = "\x04";

/** One run of some work. It belongs to its call until it moves to the background, and then to the runtime. */
export class Job {
  readonly id: string;
  /** The call's caller, emptied when the job leaves it. */
  readonly caller: Caller;
  readonly context: ToolContext;
  readonly readiness?: Readiness;
  /** Resolves once the work is known to have begun. */
  readonly began: PromiseWithResolvers<void> = Promise.withResolvers();
  /** Resolves to what went wrong, if anything. */
  ended!: Promise<ToolError | undefined>;
  over = false;
  /** Whether anything may come to read the log. */
  logging = false;
  readonly #stop = new AbortController();
  readonly #folder: JobFolder;
  readonly #log: LogWriter;
  readonly #children = new Set<Child>();
  readonly #startedAt = new Date().toISOString();
  #pid: number | null = null;
  #input?: WritableStreamDefaultWriter<Uint8Array>;
  #lock?: Deno.FsFile;
  #poll?: ReturnType<typeof setInterval>;
  #recordChanges?: () => Promise<{ id?: string; summary?: string }>;
  #savedAt = 0;
  #checkedAt = 0;
  #changed = false;

  constructor(readonly call: ToolContext, readonly options: RunOptions, readonly work: Work) {
    this.id = `${call.call.tool.name}_${crypto.randomUUID().slice(0, 8)}`;
    this.caller = { ...call.caller };
    this.context = call.with({ signal: this.#stop.signal, caller: this.caller });
    this.readiness = options.ready === undefined ? undefined : new Readiness(probeOf(options.ready));
    this.#folder = new JobFolder(call.scope.home, this.id);
    this.#log = new LogWriter(this.#folder.files);
  }

  get pid(): number | null {
    return this.#pid;
  }

  run(): void {
    this.ended = this.#run();
  }

  stop(reason: ToolError): void {
    this.#stop.abort(reason);
  }

  /** Starts one of the job's programs. The `main` one is the job's only program, and takes its input. */
  async start(launch: StartOptions, main = false, context = this.context): Promise<Child> {
    const stdin = main ? this.#stdinMode() : launch.stdin;
    const child = await context.processes.start({ ...launch, stdin });
    this.#children.add(child);
    child.exitCode.then(() => this.#children.delete(child));
    if (main) this.#pid = child.pid;
    if (main && stdin === "piped") this.#input = child.stdin.getWriter();
    if (main && stdin === "piped" && this.caller.stdin) void this.#forward(this.caller.stdin());
    this.changed();
    return child;
  }

  log(bytes: Uint8Array): void {
    if (this.logging) this.#log.write(bytes);
  }

  /** Says that the work's summary is no longer the saved one. */
  changed(): void {
    this.#changed = true;
  }

  /** Gives the job a record that any hanzo process can find, and parts it from its call. Returns the log's cursor. */
  moveToBackground(): number {
    pruneJobs(this.call.scope.home);
    this.#lock = this.#folder.claim();
    this.#log.flush();
    this.#save({ status: "running" });
    this.call.commits.mark();
    this.#recordChanges = this.call.call.checkpoint?.outlive?.();
    this.#poll = setInterval(() => this.#attend(), POLL_MS);
    this.call.signal.removeEventListener("abort", this.#followCall);
    for (const key of Object.keys(this.caller)) delete this.caller[key as keyof Caller];
    this.call.runtime.service("jobs", () => new BackgroundJobs()).add(this);
    return this.#log.size;
  }

  readonly #followCall = (): void => this.#stop.abort(this.call.signal.reason);

  async #run(): Promise<ToolError | undefined> {
    this.call.signal.addEventListener("abort", this.#followCall);
    if (this.call.signal.aborted) this.#followCall();
    // The tool's own time limit goes on counting in the background.
    const seconds = Math.min(this.options.deadline || Infinity, this.call.call.deadline.seconds ?? Infinity);
    const timeUp = (): void => this.stop(new ToolError("timeout", `It was killed at its deadline of ${seconds}s.`));
    let error: ToolError | undefined;
    try {
      using _deadline = afterSeconds(seconds, timeUp);
      await this.work.run(this);
    } catch (thrown) {
      error = toToolError(thrown);
    }
    if (this.#stop.signal.aborted) error = this.#stop.signal.reason;
    this.call.signal.removeEventListener("abort", this.#followCall);
    this.over = true;
    const recorded = this.#recordChanges && await this.#recordChanges();
    this.#close(error, { change_id: recorded?.id, changes: recorded?.summary });
    return error;
  }

  #close(error: ToolError | undefined, changes: Pick<JobRecord, "change_id" | "changes">): void {
    if (this.#poll) clearInterval(this.#poll);
    this.#log.close();
    void Promise.allSettled([this.#input?.abort()]);
    using lock = this.#lock;
    try {
      if (!lock && this.#log.onDisk) removeJob(this.call.scope.home, this.id);
      if (!lock || !this.#folder.exists) return;
      const ending = {
        ended_at: new Date().toISOString(),
        error: error && { code: error.code, message: error.message },
      };
      this.#save({ status: statusOf(error), ...ending, ...changes });
    } catch (thrown) {
      // Without its last record the job shows as lost, which is the truth.
      console.error(`hanzo: the end of job ${this.id} could not be recorded: ${messageOf(thrown)}`);
    }
  }

  #stdinMode(): "inherit" | "piped" | "null" {
    if (this.caller.stdin) return this.call.get(SUPERVISED) ? "piped" : "inherit";
    return this.options.background || this.readiness || this.options.pty ? "piped" : "null";
  }

  async #forward(chunks: AsyncIterable<Uint8Array>): Promise<void> {
    for await (const chunk of chunks) if (!await this.#send(chunk)) return;
    if (!this.options.pty) await this.#send();
  }

  /** Writes to the program, or with `undefined` closes its input. False once it no longer reads. */
  async #send(bytes?: Uint8Array): Promise<boolean> {
    const [sent] = await Promise.allSettled([bytes ? this.#input?.write(bytes) : this.#input?.close()]);
    if (!bytes || sent.status === "rejected") this.#input = undefined;
    this.changed();
    return this.#input !== undefined;
  }

  #attend(): void {
    try {
      if (!this.#folder.exists) return this.stop(new ToolError("cancelled", "The job's folder was deleted."));
      for (const request of this.#folder.takeRequests()) this.#obey(request);
      if (Date.now() - this.#checkedAt >= CHECK_EVERY_MS) {
        this.#checkedAt = Date.now();
        // With a damaged record, nobody could find the job to stop it.
        this.#changed ||= !this.#folder.isWhole;
      }
      if (this.#changed && Date.now() - this.#savedAt >= SAVE_EVERY_MS) this.#save({ status: "running" });
    } catch (error) {
      this.#log.problem ??= messageOf(error);
    }
  }

  #obey(request: JobRequest): void {
    if ("input" in request) {
      const closes = request.input === END_OF_INPUT && !this.options.pty;
      return void this.#send(closes ? undefined : new TextEncoder().encode(request.input));
    }
    const { signal } = request;
    if (signal !== "SIGTERM" && signal !== "SIGKILL") {
      for (const child of this.#children) signalGroup(child.pid, signal);
      return;
    }
    for (const child of this.#children) void child.stop(signal);
    const exitCode = signal === "SIGTERM" ? 143 : 137;
    this.stop(new ToolError("cancelled", `It was stopped with ${signal}.`, { exitCode }));
  }

  #save(state: Pick<JobRecord, "status" | "ended_at" | "error">): void {
    const { scope, call, settings: { sandbox_policy, inherit_environment } } = this.call;
    this.#changed = false;
    this.#savedAt = Date.now();
    this.#folder.save({
      id: this.id,
      tool: call.tool.name,
      command: withoutKnownSecrets(this.work.title),
      workspace: scope.workspace,
      pid: this.#pid,
      started_at: this.#startedAt,
      ...this.work.summary(),
      ...state,
      log_error: this.#log.problem,
      takes_input: this.#input !== undefined,
      sandbox: scope.unconfined ? { ...sandbox_policy, mode: "danger-full-access" } : sandbox_policy,
      inherits_environment: inherit_environment,
      guarded: scope.settings.guard,
      groups: [...this.#children].map(({ pid }) => ({ pid, identity: processIdentity(pid) })),
    });
  }
}

export function statusOf(error?: ToolError): "success" | "failed" | "cancelled" {
  return !error ? "success" : error.code === "cancelled" ? "cancelled" : "failed";
}

/** The jobs that run in this process, and end with it. */
export class BackgroundJobs {
  readonly #running = new Set<Job>();

  get busy(): boolean {
    return this.#running.size > 0;
  }

  add(job: Job): void {
    this.#running.add(job);
    job.ended.then(() => this.#running.delete(job));
  }

  async allEnded(): Promise<void> {
    while (this.busy) await Promise.all([...this.#running].map((job) => job.ended));
  }

  close(): Promise<void> {
    const reason = new ToolError("cancelled", "It ended with the hanzo process that ran it.", { exitCode: 143 });
    for (const job of this.#running) job.stop(reason);
    return this.allEnded();
  }
}
