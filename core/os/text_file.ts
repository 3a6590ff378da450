import { ToolError } from "../base/error.ts";
import { Pace } from "../base/sleep.ts";
import { byteLength } from "../base/utf8.ts";
import { binaryFileError, decode, detectEncoding, encode, type Encoding } from "./encoding.ts";

/** Joining pieces early keeps a million edits from holding two million strings. */
const JOINED_PIECES = 4096;

/** Replaces `text.slice(start, end)`. Offsets count UTF-16 units, as JavaScript and LSP do. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
  /** Write the line endings as given. Otherwise each bare LF becomes what the file uses at that place. */
  exact?: boolean;
}

export type LineEnding = "\n" | "\r\n" | "\r";

/** A file's bytes with their text. Edits are spliced into the bytes, so whatever they leave alone stays as it is. */
export class TextFile {
  /** Without the byte order mark, and with the file's own line endings. */
  readonly text: string;
  readonly #isGiven: boolean;

  private constructor(readonly bytes: Uint8Array, readonly encoding: Encoding, isGiven: boolean) {
    this.#isGiven = isGiven;
    this.text = decode(bytes.subarray(encoding.bom), encoding.name);
  }

  /** `undefined` if the bytes are not text. */
  static async from(bytes: Uint8Array, encoding?: string): Promise<TextFile | undefined> {
    const detected = await detectEncoding(bytes, encoding);
    return detected && new TextFile(bytes, detected, encoding !== undefined);
  }

  static async orRefuse(path: string, bytes: Uint8Array, encoding?: string): Promise<TextFile> {
    const file = await TextFile.from(bytes, encoding);
    if (!file) throw binaryFileError(path);
    return file;
  }

  /**
   * The bytes after these edits, or after the text has become the given one. Edits that are no list must be in order.
   * `isGuess` says that nobody named the encoding.
   */
  async edited(
    change: string | readonly TextEdit[] | Iterable<TextEdit>,
    { isGuess = !this.#isGiven, pace = new Pace() } = {},
  ): Promise<Uint8Array> {
    const { text, encoding: { name, bom } } = this;
    const edits = typeof change === "string"
      ? await editsBetween(text, change, pace)
      : Array.isArray(change)
      ? sorted(change, text)
      : change;
    const withLocalEndings = localEndings(text);
    // Valid UTF-8 reads back as the same bytes, so its text alone is enough.
    const spliced = name === "utf-8" && !text.includes("\ufffd")
      ? undefined
      : new ByteBuilder(this.bytes.subarray(0, bom));
    const isDoubtful = spliced && isGuess && name === "utf-8" && !bom && !isValid(this.bytes, name);
    const [done, recent]: string[][] = [[], []];
    let [index, offset] = [0, bom];
    let last = { text: "", bytes: new Uint8Array() as Uint8Array };
    for (const edit of edits) {
      const kept = text.slice(index, edit.start);
      const inserted = edit.exact ? edit.text : withLocalEndings(edit);
      if (!inserted.isWellFormed()) await encode(inserted, name);
      if (splitsPair(text, edit.start) || splitsPair(text, edit.end)) throw splitCharacter(name);
      if (spliced) {
        if (inserted !== last.text) {
          if (isDoubtful) this.#refuseNewCharacters(inserted);
          last = { text: inserted, bytes: await encode(inserted, name) };
        }
        const keptEnd = this.#endOf(kept, offset);
        spliced.add(this.bytes.subarray(offset, keptEnd)).add(last.bytes);
        offset = this.#endOf(text.slice(edit.start, edit.end), keptEnd);
        if (inserted.includes("\ufffd")) this.#refuseInvalid(this.bytes.subarray(keptEnd, offset));
      }
      index = edit.end;
      if (recent.push(kept, inserted) < JOINED_PIECES) continue;
      done.push(recent.splice(0).join(""));
      if (pace.due) await pace.rest();
    }
    const expected = [...done, ...recent, text.slice(index)].join("");
    if (!spliced) return await encode(bom ? `\ufeff${expected}` : expected, name);
    const { bytes } = spliced.add(this.bytes.subarray(offset));
    if (decode(bytes.subarray(bom), name) === expected) return bytes;
    throw splitCharacter(name);
  }

  /** A short text in a legacy encoding can pass for UTF-8 with stray bytes, and must not get real UTF-8 beside them. */
  #refuseNewCharacters(inserted: string): void {
    const added = [...new Set(inserted.match(/[^\0-\x7f]/gu))].find((character) => !this.text.includes(character));
    if (added === undefined) return;
    const cause = `The file is not all UTF-8, so it is not clear how to write ${JSON.stringify(added)} in it.`;
    throw new ToolError("unencodable_text", `${cause} Pass encoding: the file's own, such as euc-kr, or utf-8.`);
  }

  /** U+FFFD is how an invalid byte was shown. Writing it back in that byte's place would lose the byte. */
  #refuseInvalid(replaced: Uint8Array): void {
    if (isValid(replaced, this.encoding.name)) return;
    const cause = `The edit would rewrite bytes that are not valid ${this.encoding.name}, shown as U+FFFD.`;
    throw new ToolError("unencodable_text", `${cause} Edit on each side of them.`);
  }

  /** Where the bytes of a stretch of the text end, given where they start. */
  #endOf(stretch: string, start: number): number {
    const { bytes, encoding: { name } } = this;
    if (name.startsWith("utf-16")) return start + 2 * stretch.length;
    if (name === "utf-8" && !stretch.includes("\ufffd")) return start + byteLength(stretch);
    // Each character is one byte, in the whole file or in this stretch.
    if (bytes.length === this.text.length || (name !== "iso-2022-jp" && !/[^\0-\x7f]/.test(stretch))) {
      return start + stretch.length;
    }
    // The most bytes that give no more text. Only the decoder knows how it groups invalid ones.
    let [low, high] = [start, Math.min(bytes.length, start + 4 * stretch.length)];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (decode(bytes.subarray(start, middle), name).length <= stretch.length) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

class ByteBuilder {
  #buffer = new Uint8Array();
  #length = 0;

  constructor(start: Uint8Array) {
    this.add(start);
  }

  get bytes(): Uint8Array {
    return this.#buffer.subarray(0, this.#length);
  }

  add(more: Uint8Array): this {
    const length = this.#length + more.length;
    if (length > this.#buffer.length) {
      this.#buffer = new Uint8Array(this.#buffer.buffer.transfer(length + (length >> 1)));
    }
    this.#buffer.set(more, this.#length);
    this.#length = length;
    return this;
  }
}

function isValid(bytes: Uint8Array, encoding: string): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return true;
  } catch (error) {
    if (error instanceof TypeError) return false;
    throw error;
  }
}

function splitsPair(text: string, at: number): boolean {
  return text.codePointAt(at - 1)! > 0xffff;
}

function splitCharacter(encoding: string): ToolError {
  const cause = `The edit would split a character, or join bytes that are not valid ${encoding}.`;
  return new ToolError("unencodable_text", `${cause} Include more of the text around it.`);
}

/** A lone CR ends lines only in a text that has no LF. */
export function firstEnding(text: string): LineEnding {
  const at = text.indexOf("\n");
  return at === -1 ? (text.includes("\r") ? "\r" : "\n") : text[at - 1] === "\r" ? "\r\n" : "\n";
}

/** The lines of a text, each with its ending. */
export function splitLines(text: string): string[] {
  return text === "" ? [] : text.split(firstEnding(text) === "\r" ? /(?<=\r)/ : /(?<=\n)/);
}

export function withoutEnding(line: string): string {
  return line.slice(0, line.length - (line.endsWith("\r\n") ? 2 : Number(line.endsWith("\n") || line.endsWith("\r"))));
}

/** Gives each edit, in order, the endings of the text that it replaces, so that a file with mixed ones keeps them. */
function localEndings(whole: string): (edit: TextEdit) => string {
  const onlyCr = firstEnding(whole) === "\r";
  const last = whole.lastIndexOf("\n");
  let next = -1;
  return ({ start, end, text }) => {
    if (!text.includes("\n")) return text;
    if (onlyCr) return text.replace(/\r?\n/g, "\r");
    if (next < end) next = end > last ? last : whole.indexOf("\n", end);
    const replaced = whole.slice(start, end).match(/\r?\n/g) ?? [];
    const local = replaced.at(-1) ?? (whole[next - 1] === "\r" ? "\r\n" : "\n");
    let count = 0;
    return text.replace(/\r?\n/g, (given, at) => {
      const ending = replaced[count++] ?? local;
      return given === "\r\n" || (at === 0 && whole[start - 1] === "\r") ? given : ending;
    });
  };
}

function sorted(edits: readonly TextEdit[], text: string): TextEdit[] {
  const ordered = edits.toSorted((a, b) => a.start - b.start || a.end - b.end);
  const fits = ({ start, end }: TextEdit, index: number): boolean =>
    start >= (ordered[index - 1]?.end ?? 0) && start <= end && end <= text.length;
  if (ordered.every(fits)) return ordered;
  throw new ToolError("invalid_input", "The edits overlap, or lie outside the file.");
}

/** One edit for each run of changed lines. A line that only lost its CR counts as unchanged. */
async function editsBetween(before: string, after: string, pace: Pace): Promise<TextEdit[]> {
  const { changedRuns, linesOf } = await import("./line_runs.ts");
  const split = (text: string): Promise<string[]> => linesOf(text, pace, firstEnding(text) === "\r" ? "\r" : "\n");
  const [old, wanted] = [await split(before), await split(after)];
  const comparable = (line: string): string => line.includes("\r") ? line.replace(/\r\n?$/, "\n") : line;
  let [line, offset] = [0, 0];
  const offsetOf = (target: number): number => {
    while (line < target) offset += old[line++].length;
    return offset;
  };
  return (await changedRuns(old, wanted, pace, comparable)).map((run) => ({
    start: offsetOf(run.oldStart),
    end: offsetOf(run.oldEnd),
    text: wanted.slice(run.newStart, run.newEnd).join(""),
  }));
}
