// Pages are fitted here, because the general cut of a long reply would make paging skip.
import { withoutEnding } from "../../core/kit/files.ts";
import { linesThatFit, type ToolContext, type ToolResult } from "../../core/kit/tool.ts";

/** For the note at the end, and for the other fields of the data. */
const RESERVED_BYTES = 500;
const PERSON_BYTES = 64 * 1024 * 1024;
const READ_BYTES_FOR_A_PERSON = 4 * 1024 * 1024;

/** A control character, as JSON escapes it. */
const LARGEST_UNIT_BYTES = 6;
/** Room for a line's number. */
const NUMBER_BYTES = 11;
const [LF, CR] = [10, 13];

export const DEFAULT_LINES = 2000;

export interface Paging {
  limit?: number;
  offset?: number;
}

export function pageBytes({ scope, settings }: ToolContext, forPerson = READ_BYTES_FOR_A_PERSON): number {
  return scope.driver === "model" ? settings.max_output_bytes - RESERVED_BYTES : forPerson;
}

/** At least the bytes that a text takes in a reply, whether as text or in JSON. */
export function replySize(text: string): number {
  let size = 0;
  for (let index = 0; index < text.length; index++) size += unitSize(text.charCodeAt(index));
  return size;
}

/** The longest start of a text that fits, without splitting a character or a CRLF. */
export function fittingLength(text: string, room: number): number {
  let length = 0;
  while (length < text.length && (room -= unitSize(text.charCodeAt(length))) >= 0) length++;
  return text.codePointAt(length - 1)! > 0xffff || text.startsWith("\r\n", length - 1) ? length - 1 : length;
}

function unitSize(unit: number): number {
  if (unit < 32) return unit === 9 || unit === 10 || unit === 13 ? 2 : LARGEST_UNIT_BYTES;
  return unit < 128 ? (unit === 34 || unit === 92 ? 2 : 1) : unit < 0x800 ? 2 : 3;
}

/** Each line after its number and a tab. */
export function numberLines(lines: readonly string[], first: number): string {
  let numbered = "";
  for (let index = 0; index < lines.length; index++) numbered += `${first + index}\t${withLf(lines[index])}`;
  return numbered;
}

function withLf(line: string): string {
  const isPlain = line.charCodeAt(line.length - 1) === LF && line.charCodeAt(line.length - 2) !== CR;
  return isPlain ? line : `${withoutEnding(line)}\n`;
}

/** The whole lines that fit, or else the part of the first line that does. */
export function fitLines(
  text: string,
  terminator: string,
  limit: number,
  room: number,
): { shown: string[]; length: number; cut: boolean } {
  const shown: string[] = [];
  // Measuring is most of the work of a small read, which fits whatever it holds.
  const surelyFits = text.length * LARGEST_UNIT_BYTES + Math.min(limit, text.length) * NUMBER_BYTES <= room;
  let length = 0;
  while (length < text.length && shown.length < limit) {
    const line = text.slice(length, text.indexOf(terminator, length) + 1 || text.length);
    const size = surelyFits ? 0 : replySize(line) + NUMBER_BYTES;
    if (size > room && shown.length > 0) break;
    if (size > room) {
      const part = line.slice(0, fittingLength(line, room - NUMBER_BYTES));
      return { shown: [part], length: part.length, cut: true };
    }
    shown.push(line);
    length += line.length;
    room -= size;
  }
  return { shown, length, cut: false };
}

/** One page of a list in a stable order. A person gets the whole list unless they ask for less. */
export class Page<Item> {
  readonly items: Item[] = [];
  readonly offset: number;
  readonly limit: number;
  truncated = false;
  #room: number;

  constructor(readonly context: ToolContext, { limit, offset = 0 }: Paging, defaultLimit: number) {
    this.offset = offset;
    this.limit = linesThatFit(context.scope, limit ?? (context.scope.driver === "model" ? defaultLimit : Infinity));
    this.#room = pageBytes(context, PERSON_BYTES);
  }

  /** Says whether the item was taken. The first always is. `shown` is the longest form that it is sent in. */
  add(item: Item, shown: string): boolean {
    this.#room -= replySize(shown) + 3;
    this.truncated ||= this.items.length >= this.limit || (this.#room < 0 && this.items.length > 0);
    if (!this.truncated) this.items.push(item);
    return !this.truncated;
  }

  /** On the command line the notes go to stderr, so that a pipe gets only results. */
  result(lines: string[], data: object, notes: string[], total?: number): ToolResult {
    const { offset, truncated, items, context } = this;
    const next_offset = truncated ? offset + items.length : null;
    const range = `${offset + 1}-${next_offset}${total === undefined ? "" : ` of ${total}`}`;
    const all = truncated ? [...notes, `Showing ${range}. More follows: use offset ${next_offset}.`] : notes;
    if (context.caller.output) all.forEach((note) => context.info(note));
    const text = context.caller.output ? lines : lines.concat(all.map((note) => `[${note}]`));
    return { text: text.join("\n"), data: { ...data, total, next_offset, truncated } };
  }
}

/** A name with a line break or an escape in it is quoted, so that it cannot pass for two results. */
export function printable(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}
