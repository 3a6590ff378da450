import { settlesWithin, sleep } from "../base/sleep.ts";
import type { Environment } from "./environment.ts";
import { type CleanUp, COMMAND_VARIABLE, Watchdog } from "./watchdog.ts";

/** Exactly what to start, after the policy has had its say. */
export interface Launch {
  program: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Environment;
  stdin: "null" | "piped" | "inherit";
  stdout: "null" | "piped" | "inherit";
  stderr: "null" | "piped" | "inherit";
  /** Values to mask in its output. */
  secrets?: readonly string[];
  /** To be called once it has exited, or could not start. It gives what the sandbox has to say about the run. */
  ended?(): string | void | Promise<string | void>;
  /** Has the listener told at once what the sandbox has to say while it runs. Otherwise `ended` gives that too. */
  onNote?(listener: (note: string) => void): void;
  /** What takes the place of `ended` if hanzo is killed first. */
  cleanUp?: CleanUp;
}

const GRACE_MS = 1500;
const FIRST_POLL_MS = 6;
/** Most helpers have ended by then, and starting the watchdog would take as long as they do. */
const HELPER_MS = 200;
/** How often to look whether a group without a leader has ended, after which its number may become a stranger's. */
const LINGER_POLL_MS = 1000;

/** Starts a program as the leader of a new process group. */
export function spawn(
  { program, args, secrets: _secrets, ended: _ended, onNote: _onNote, cleanUp: _cleanUp, ...options }: Launch,
): Deno.ChildProcess {
  return new Deno.Command(program, { ...options, args: [...args], clearEnv: true, detached: true }).spawn();
}

/** Signals a whole process group, and says whether it was still there. */
export function signalGroup(pid: number, signal: Deno.Signal | 0): boolean {
  return send(-pid, signal);
}

/** Signals one process, and says whether it was still there. */
export function signalProcess(pid: number, signal: Deno.Signal): boolean {
  return send(pid, signal);
}

function send(target: number, signal: Deno.Signal | 0): boolean {
  try {
    Deno.kill(target, signal as Deno.Signal);
    return true;
  } catch (error) {
    // macOS answers EPERM for a group of zombies.
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.PermissionDenied) return false;
    throw error;
  }
}

/** Ends a group and the groups that came from it: the signal first, and KILL for what outlasts a grace period. */
export async function stopTree(leader: number, signal: Deno.Signal = "SIGTERM"): Promise<void> {
  const { liveGroups } = await import("./process_tree.ts");
  let groups = [leader];
  const refresh = (): number[] => groups = liveGroups(groups) ?? groups.filter((group) => signalGroup(group, 0));
  for (const group of refresh()) signalGroup(group, signal);
  for (let waited = 0, pause = FIRST_POLL_MS; groups.length && waited < GRACE_MS; waited += pause, pause *= 2) {
    await sleep(pause);
    if (groups.some((group) => signalGroup(group, 0))) refresh();
    else return;
  }
  for (const group of groups) signalGroup(group, "SIGKILL");
}

/** A running program, with everything that it starts. */
export class Child {
  /** The exit code, or 128 plus the number of the signal that ended it. */
  readonly exitCode: Promise<number>;
  /** Values to mask in its output, which `followChild` does. */
  readonly secrets: readonly string[];
  /** Lines from the sandbox, such as about a refused host, once it has exited. */
  note = "";
  readonly onNote: Launch["onNote"];
  readonly cleanUp?: CleanUp;
  readonly #process: Deno.ChildProcess;
  #stopping?: Promise<void>;
  #exited = false;

  constructor(
    process: Deno.ChildProcess,
    { secrets = [], ended, onNote, cleanUp }: Pick<Launch, "secrets" | "ended" | "onNote" | "cleanUp"> = {},
  ) {
    this.#process = process;
    this.secrets = secrets;
    this.onNote = onNote;
    this.cleanUp = cleanUp;
    this.exitCode = process.status.then(async (status) => {
      this.#exited = true;
      if (ended) this.note = await ended() ?? "";
      return status.code;
    });
  }

  get pid(): number {
    return this.#process.pid;
  }

  get stdin(): WritableStream<Uint8Array> {
    return this.#process.stdin;
  }

  get stdout(): ReadableStream<Uint8Array> {
    return this.#process.stdout;
  }

  get stderr(): ReadableStream<Uint8Array> {
    return this.#process.stderr;
  }

  /** Whether anything is left of its group. Once it has exited, a process with its PID is a stranger. */
  get alive(): boolean {
    return signalGroup(this.pid, 0) && !(this.#exited && send(this.pid, 0));
  }

  /** Lets hanzo exit while the program runs. */
  unref(): void {
    this.#process.unref();
  }

  /** Ends it with everything that it started. */
  stop(signal: Deno.Signal = "SIGTERM"): Promise<void> {
    return this.#stopping ??= this.#stop(signal);
  }

  async #stop(signal: Deno.Signal): Promise<void> {
    if (!this.alive) return;
    await stopTree(this.pid, signal);
    await settlesWithin(this.exitCode, GRACE_MS);
  }
}

/** The children that must end with a runtime, even if its process is killed. */
export class Children {
  /** Each with the timer that attends to it. */
  readonly #running = new Map<Child, ReturnType<typeof setTimeout> | undefined>();
  #watchdog?: Watchdog = new Watchdog();

  /** Variables for a command that starts in this turn. They give it away if hanzo is killed before `track` has told of it. */
  expect(): Environment {
    return this.#watchdog ? { [COMMAND_VARIABLE]: this.#watchdog.expect() } : {};
  }

  /** Stops the child when the signal aborts. A group that outlives its leader is kept until `stopAll`. */
  track(child: Child, signal?: AbortSignal, isHelper = false): void {
    const stop = () => void child.stop();
    const watch = () => this.#watchdog?.watch(child.pid, child.cleanUp);
    const releaseIfEnded = () => child.alive ? this.#later(child, releaseIfEnded, LINGER_POLL_MS) : this.release(child);
    this.#running.set(child, undefined);
    if (isHelper) this.#later(child, watch, HELPER_MS);
    else watch();
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop, { once: true });
    child.exitCode.then(() => {
      signal?.removeEventListener("abort", stop);
      releaseIfEnded();
    });
  }

  /** Lets a child outlive the runtime. */
  release(child: Child): void {
    clearTimeout(this.#running.get(child));
    this.#running.delete(child);
    this.#watchdog?.forget(child.pid);
  }

  /** Lets the children that start from now on survive a `kill -9` of this process. */
  detach(): this {
    this.#watchdog = undefined;
    return this;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((child) => child.stop()));
    for (const child of this.#running.keys()) this.release(child);
    await this.#watchdog?.close();
  }

  #later(child: Child, attend: () => void, milliseconds: number): void {
    if (!this.#running.has(child)) return;
    clearTimeout(this.#running.get(child));
    const timer = setTimeout(attend, milliseconds);
    Deno.unrefTimer(timer);
    this.#running.set(child, timer);
  }
}
