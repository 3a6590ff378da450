import { Capture, fairShare, plainText, type Stream } from "../../../core/kit/processes.ts";
import { outputFolder } from "../../../core/kit/system.ts";
import { byteLength, linesThatFit, type ToolContext } from "../../../core/kit/tool.ts";
import { NOT_UTF8, REDRAWN, shownText, Transcript } from "./transcript.ts";

export interface Streams {
  stdout: string;
  stderr: string;
  /** Set when either stream has a note in place of its middle. */
  truncated?: true;
}

/** The most of one stream that a result holds. */
export const WHOLE_BYTES = 16 * 1024 * 1024;
/** What is kept of a stream that the caller has already been given. */
const STREAMED_BYTES = 64 * 1024;
/** Room in a reply for headings, and for the notes that say what was cut. */
const RESERVED_BYTES = 1600;
const MIN_SHARE_BYTES = 400;

/** How much of each stream to keep for this caller. */
export function captureLimit({ scope, settings }: ToolContext, streamed: boolean): number {
  return scope.driver === "model" ? settings.max_output_bytes : streamed ? STREAMED_BYTES : WHOLE_BYTES;
}

/** How many bytes of each stream fit in one reply. Some clients keep less of one that `fails`. */
export function shareOf(
  { scope, settings }: ToolContext,
  outputs: readonly Output[],
  usedBytes = 0,
  fails = false,
): number {
  if (scope.driver !== "model") return Infinity;
  const limit = Math.min(settings.max_output_bytes, (fails && scope.replyLimits?.errorBytes) || Infinity);
  const budget = limit - RESERVED_BYTES - usedBytes;
  return Math.max(MIN_SHARE_BYTES, fairShare(outputs.flatMap((it) => [it.stdout.size, it.stderr.size]), budget));
}

/** Both streams of one command. */
export class Output {
  readonly stdout: Capture;
  readonly stderr: Capture;
  readonly #plain: boolean;
  readonly #lines: number;
  readonly #transcript?: Transcript;

  constructor({ scope }: ToolContext, limit: number, streamed: boolean) {
    const folder = streamed ? undefined : outputFolder(scope.home, scope.workspace);
    this.stdout = new Capture(limit, folder);
    this.stderr = new Capture(limit, folder);
    this.#plain = scope.driver === "model";
    this.#lines = linesThatFit(scope);
    if (this.#plain && !streamed) this.#transcript = new Transcript(limit);
  }

  write(stream: Stream, bytes: Uint8Array): void {
    this[stream].write(bytes);
    this.#transcript?.write(stream, bytes);
  }

  close(): void {
    this.stdout.close();
    this.stderr.close();
    this.#transcript?.close();
  }

  /** Both streams as one text. A model gets them in order of arrival, unless they have to be cut. */
  text(share: number): string {
    if (!this.#plain) return streamsText(this.streams(share));
    const captures = [this.stdout, this.stderr];
    const lines = this.#lines / captures.filter(({ size }) => size).length;
    const [stdout, stderr] = captures.map((it) => it.text(share, lines));
    const whole = this.#transcript?.shown();
    const fits = whole && (captures.every(({ size }) => size <= share) || byteLength(whole.text) <= share) &&
      (whole.text.length <= this.#lines || whole.text.split("\n").length <= this.#lines);
    const { text, redrawn } = fits ? whole : shownText(streamsText({ stdout, stderr }));
    return withNotes(text, redrawn, captures.some(({ misread }) => misread));
  }

  streams(share: number): Streams {
    const captures = [this.stdout, this.stderr];
    const [stdout, stderr] = captures.map((it) => this.#plain ? plainText(it.text(share)) : it.text(share));
    return captures.some((it) => it.truncated || it.size > share)
      ? { stdout, stderr, truncated: true }
      : { stdout, stderr };
  }
}

/** Says how the text differs from what was printed. */
export function withNotes(text: string, redrawn: boolean, misread: boolean): string {
  const notes = [...redrawn ? [REDRAWN] : [], ...misread ? [NOT_UTF8] : []];
  return notes.length ? `${endLine(text)}${notes.join("\n")}\n` : text;
}

export function streamsText({ stdout, stderr }: Streams): string {
  return stderr ? `${endLine(stdout)}[stderr]\n${stderr}` : stdout;
}

export function endLine(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
