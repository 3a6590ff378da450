// ripgrep works out each replacement, so a pattern means in `replace` exactly what it means in `search`.
import { assetPath, RIPGREP } from "../../core/kit/package.ts";
import { Pace, ToolError } from "../../core/kit/tool.ts";
import { type FileTree, withoutDot } from "../../core/kit/tree.ts";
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
    await collect(await tree.run([...flags, "--json"], batch), found, tree.context.signal);
  }
  return found;
}

export async function substitutionsInText(tree: FileTree, text: string, flags: string[]): Promise<Substitution[]> {
  const { exitCode, stdout, stderr } = await tree.context.processes.run({
    program: assetPath(RIPGREP),
    args: ["--no-config", "--json", "--text", "--encoding=none", ...flags, "-"],
    input: text,
    trusted: true,
    maxBytes: MAX_PRINTED_BYTES,
  });
  if (exitCode > 1) throw new ToolError("command_failed", stderr.trim());
  const found = new Map<string, Substitution[]>();
  await collect(new TextDecoder().decode(stdout), found, tree.context.signal);
  return [...found.values()].flat();
}

async function collect(printed: string, found: Map<string, Substitution[]>, signal: AbortSignal): Promise<void> {
  const pace = new Pace(signal);
  for (const line of printed.split("\n")) {
    if (pace.due) await pace.rest();
    if (!line.startsWith('{"type":"match"')) continue;
    const { path, absolute_offset, submatches } = (JSON.parse(line) as Message).data;
    const list = found.getOrInsert(withoutDot(path.text), []);
    for (const { start, match, replacement } of submatches) {
      list.push({ at: absolute_offset + start, match: match.text, replacement: replacement.text });
    }
  }
}
