import { ToolError } from "../base/error.ts";
import { binaryFileError, decode, detectEncoding, encode, type Encoding } from "./encoding.ts";
import { concatBytes } from "./stdio.ts";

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

  private constructor(readonly bytes: Uint8Array, readonly encoding: Encoding) {
    this.text = decode(bytes.subarray(encoding.bom), encoding.name);
  }

  /** `undefined` if the bytes are not text. */
  static async from(bytes: Uint8Array, encoding?: string): Promise<TextFile | undefined> {
    const detected = await detectEncoding(bytes, encoding);
    return detected && new TextFile(bytes, detected);
  }

  static async orRefuse(path: string, bytes: Uint8Array, encoding?: string): Promise<TextFile> {
    const file = await TextFile.from(bytes, encoding);
    if (!file) throw binaryFileError(path);
    return file;
  }

  /** The bytes after these edits, or after the text has become the given one. */
  async edited(change: string | readonly TextEdit[]): Promise<Uint8Array> {
    const edits = typeof change === "string" ? await editsBetween(this.text, change) : sorted(change, this.text);
    const withLocalEndings = localEndings(this.text);
    const pieces = [this.bytes.subarray(0, this.encoding.bom)];
    let [expected, index, offset] = ["", 0, this.encoding.bom];
    for (const edit of edits) {
      const kept = this.text.slice(index, edit.start);
      const inserted = edit.exact ? edit.text : withLocalEndings(edit);
      const keptEnd = this.#endOf(kept, offset);
      pieces.push(this.bytes.subarray(offset, keptEnd), await encode(inserted, this.encoding.name));
      expected += kept + inserted;
      [index, offset] = [edit.end, this.#endOf(this.text.slice(edit.start, edit.end), keptEnd)];
      if (inserted.includes("\ufffd")) this.#refuseInvalid(this.bytes.subarray(keptEnd, offset));
    }
    const bytes = concatBytes([...pieces, this.bytes.subarray(offset)]);
    if (decode(bytes.subarray(this.encoding.bom), this.encoding.name) === expected + this.text.slice(index)) {
      return bytes;
    }
    const cause = `The edit would split a character, or join bytes that are not valid ${this.encoding.name}.`;
    throw new ToolError("unencodable_text", `${cause} Include more of the text around it.`);
  }

  /** U+FFFD is how an invalid byte was shown. Writing it back in that byte's place would lose the byte. */
  #refuseInvalid(replaced: Uint8Array): void {
    try {
      new TextDecoder(this.encoding.name, { fatal: true }).decode(replaced);
    } catch (error) {
      const cause = `The edit would rewrite bytes that are not valid ${this.encoding.name}, shown as U+FFFD.`;
      throw new ToolError("unencodable_text", `${cause} Edit on each side of them.`, { cause: error });
    }
  }

  /** Where the bytes of a stretch of the text end, given where they start. */
  #endOf(stretch: string, start: number): number {
    const { bytes, encoding: { name } } = this;
    if (name.startsWith("utf-16")) return start + 2 * stretch.length;
    if (name === "utf-8" && !stretch.includes("\ufffd")) return start + new TextEncoder().encode(stretch).length;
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
async function editsBetween(before: string, after: string): Promise<TextEdit[]> {
  const { changedRuns } = await import("./line_runs.ts");
  const [old, wanted] = [splitLines(before), splitLines(after)];
  const comparable = (line: string): string => line.replace(/\r\n?$/, "\n");
  let [line, offset] = [0, 0];
  const offsetOf = (target: number): number => {
    while (line < target) offset += old[line++].length;
    return offset;
  };
  return changedRuns(old.map(comparable), wanted.map(comparable)).map((run) => ({
    start: offsetOf(run.oldStart),
    end: offsetOf(run.oldEnd),
    text: wanted.slice(run.newStart, run.newEnd).join(""),
  }));
}
