// A command's output as a model reads it: what a terminal would be left showing, with its streams told apart.
import { plainText, type Stream } from "../../../core/kit/processes.ts";

export const REDRAWN = "[A line that was redrawn after a CR is shown as its last frame.]";
export const NOT_UTF8 = "[The output is not UTF-8, and \ufffd stands for the bytes that do not fit.]";

interface Piece {
  stream: Stream;
  text: string;
}

/** Each line without the frames that a later one drew over. */
function lastFrames(text: string): string {
  if (!text.includes("\r")) return text;
  return text.split("\n").map((line) => {
    // A frame that only moves the cursor, or that ends the line, hides nothing.
    const frames = line.split("\r");
    return frames.slice(Math.max(0, frames.findLastIndex((frame) => plainText(frame).trim() !== ""))).join("\r")
      .replace(/\r+(?=\r)/g, "");
  }).join("\n");
}

/** Text without escapes and CRs, and whether a frame was left out of it. */
export function shownText(text: string): { text: string; redrawn: boolean } {
  const plain = plainText(text);
  const shown = lastFrames(plain).replaceAll("\r", "");
  return { text: shown, redrawn: shown !== plain && shown.trim() !== plain.replaceAll("\r", "").trim() };
}

/** Both streams' lines in the order in which they began, for as long as they fit in a limit. */
export class Transcript {
  #pieces?: Piece[] = [];
  readonly #unfinished: Partial<Record<Stream, Piece>> = {};
  readonly #decoders: Partial<Record<Stream, TextDecoder>> = {};
  #length = 0;
  #redrawn = false;

  constructor(readonly limit: number) {}

  write(stream: Stream, bytes: Uint8Array): void {
    if (!this.#pieces) return;
    const decoder = this.#decoders[stream] ??= new TextDecoder("utf-8", { ignoreBOM: true });
    this.#take(stream, decoder.decode(bytes, { stream: true }));
    if (this.#length > this.limit) this.#pieces = undefined;
  }

  close(): void {
    for (const [stream, decoder] of Object.entries(this.#decoders)) this.#take(stream as Stream, decoder.decode());
  }

  /** `undefined` once the output has outgrown the limit. */
  shown(): { text: string; redrawn: boolean } | undefined {
    if (!this.#pieces) return undefined;
    let [text, current] = ["", "stdout"];
    for (const piece of this.#pieces) {
      if (piece.stream !== current) text += `${text === "" || text.endsWith("\n") ? "" : "\n"}[${piece.stream}]\n`;
      text += piece.text;
      current = piece.stream;
    }
    const shown = shownText(text);
    return { text: shown.text, redrawn: shown.redrawn || this.#redrawn };
  }

  #take(stream: Stream, text: string): void {
    const open = this.#unfinished[stream];
    const start = open ? text.indexOf("\n") + 1 || text.length : 0;
    const end = Math.max(start, text.lastIndexOf("\n") + 1);
    if (open) this.#extend(open, text.slice(0, start));
    if (open?.text.endsWith("\n")) this.#unfinished[stream] = undefined;
    if (end > start) this.#add(stream, text.slice(start, end));
    if (end < text.length) this.#unfinished[stream] = this.#add(stream, text.slice(end));
  }

  #add(stream: Stream, text: string): Piece {
    const piece = { stream, text: "" };
    this.#pieces?.push(piece);
    this.#extend(piece, text);
    return piece;
  }

  /** Frames are dropped as they come, so that a long progress bar uses up no room. */
  #extend(piece: Piece, added: string): void {
    const whole = piece.text + added;
    // The frame that is still being drawn may end inside an escape.
    const drawn = added.includes("\r") ? Math.max(whole.lastIndexOf("\r"), whole.lastIndexOf("\n")) + 1 : 0;
    const text = lastFrames(whole.slice(0, drawn)) + whole.slice(drawn);
    this.#redrawn ||= text.length < whole.length && shownText(whole.slice(0, drawn)).redrawn;
    this.#length += text.length - piece.text.length;
    piece.text = text;
  }
}
