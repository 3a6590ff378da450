import { plainText, type Stream } from "../../../core/kit/processes.ts";
import { linearRegex, matchInTime, SlowPattern } from "../../../core/kit/regex.ts";
import { abortable, messageOf, sleep, type ToolContext, ToolError } from "../../../core/kit/tool.ts";

/** How to tell that a server is ready. One of `log`, `port` and `url` is set. */
export interface Probe {
  log?: RegExp;
  port?: number;
  url?: string;
  host?: string;
}

const WHAT = "The pattern of ready";
const POLL_MS = 50;
const REQUEST_MS = 5000;
/** A pattern is looked for in this much of the latest output, since a line may come in pieces. */
const WINDOW_CHARACTERS = 4096;

/** Reads `ready`: a port, a URL or a pattern, alone or as `{ port }`, `{ url }` or `{ log }`. */
export function probeOf(ready: number | string | Record<string, unknown>): Probe {
  const guess = /^\d+$/.test(String(ready)) ? "port" : /^https?:\/\//.test(String(ready)) ? "url" : "log";
  const entries = Object.entries(typeof ready === "object" ? ready : { [guess]: ready });
  const [kind, given] = entries.length === 1 ? entries[0] : [];
  const value = typeof given === "string" || typeof given === "number" ? String(given) : "";
  if (kind === "port" && /^\d+$/.test(value) && Number(value) >= 1 && Number(value) <= 65_535) {
    return { port: Number(value), host: `localhost:${value}` };
  }
  if (kind === "url" && /^https?:/.test(value) && URL.canParse(value)) return { url: value, host: new URL(value).host };
  if (kind === "log" && value) return { log: patternOf(value) };
  const forms = 'a port from 1 to 65535, a URL or a log pattern, alone or as {"port"}, {"url"} or {"log"}';
  throw new ToolError("invalid_input", `ready must be ${forms}, not ${JSON.stringify(ready)}.`);
}

function patternOf(source: string): RegExp {
  try {
    return new RegExp(source, "m");
  } catch (error) {
    throw new ToolError("invalid_input", `ready is not a valid pattern. ${messageOf(error)}`);
  }
}

/** Watches one start of a server. */
export class Readiness {
  readonly #logged = Promise.withResolvers<void>();
  readonly #recent = { stdout: "", stderr: "" };
  readonly #decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  #pattern?: RegExp;
  /** Takes the pattern's place once it has proved slow. */
  #linear?: ReturnType<typeof linearRegex>;

  constructor(readonly probe: Probe) {
    this.#pattern = probe.log;
    // The pattern may fail before anything waits for it.
    void Promise.allSettled([this.#logged.promise]);
  }

  /** Another program's answer would be mistaken for this server's. */
  async refuseIfTaken(context: ToolContext): Promise<void> {
    if (this.probe.log || !await this.#answers(context)) return;
    const where = this.probe.url ?? `Port ${this.probe.port}`;
    throw new ToolError("already_exists", `${where} answers before the command has started. Stop what is using it.`);
  }

  see(stream: Stream, bytes: Uint8Array): void {
    if (!this.#pattern) return;
    const text = this.#recent[stream] + this.#decoders[stream].decode(bytes, { stream: true });
    this.#recent[stream] = text.slice(-WINDOW_CHARACTERS);
    this.#lookFor(this.#pattern, plainText(text)).catch((error) => {
      this.#pattern = undefined;
      this.#logged.reject(error);
    });
  }

  async #lookFor(pattern: RegExp, text: string): Promise<void> {
    const matcher = this.#linear ? await this.#linear : pattern;
    if (!this.#pattern) return;
    if (!matcher) throw new SlowPattern(WHAT);
    try {
      if (!(matcher === pattern ? matchInTime(WHAT, () => pattern.test(text)) : matcher.test(text))) return;
    } catch (error) {
      if (!(error instanceof SlowPattern)) throw error;
      // A long line is no reason to stop a server that works.
      this.#linear ??= linearRegex(pattern);
      return await this.#lookFor(pattern, text);
    }
    this.#pattern = undefined;
    this.#logged.resolve();
  }

  /** True when the server is ready, and false if the work ends first. */
  async reachedBefore(work: Promise<unknown>, context: ToolContext): Promise<boolean> {
    const ended = new AbortController();
    Promise.allSettled([work]).then(() => ended.abort());
    const probing = context.with({ signal: ended.signal });
    try {
      if (this.probe.log) await abortable(this.#logged.promise, ended.signal);
      else while (!await this.#answers(probing)) await sleep(POLL_MS, ended.signal);
    } catch (error) {
      if (!ended.signal.aborted) throw error;
    }
    return !ended.signal.aborted;
  }

  async #answers({ network }: ToolContext): Promise<boolean> {
    if (this.probe.port) return await network.listens(this.probe.port);
    const signal = AbortSignal.timeout(REQUEST_MS);
    try {
      const response = await network.fetch(this.probe.url!, { signal, redirect: "manual" }, { started: true });
      await response.body?.cancel();
      return response.status < 400;
    } catch (error) {
      if (signal.aborted || (error instanceof ToolError && error.code === "network_error")) return false;
      throw error;
    }
  }
}
