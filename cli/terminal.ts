import { ToolError } from "../core/base/error.ts";
import type { Failure, Outcome } from "../core/base/result.ts";
import { readChunks, resultStream, writeAll } from "../core/os/stdio.ts";
import type { Answer, AskRequest } from "../core/protocol/ask.ts";
import type { Caller, LogLevel } from "../core/protocol/caller.ts";

const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };
/** What a shell reports for a program that SIGPIPE ended. */
const CLOSED_PIPE = 141;
const COLOURS = { warning: 33, error: 31 };

/** The streams and signals of the command line. Results go to stdout, and all else to stderr. */
export class Terminal {
  readonly #interrupt = new AbortController();
  #listening = false;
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
      colour: this.coloured,
      stdin: () => readChunks(Deno.stdin),
      waiting: () => this.listenForSignals(),
    };
  }

  /** Until this is called a signal simply ends hanzo, which is right while there is nothing to clean up. */
  listenForSignals(): void {
    if (this.#listening) return;
    this.#listening = true;
    for (const [name, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
      const reason = () => new ToolError("cancelled", `Interrupted by ${name}.`, { exitCode });
      Deno.addSignalListener(name as Deno.Signal, () => this.#interrupt.abort(reason()));
    }
  }

  write(stream: "stdout" | "stderr", content: Uint8Array | string): void {
    if (this.#pipeClosed) return;
    try {
      if (this.#progressShown) writeAll(Deno.stderr, "\r\x1b[K");
      this.#progressShown = false;
      writeAll(stream === "stdout" ? resultStream() : Deno.stderr, content);
    } catch (error) {
      if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
      this.#pipeClosed = true;
      this.#interrupt.abort(new ToolError("cancelled", "The output was closed.", { exitCode: CLOSED_PIPE }));
    }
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
  finish(outcome: Outcome): number {
    try {
      this.#print(outcome);
    } catch (error) {
      // Such as a full disk behind stdout. The result is lost, so this is no success.
      writeAll(Deno.stderr, `error: the result could not be written: ${(error as Error).message}\n`);
      return outcome.exitCode || 1;
    }
    return this.#pipeClosed ? CLOSED_PIPE : outcome.exitCode;
  }

  async #ask(request: AskRequest, signal?: AbortSignal): Promise<Answer> {
    this.write("stderr", "");
    return await (await import("./prompts.ts")).prompt(request, signal);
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
