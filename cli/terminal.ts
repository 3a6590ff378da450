import { messageOf, ToolError, toToolError } from "../core/base/error.ts";
import type { Failure, Outcome } from "../core/base/result.ts";
import { abortable, settlesWithin } from "../core/base/sleep.ts";
import type { Stream } from "../core/os/child_output.ts";
import { readChunks, resultStream, writeAll } from "../core/os/stdio.ts";
import type { Answer, AskRequest } from "../core/protocol/ask.ts";
import type { Caller, LogLevel } from "../core/protocol/caller.ts";
import { Printer } from "./printer.ts";

const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };
/** What a shell reports for a program that SIGPIPE ended. */
const CLOSED_PIPE = 141;
const COLOURS = { warning: 33, error: 31 };
/** With more than this unread, whoever streams is held back. */
const MAX_BACKLOG_BYTES = 256 * 1024;
/** How long a reader gets after a signal, and how long it may pause after a timeout. */
const LAST_OUTPUT_MS = 1000;
const encoder = new TextEncoder();

/** The streams and signals of the command line. Results go to stdout, and all else to stderr. */
export class Terminal {
  readonly #interrupt = new AbortController();
  /** Set once signals are listened for. Until then a write may block, since a signal still ends hanzo. */
  #printer?: Printer;
  #writeFailure?: unknown;
  #progressShown = false;
  #pipeClosed = false;

  constructor(readonly json: boolean) {}

  /** Aborts on a signal, once `listenForSignals` has been called, and on a closed pipe. */
  get signal(): AbortSignal {
    return this.#interrupt.signal;
  }

  /** Whether stderr takes colour and redrawing. */
  get decorated(): boolean {
    return Deno.stderr.isTerminal() && !Deno.env.get("NO_COLOR") && Deno.env.get("TERM") !== "dumb";
  }

  /** Whether a runner reads the output for commands. */
  get inGithubActions(): boolean {
    return Deno.env.get("GITHUB_ACTIONS") === "true";
  }

  /** hanzo's own words, which may quote a name or a text, made so that no CI runner takes them for a command. */
  disarmed(text: string): string {
    if (!this.inGithubActions) return text;
    return text.replaceAll("##[", "## [").replace(/(^|[\r\n])((?:[^\S\r\n]|\x85)*)::/g, "$1$2: :");
  }

  /** Whether results take colour. */
  get coloured(): boolean {
    return !this.json && Deno.stdout.isTerminal() && !Deno.env.get("NO_COLOR") && Deno.env.get("TERM") !== "dumb";
  }

  caller(): Caller {
    const attended = Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
    return {
      ask: attended ? (request, signal) => this.#ask(request, signal) : undefined,
      signal: this.signal,
      log: (level, message) => this.log(level, message),
      progress: (current, total, message) => this.progress(current, total, message),
      output: this.json ? undefined : (stream, bytes) => this.write(stream, bytes),
      drain: this.json ? undefined : () => this.drain(),
      colour: this.coloured,
      stdin: () => readChunks(Deno.stdin),
      waiting: () => this.listenForSignals(),
    };
  }

  /** Until this is called a signal simply ends hanzo, which is right while there is nothing to clean up. */
  listenForSignals(): void {
    if (this.#printer) return;
    this.#printer = new Printer((error) => this.#failed(error));
    for (const [name, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
      const reason = () => new ToolError("cancelled", `Interrupted by ${name}.`, { exitCode });
      Deno.addSignalListener(name as Deno.Signal, () => this.#interrupt.abort(reason()));
    }
  }

  write(stream: Stream, content: Uint8Array | string): void {
    // The caller may use its buffer again, and a Buffer's `slice` makes no copy.
    const bytes = typeof content === "string"
      ? encoder.encode(content)
      : this.#printer
      ? new Uint8Array(content)
      : content;
    this.writeChunks(stream, [bytes], bytes.length);
  }

  /** For more than should be in memory at once: each chunk is taken only when the last has been written. */
  writeChunks(stream: Stream, chunks: Iterable<Uint8Array>, size: number): void {
    if (this.#progressShown) {
      this.#progressShown = false;
      this.write("stderr", "\r\x1b[K");
    }
    if (this.#pipeClosed || size === 0) return;
    if (this.#printer) return this.#printer.add(stream, chunks, size);
    try {
      for (const chunk of chunks) writeAll(stream === "stdout" ? resultStream() : Deno.stderr, chunk);
    } catch (error) {
      this.#failed(error);
    }
  }

  /** What to wait for until all that has been written so far is out. */
  flushed(): Promise<void> | undefined {
    return this.#printer?.flushed();
  }

  /** What to wait for before writing much more, if the reader is behind. */
  drain(): Promise<void> | undefined {
    return (this.#printer?.backlog ?? 0) > MAX_BACKLOG_BYTES ? this.flushed() : undefined;
  }

  /** One line of JSON. An escape keeps its value, and hides it from a CI runner. */
  writeJson(value: unknown): void {
    const line = `${JSON.stringify(value)}\n`;
    this.write("stdout", this.inGithubActions ? line.replaceAll("##[", "#\\u0023[") : line);
  }

  log(level: LogLevel, message: string): void {
    if (level === "debug" && !Deno.env.get("HANZO_DEBUG")) return;
    this.write(
      "stderr",
      `${level === "warning" || level === "error" ? this.#label(level, level) : ""}${this.disarmed(message)}\n`,
    );
  }

  progress(current: number, total?: number, message = ""): void {
    if (!this.decorated) return;
    const amount = total ? `${Math.floor(100 * current / total)}%` : String(current);
    // Wrapping is off for this line, or the next one could not erase it.
    this.write("stderr", `\x1b[?7l${amount} ${message.replace(/\p{Cc}/gu, " ")}\x1b[?7h`);
    this.#progressShown = true;
  }

  /** Prints how the command ended, and returns its exit code. */
  async finish(outcome: Outcome): Promise<number> {
    const timedOut = !outcome.ok && outcome.error.code === "timeout";
    if (!this.#writeFailure) this.#print(outcome);
    if (!await this.#delivered(timedOut)) {
      await this.#giveUp();
      return timedOut ? outcome.exitCode : toToolError(this.signal.reason).exitCode;
    }
    if (!this.#writeFailure) return this.#pipeClosed ? CLOSED_PIPE : outcome.exitCode;
    // Such as a full disk behind stdout. The result is lost, so this is no success.
    this.write("stderr", `error: the result could not be written: ${messageOf(this.#writeFailure)}\n`);
    await settlesWithin(Promise.resolve(this.flushed()), LAST_OUTPUT_MS);
    return outcome.exitCode || 1;
  }

  async #ask(request: AskRequest, signal?: AbortSignal): Promise<Answer> {
    this.write("stderr", "");
    await abortable(Promise.resolve(this.flushed()), signal ?? this.signal);
    return await (await import("./prompts.ts")).prompt(request, signal);
  }

  #failed(error: unknown): void {
    if (error instanceof Deno.errors.BrokenPipe) {
      this.#pipeClosed = true;
      this.#printer?.clear();
      this.#interrupt.abort(new ToolError("cancelled", "The output was closed.", { exitCode: CLOSED_PIPE }));
    } else {
      this.#writeFailure ??= error;
      this.#interrupt.abort(toToolError(error));
    }
  }

  /** Whether the readers took everything. They may take their time, unless there has been a signal or a timeout. */
  async #delivered(timedOut: boolean): Promise<boolean> {
    const flushed = this.flushed();
    if (!flushed) return true;
    if (!timedOut && await abortable(flushed, this.signal).then(() => true, () => false)) return true;
    for (let before = this.#printer!.written;; before = this.#printer!.written) {
      if (await settlesWithin(flushed, LAST_OUTPUT_MS)) return true;
      if (this.signal.aborted || this.#printer!.written === before) return false;
    }
  }

  /** Says on the other stream what is still to be said there. */
  async #giveUp(): Promise<void> {
    const { stuck, rest } = this.#printer!.bypass();
    this.#printer = rest;
    if (stuck === "stdout") this.log("warning", "The rest of the output was dropped, since nothing was reading it.");
    await settlesWithin(Promise.resolve(rest.flushed()), LAST_OUTPUT_MS / 4);
  }

  #print(outcome: Outcome): void {
    if (this.json) {
      const { ok, data } = outcome;
      return this.writeJson({ ok, error: ok ? undefined : outcome.error, data });
    }
    this.write("stdout", outcome.text === "" || outcome.text.endsWith("\n") ? outcome.text : `${outcome.text}\n`);
    if (!outcome.ok && !isPlainExit(outcome)) {
      this.write(
        "stderr",
        `${this.#label("error", `error (${outcome.error.code})`)}${this.disarmed(outcome.error.message)}\n`,
      );
    }
  }

  #label(level: keyof typeof COLOURS, text: string): string {
    return this.decorated ? `\x1b[${COLOURS[level]}m${text}:\x1b[0m ` : `${text}: `;
  }
}

/** A single command that exited with an error has spoken for itself, and hanzo exits with its code. */
function isPlainExit({ error, data, exitCode }: Failure): boolean {
  return error.code === "command_failed" && data?.exit_code === exitCode && data.nodes === undefined;
}
