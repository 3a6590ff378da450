import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { ToolError } from "../tool/error.ts";

/** Parses JSON with comments and trailing commas. Nothing but comments gives `undefined`. */
export function parseJsonc(text: string, source: string, code = "invalid_input"): unknown {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const fail = (offset: number, problem: string): never => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    throw new ToolError(code, `${source}:${lines.length}:${lines.at(-1)!.length + 1}: ${problem}`);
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
