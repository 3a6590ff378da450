// ripgrep works out each replacement, so a pattern means in `replace` exactly what it means in `search`.
import type { TextEdit } from "../../core/kit/files.ts";
import { assetPath, RIPGREP } from "../../core/kit/package.ts";
import { readLines, slicesOf } from "../../core/kit/system.ts";
import { Pace, ToolError } from "../../core/kit/tool.ts";
import { type FileTree, withoutDot } from "../../core/kit/tree.ts";
import { printable } from "./page.ts";
import { groupsOf } from "./pattern.ts";

const FILES_AT_ONCE = 200;
const MAX_PRINTED_BYTES = 256 * 1024 * 1024;

/** A text is absent if it is not UTF-8. */
export interface Substitution {
  /** In bytes of UTF-8, after any byte order mark. */
  at: number;
  match?: string;
  replacement?: string;
}

/** One line of `rg --json`. */
interface Message {
  type: string;
  data: {
    path: { text: string };
    absolute_offset: number;
    submatches: { start: number; match: { text?: string }; replacement: { text?: string } }[];
  };
}

/** ripgrep would read `$1_a` as one name, and put nothing for a name that the pattern lacks. */
export function ripgrepReplacement(replacement: string, pattern: string, literal?: boolean): string {
  if (literal) return replacement.split("$").join("$$");
  const groups = groupsOf(pattern);
  if (groups.has("1") && /\\[1-9]/.test(replacement) && !replacement.includes("$")) {
    throw new ToolError("invalid_input", "In the replacement a group is $1, not \\1.");
  }
  return replacement.replace(/\$(?:\$|\{([^}]*)\}|(\d+|&|\w+))/g, (whole, braced?: string, bare?: string) => {
    const name = braced ?? (bare === "&" ? "0" : bare);
    if (name === undefined || groups.has(name)) return name === undefined ? whole : `\${${name}}`;
    const remedy = "Write $$ for a dollar sign, or pass literal.";
    throw new ToolError("invalid_input", `The replacement has ${whole}, but the pattern has no such group. ${remedy}`);
  });
}

export async function substitutionsIn(
  tree: FileTree,
  names: string[],
  flags: string[],
): Promise<Map<string, Substitution[]>> {
  const found = new Map<string, Substitution[]>();
  for (let first = 0; first < names.length; first += FILES_AT_ONCE) {
    const batch = names.slice(first, first + FILES_AT_ONCE);
    await collect(await tree.printed([...flags, "--json"], batch), found, tree.context.signal);
  }
  return found;
}

/** ripgrep reports no empty match at the end of a last line that has no newline. */
export function searchedText(text: string, mayBeEmpty: boolean): string {
  return mayBeEmpty && !text.endsWith("\n") ? `${text}\n` : text;
}

/** What ripgrep prints for one text. */
export async function searchText(tree: FileTree, text: string | Uint8Array, flags: string[]): Promise<Uint8Array> {
  const { exitCode, stdout, stderr } = await tree.context.processes.run({
    program: assetPath(RIPGREP),
    args: ["--no-config", "--json", "--text", "--encoding=none", ...flags, "-"],
    input: text,
    trusted: true,
    maxBytes: MAX_PRINTED_BYTES,
  });
  if (exitCode > 1) throw new ToolError("command_failed", stderr.trim());
  return stdout;
}

export async function substitutionsOf(printed: Uint8Array, signal?: AbortSignal): Promise<Substitution[]> {
  const found = new Map<string, Substitution[]>();
  await collect(printed, found, signal);
  return [...found.values()].flat();
}

async function collect(printed: Uint8Array, found: Map<string, Substitution[]>, signal?: AbortSignal): Promise<void> {
  const pace = new Pace(signal);
  for await (const line of readLines(slicesOf(printed), Infinity)) {
    if (pace.due) await pace.rest();
    if (!line?.startsWith('{"type":"match"')) continue;
    const { path, absolute_offset, submatches } = (JSON.parse(line) as Message).data;
    const list = found.getOrInsert(withoutDot(path.text), []);
    for (const { start, match, replacement } of submatches) {
      list.push({ at: absolute_offset + start, match: match.text, replacement: replacement.text });
    }
  }
}

/** `undefined` if the text does not have those matches at those places. */
export function editsFrom(text: string, substitutions: Substitution[]): TextEdit[] | undefined {
  const bytes = new TextEncoder().encode(text);
  const edits: TextEdit[] = [];
  let [offset, start] = [0, 0];
  for (const { at, match, replacement } of substitutions) {
    // Each character has one first byte, and one of four bytes takes two units.
    for (; offset < at; offset++) start += bytes[offset] >= 0xf0 ? 2 : Number((bytes[offset] & 0xc0) !== 0x80);
    const isInside = (bytes[at] & 0xc0) === 0x80;
    if (isInside && match === "") continue;
    if (match === undefined || replacement === undefined || isInside || !text.startsWith(match, start)) {
      return undefined;
    }
    if (match !== replacement) edits.push({ start, end: start + match.length, text: replacement });
  }
  return edits;
}

export function splitsCharacter(path: string): ToolError {
  return new ToolError("unencodable_text", `A match in ${printable(path)} would split a character.`);
}
