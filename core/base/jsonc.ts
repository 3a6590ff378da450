import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { ToolError } from "./error.ts";
import type { ErrorCode } from "./error_codes.ts";

const LARGE_TEXT = 100_000;

/** Parses JSON with comments and trailing commas. Nothing but comments gives `undefined`. */
export function parseJsonc(text: string, source: string, code: ErrorCode = "invalid_input"): unknown {
  try {
    return (text.length > LARGE_TEXT ? parsePlain(text) : undefined) ?? parse(text, source, code);
  } catch (error) {
    throw error instanceof RangeError ? new ToolError(code, `${source} nests too deeply to read.`) : error;
  }
}

/** `SOURCE:LINE:COLUMN` for an offset in the text. */
export function placeIn(source: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `${source}:${lines.length}:${lines.at(-1)!.length + 1}`;
}

/** Plain JSON, in a fifth of the time. A repeated key shows as a colon that the value no longer has. */
function parsePlain(text: string): unknown {
  const keys = (json: string): number => json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[^":]+/g, "").length;
  try {
    const again = JSON.stringify(JSON.parse(text));
    return keys(again) === keys(text) ? JSON.parse(again) : undefined;
  } catch {
    // The full parser takes comments, and says where a fault is.
    return undefined;
  }
}

function parse(text: string, source: string, code: ErrorCode): unknown {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const fail = (offset: number, problem: string): never => {
    throw new ToolError(code, `${placeIn(source, text, offset)}: ${problem}`);
  };
  if (errors.length) {
    const words = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
    fail(errors[0].offset, `not valid JSON: ${words}.`);
  }
  if (!tree) return undefined;
  const repeated = repeatedKey(tree);
  if (repeated) fail(repeated.offset, `the key "${repeated.value}" is given twice. Keep one.`);
  // The parser's objects have no prototype, which strict comparisons and schemas trip over.
  return JSON.parse(JSON.stringify(getNodeValue(tree)));
}

function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === "property" ? child.children![0] : undefined;
    if (key && seen.has(key.value)) return key;
    if (key) seen.add(key.value);
    const inner = repeatedKey(child);
    if (inner) return inner;
  }
}
