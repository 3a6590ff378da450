import { ToolError } from "../base/error.ts";

export interface Encoding {
  /** Its WHATWG name, such as `utf-8` or `shift_jis`. */
  name: string;
  /** The length of the byte order mark, or 0. */
  bom: number;
}

const MARKS: [string, number[]][] = [
  ["utf-8", [0xef, 0xbb, 0xbf]],
  ["utf-16le", [0xff, 0xfe]],
  ["utf-16be", [0xfe, 0xff]],
];
/** As far as git looks for a NUL. */
const SNIFFED_BYTES = 8000;
const GUESSED_BYTES = 32_768;
const GUESSABLE = /^(Shift_JIS|EUC-JP|EUC-KR|GB18030|Big5|KOI8-R|windows-125[1356]|ISO-8859-[5-8])$/;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** The encoding of a file, from all of it or from its start. `undefined` means that it is not text. */
export async function detectEncoding(bytes: Uint8Array, given?: string, whole = true): Promise<Encoding | undefined> {
  const [marked, mark] = MARKS.find(([, mark]) => mark.every((byte, index) => bytes[index] === byte)) ?? [];
  const head = bytes.subarray(0, SNIFFED_BYTES);
  if (given !== undefined) {
    const name = /^utf-?16$/i.test(given) && marked === "utf-16be" ? marked : encodingName(given);
    return { name, bom: name === marked ? mark!.length : 0 };
  }
  if (marked) return decode(head, marked).includes("\0") ? undefined : { name: marked, bom: mark!.length };
  const name = head.includes(0) ? unmarkedUtf16(head) : isMostlyUtf8(bytes, whole) ? "utf-8" : await guessLegacy(bytes);
  return name === undefined ? undefined : { name, bom: 0 };
}

export function encodingName(label: string): string {
  try {
    return new TextDecoder(label.replace(/^(utf)(16)/i, "$1-$2").replace(/^latin-1$/i, "latin1")).encoding;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const known = "utf-8, utf-16le, windows-1252, shift_jis or another WHATWG name";
    throw new ToolError("invalid_input", `"${label}" is not a known encoding. Use ${known}.`);
  }
}

/** A byte that the encoding does not define becomes U+FFFD. */
export function decode(bytes: Uint8Array, encoding: string): string {
  return (encoding === "utf-8" ? utf8 : new TextDecoder(encoding, { ignoreBOM: true })).decode(bytes);
}

/** Refuses any text that would not read back as itself. */
export async function encode(text: string, encoding: string): Promise<Uint8Array> {
  if (!text.isWellFormed()) throw new ToolError("invalid_input", "The text holds half of a surrogate pair.");
  if (encoding === "utf-8") return new TextEncoder().encode(text);
  const { default: iconv } = await import("iconv-lite");
  if (!iconv.encodingExists(encoding)) throw new ToolError("invalid_input", `${encoding} cannot be written.`);
  const convert = (part: string): Uint8Array => new Uint8Array(iconv.encode(part, encoding));
  const bytes = convert(text);
  if (decode(bytes, encoding) === text) return bytes;
  const lacking = [...new Set(text)].find((character) => decode(convert(character), encoding) !== character);
  throw new ToolError(
    "unencodable_text",
    `${encoding} has no ${JSON.stringify(lacking ?? text)}. Leave it out, pass the right encoding, ` +
      "or write the whole file again as UTF-8.",
  );
}

export function binaryFileError(path: string): ToolError {
  return new ToolError("binary_file", `${path} is a binary file, not text.`);
}

/** Text in Latin letters has a NUL in the same half of most pairs, and no control characters. */
function unmarkedUtf16(head: Uint8Array): string | undefined {
  const nuls = [0, 0];
  head.forEach((byte, index) => nuls[index % 2] += Number(byte === 0));
  if (head.length % 2 || head.length < 4 || Math.abs(nuls[0] - nuls[1]) <= head.length / 4) return undefined;
  const name = nuls[1] > nuls[0] ? "utf-16le" : "utf-16be";
  return /[^\P{Cc}\t\n\f\r]/u.test(decode(head, name)) ? undefined : name;
}

/** A few stray bytes do not make a UTF-8 file a legacy one. */
export function isMostlyUtf8(bytes: Uint8Array, whole: boolean): boolean {
  const text = whole ? decode(bytes, "utf-8") : new TextDecoder().decode(bytes, { stream: true });
  if (!text.includes("\ufffd")) return true;
  let balance = 0;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit > 127) balance += unit === 0xfffd ? -1 : 1;
  }
  // U+FFFD may also be written out in the file.
  return balance >= 0 || bytes.some((byte, at) => byte === 0xef && bytes[at + 1] === 0xbf && bytes[at + 2] === 0xbd);
}

/** Accents stand alone among ASCII letters. Other scripts come in runs, which statistics can tell apart. */
async function guessLegacy(bytes: Uint8Array): Promise<string> {
  const start = Math.max(0, bytes.findIndex((byte) => byte > 127));
  const sample = bytes.subarray(start, start + GUESSED_BYTES);
  let [high, inRuns] = [0, 0];
  sample.forEach((byte, index) => {
    high += Number(byte > 127);
    inRuns += Number(byte > 127 && sample[index + 1] > 127);
  });
  if (high < 8 || inRuns < high / 2) return "windows-1252";
  const { default: chardet } = await import("chardet");
  const fitting = chardet.analyse(sample).filter(({ name }) => GUESSABLE.test(name))
    .find(({ name }) => !new TextDecoder(name).decode(sample, { stream: true }).includes("\ufffd"));
  return encodingName(fitting?.name ?? "windows-1252");
}
