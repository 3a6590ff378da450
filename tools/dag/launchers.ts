// Starting a shell from hanzo costs more than a small command does. In a large graph a few shells are started once,
// under the same policy, and each forks a subshell for one command after another.
import { type Child, type OutputSink, pump } from "../../core/kit/processes.ts";
import { concatBytes } from "../../core/kit/system.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import type { Job } from "../shell/jobs/job.ts";
import type { Launch } from "../shell/run/launch.ts";
import { quote } from "../shell/shellflow/rewrite.ts";

/** Starts a mark in a launcher's output. No UTF-8 text holds it. */
const ESCAPE = 0xff;
const CODE_LENGTH = 3;
const IDLE = "---";
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** With one of these set, bash runs or inherits something at each start. */
const START_UP_VARIABLES = ["BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS"];
/** Words that mean only themselves. */
const PLAIN_WORDS = /^[\w@%+:,./][\w@%+:,./-]*( [\w@%+=:,./-]+)*$/;
/** Reserved words, and the builtins that could tell a subshell from a new shell. */
const SHELL_WORDS = new Set(
  (". alias bg bind break builtin caller case command compgen complete compopt continue coproc declare dirs disown do " +
    "done elif else enable esac eval exec export fc fg fi for function getopts hash history if in jobs kill local logout " +
    "popd pushd readonly return select set shift shopt source suspend then time times trap type typeset until wait while")
    .split(" "),
);
/** Only some builds of dash report a program that a signal ends, so in dash a subshell runs these alone. */
const DASH_BUILTINS = new Set([":", "cd", "echo", "exit", "false", "printf", "pwd", "test", "true"]);

/** Other shells read a start-up file for `-c`, or only imitate a subshell. */
function isSameInSubshell(shell: string, command: string): boolean {
  if (!PLAIN_WORDS.test(command)) return false;
  const [first] = command.split(" ", 1);
  return shell.endsWith("/bash") ? !SHELL_WORDS.has(first) : /\/(sh|dash)$/.test(shell) && DASH_BUILTINS.has(first);
}

/** Launchers for commands of one line that share a folder and an environment. They end with the job's signal. */
export class Launchers {
  readonly #idle = new Map<string, Launcher[]>();
  readonly #all: Launcher[] = [];
  #inherited?: Launch["env"];

  constructor(readonly job: Job) {}

  /** `args` end with the command. */
  async run({ program, args, cwd, env }: Launch, sink: OutputSink): Promise<number> {
    const command = args.at(-1)!;
    // As make does, a plain command skips the start of a shell. Any other gets a new one, as in a small graph.
    const inSubshell = isSameInSubshell(program, command) && !this.#hasStartUp(env);
    const shell = inSubshell ? program : "/bin/sh";
    const idle = this.#idle.get(`${inSubshell} ${shell}`) ?? [];
    this.#idle.set(`${inSubshell} ${shell}`, idle);
    let launcher = idle.pop();
    while (launcher?.gone) launcher = idle.pop();
    if (!launcher) {
      const token = crypto.randomUUID().slice(-12);
      const script = loop(token, inSubshell ? "$_hanzo_line" : 'eval "$_hanzo_line"');
      const child = await this.job.start({ program: shell, args: ["-c", script], cwd, env, stdin: "piped" });
      this.#all.push(launcher = new Launcher(child, token, (it) => idle.push(it), this.job.context));
    }
    return await launcher.run(
      inSubshell ? command : `exec ${[program, ...args].map((it) => quote(it)).join(" ")}`,
      sink,
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((launcher) => launcher.close()));
  }

  #hasStartUp(env: Launch["env"]): boolean {
    this.#inherited ??= this.job.context.processes.environment();
    return START_UP_VARIABLES.some((name) => env?.[name] ?? this.#inherited![name]);
  }
}

/**
 * Runs each line of stdin, and then marks both streams with its exit code. The command and all that it starts hold
 * descriptor 9, the writing end of a pipe, so the launcher says that it is idle only when nothing is left that could
 * write into the next command's output. Where /proc can open one pipe again and again, a command costs one fork.
 * Elsewhere the pipe is that of a command substitution, which costs a second.
 */
function loop(token: string, command: string): string {
  const mark = `printf '\\377${token}%03d' $_hanzo_exit`;
  const run = (redirections: string): string =>
    `(exec 2>&6 6>&-; ${command}) </dev/null ${redirections}; _hanzo_exit=$?; ${mark} >&6; ${mark} >&8`;
  const each = (body: string): string =>
    `while IFS= read -r _hanzo_line; do ${body}; printf '\\377${token}${IDLE}'; done`;
  const reopen = "9>/proc/self/fd/7";
  const oneFork = each(`${run(`${reopen} 7<&- 8>&-`)}; while read -r _hanzo_idle; do :; done <&7`);
  const twoForks = each(`_hanzo_idle=$( ${run("9>&1 >&8 7<&- 8>&-")})`);
  const either = `if (: ${reopen}) 2>/dev/null; then ${oneFork}; else ${twoForks}; fi`;
  // The launcher's own stderr is dropped, or it would add a line about each command that a signal ends.
  return `exec 8>&1 6>&2 2>/dev/null 9<&0; : | { exec 7<&0; exec <&9 9<&-; ${either}; }`;
}

class Launcher {
  gone = false;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #reading = new AbortController();
  #idleSaid = false;
  #current?: PromiseWithResolvers<number> & { sink: OutputSink; marks: number };

  constructor(
    readonly child: Child,
    token: string,
    readonly onIdle: (launcher: Launcher) => void,
    context: ToolContext,
  ) {
    this.#input = child.stdin.getWriter();
    const streams = (["stdout", "stderr"] as const).map((stream) => {
      const splitter = new MarkSplitter(token);
      const output = (bytes: Uint8Array): void => this.#current?.sink(stream, bytes);
      const mark = (code: string): void => this.#onMark(code);
      return pump(child[stream], (bytes) => {
        splitter.take(bytes, output, mark);
        return context.drain();
      }, this.#reading.signal);
    });
    Promise.all(streams).catch((error) => this.#current?.reject(error));
    // A command can end its launcher, as with `kill 0`, and so does stopping the job.
    child.exitCode.then((code) => {
      this.gone = true;
      this.#current?.resolve(code || 1);
    });
  }

  run(line: string, sink: OutputSink): Promise<number> {
    const current = this.#current = { ...Promise.withResolvers<number>(), sink, marks: 0 };
    // If the launcher has gone, its exit settles the command.
    void Promise.allSettled([this.#input.write(encoder.encode(`${line}\n`))]);
    return current.promise;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#input.close()]);
    await this.child.stop();
    this.#reading.abort();
  }

  #onMark(code: string): void {
    const current = this.#current;
    if (code === IDLE) this.#idleSaid = true;
    else if (current && ++current.marks === 2) {
      this.#current = undefined;
      current.resolve(Number(code));
    }
    if (!this.#idleSaid || this.#current) return;
    this.#idleSaid = false;
    this.onIdle(this);
  }
}

/** Separates a stream into output and marks. A mark is the escape byte, a token and a code, and may span two chunks. */
export class MarkSplitter {
  readonly #prefix: Uint8Array;
  #held?: Uint8Array;

  constructor(token: string) {
    this.#prefix = concatBytes([Uint8Array.of(ESCAPE), encoder.encode(token)]);
  }

  take(chunk: Uint8Array, output: (bytes: Uint8Array) => void, mark: (code: string) => void): void {
    const bytes = this.#held ? concatBytes([this.#held, chunk]) : chunk;
    const length = this.#prefix.length + CODE_LENGTH;
    this.#held = undefined;
    let start = 0;
    for (let at = bytes.indexOf(ESCAPE); at !== -1; at = bytes.indexOf(ESCAPE, Math.max(start, at + 1))) {
      if (!this.#prefix.every((byte, index) => at + index >= bytes.length || bytes[at + index] === byte)) continue;
      if (at > start) output(bytes.subarray(start, at));
      start = at + length;
      if (start > bytes.length) this.#held = bytes.slice(at);
      else mark(decoder.decode(bytes.subarray(start - CODE_LENGTH, start)));
    }
    if (start < bytes.length) output(bytes.subarray(start));
  }
}
