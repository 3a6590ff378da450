// jsonc-parser's own `modify` drops or moves the comments beside what it changes, so these edits use only its tree.
import { createScanner, type Node, parseTree } from "jsonc-parser";
import { ToolError } from "./error.ts";
import { parseJsonc } from "./jsonc.ts";

/** Sets one value, or removes it for `undefined`. Everything else in the text stays, comments included. */
export function editJsonc(text: string, path: readonly string[], value: unknown, source: string): string {
  parseJsonc(text, source, "invalid_config");
  let node = parseTree(text, [], { allowTrailingComma: true });
  if (!node) {
    if (value === undefined) return text;
    return editJsonc(`${text}${/(^|\n)$/.test(text) ? "" : "\n"}{}\n`, path, value, source);
  }
  for (const [depth, key] of path.entries()) {
    if (node.type !== "object") {
      const name = depth ? `"${path.slice(0, depth).join(".")}"` : "the top level";
      throw new ToolError("invalid_config", `${source}: ${name} must be an object. Repair it and try again.`);
    }
    const property: Node | undefined = node.children!.find((child) => child.children![0].value === key);
    if (!property) return value === undefined ? text : insert(text, node, key, nested(path.slice(depth + 1), value));
    if (value === undefined && depth === path.length - 1) return remove(text, node, property);
    node = property.children![1];
  }
  return splice(text, node.offset, endOf(node), format(text, value, indentAt(text, node.offset)));
}

/** `value` inside objects with these keys. */
export function nested(path: readonly string[], value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

function insert(text: string, object: Node, key: string, value: unknown): string {
  const last = object.children!.at(-1);
  const outer = indentAt(text, object.offset);
  const onOwnLine = last && /\n[ \t]*$/.test(text.slice(object.offset, last.offset));
  const indent = onOwnLine ? indentAt(text, last.offset) : outer + indentUnit(text);
  const hasComma = last !== undefined && commaAfter(text, last) !== undefined;
  const close = endOf(object) - 1;
  const end = text.slice(0, close).trimEnd().length;
  // Spaces may be the end of a comment, so the new line starts at the next line break if there is one.
  const lineBreak = text.slice(end, close).search(/[\r\n]/);
  const entry = `\n${indent}${JSON.stringify(key)}: ${format(text, value, indent)}${hasComma ? "," : ""}`;
  const added = lineBreak === -1
    ? splice(text, end, close, `${entry}\n${outer}`)
    : splice(text, end + lineBreak, end + lineBreak, entry);
  return last && !hasComma ? splice(added, endOf(last), endOf(last), ",") : added;
}

function remove(text: string, object: Node, property: Node): string {
  const own = commaAfter(text, property);
  const previous = object.children![object.children!.indexOf(property) - 1];
  const cut = (from: string, comma?: number) => comma === undefined ? from : splice(from, comma, comma + 1, "");
  const rest = cut(text, own);
  const before = /\n([ \t]*)$/.exec(rest.slice(0, property.offset));
  const after = /^[ \t]*\r?\n/.exec(rest.slice(endOf(property)));
  const [lead, trail] = before && after ? [before[1].length, after[0].length] : [0, 0];
  const without = splice(rest, property.offset - lead, endOf(property) + trail, "");
  return own === undefined && previous ? cut(without, commaAfter(text, previous)) : without;
}

function commaAfter(text: string, property: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(property));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function format(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll("\n", `\n${indent}`);
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))![0];
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
