// Turns Playwright's accessibility tree into few, short lines.
import { clip } from "../engine/notes.ts";
import type { Box } from "./scripts.ts";

export interface AriaNode {
  role: string;
  name?: string;
  text?: string;
  children?: (AriaNode | string)[];
  ref?: string;
  url?: string;
  placeholder?: string;
  baseURI?: string;
  cursor?: string;
  active?: boolean;
  level?: number;
  box?: Box;
  [state: string]: unknown;
}

export interface Line {
  depth: number;
  text: string;
  ref?: string;
  focused?: boolean;
}

export interface OutlineOptions {
  /** Gives the ref that a reader sees. */
  refOf(node: AriaNode): string | undefined;
  /** Keep wrappers, table cells, long texts and every option. */
  full?: boolean;
  /** Keep long texts and every option, so that a search misses nothing. */
  uncut?: boolean;
}

const STATES = ["checked", "disabled", "expanded", "invalid", "pressed", "required", "selected"];
const WRAPPERS = new Set(["generic", "rowgroup", "none", "presentation"]);
/** These say nothing more than their only child does. */
const HOLDERS = new Set(["listitem", "paragraph"]);
const CELLS = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
const PROSE = new Set(["generic", "paragraph", "text"]);
const MAX_TEXT = 500;
const MAX_URL = 100;
const MAX_OPTIONS = 25;

export function outline(nodes: readonly (AriaNode | string)[], options: OutlineOptions): Line[] {
  const lines: Line[] = [];
  const uncut = options.full || options.uncut;
  const shorten = (text: string, length = MAX_TEXT): string => uncut ? text : clip(text, length);

  function visit(node: AriaNode | string, depth: number): void {
    if (typeof node === "string") return void lines.push({ depth, text: `text: ${shorten(node)}` });
    const children = options.full ? node.children ?? [] : childrenOf(node, uncut ? Infinity : MAX_OPTIONS);
    const isHolder = HOLDERS.has(node.role) && children.length === 1 && typeof children[0] !== "string";
    const isWrapper = children.length > 0 && (WRAPPERS.has(node.role) || CELLS.has(node.role) || isHolder);
    if (!options.full && isWrapper && isPlain(node)) return children.forEach((child) => visit(child, depth));
    const ref = options.refOf(node);
    if (!ref && PROSE.has(node.role) && !node.text && children.length === 0) return;
    const inline = ["row", "combobox"].includes(node.role) && typeof children[0] === "string" ? children[0] : undefined;
    const text = node.text ?? inline;
    const words = [...describe(node, ref), node.url && shorten(node.url, MAX_URL)].filter(Boolean).join(" ");
    lines.push({
      depth,
      text: text ? `${words}: ${shorten(text)}` : words,
      ref,
      focused: node.active && !isPlain(node),
    });
    for (const child of children.slice(inline === undefined ? 0 : 1)) visit(child, depth + 1);
  }

  function describe(node: AriaNode, ref?: string): (string | false | undefined)[] {
    const { role, name, placeholder, level, box, cursor } = node;
    const isProse = PROSE.has(role) && !options.full;
    return [
      role === "heading" && level ? `h${level}` : isProse ? "text" : role,
      name && JSON.stringify(shorten(name)),
      ...STATES.map((state) => Boolean(node[state]) && `[${state}${node[state] === true ? "" : `=${node[state]}`}]`),
      placeholder && `[placeholder=${JSON.stringify(shorten(placeholder))}]`,
      cursor === "pointer" && (PROSE.has(role) || CELLS.has(role) || ["row", "listitem"].includes(role)) &&
      "[clickable]",
      box && `[box=${[box.x, box.y, box.width, box.height]}]`,
      ref && `[ref=${ref}]`,
    ];
  }

  for (const node of nodes) visit(node, 0);
  return lines;
}

export function formatLines(lines: readonly Line[]): string[] {
  return lines.map(({ depth, text, focused }) => " ".repeat(depth) + text + (focused ? " [focused]" : ""));
}

/** It has no name, state or behaviour of its own. A cell's name only repeats its content. */
function isPlain(node: AriaNode): boolean {
  return (!node.name || CELLS.has(node.role)) && !node.cursor && !STATES.some((state) => node[state]) &&
    (WRAPPERS.has(node.role) || HOLDERS.has(node.role) || CELLS.has(node.role));
}

function childrenOf({ role, name, children = [] }: AriaNode, maxOptions: number): (AriaNode | string)[] {
  if (role === "row") return joinCells(children);
  const nodes = children.filter((child) => typeof child !== "string");
  if (nodes.length > 0 && nodes.length === children.length && nodes.every((it) => it.role === "option" && !it.ref)) {
    // A closed list's options have no refs, and are chosen by their text.
    const chosen = nodes.filter((option) => option.selected).map((option) => option.name ?? "");
    const listed = nodes.slice(0, maxOptions).map((it) => `${it.name ?? ""}${it.disabled ? " [disabled]" : ""}`);
    if (nodes.length > maxOptions) listed.push(`(${nodes.length - maxOptions} more)`);
    return [chosen.join(", "), { role: "options", text: listed.join(" | ") }];
  }
  // A label's text repeats the name of its field.
  const names = new Set([name, ...nodes.map((node) => node.name)]);
  return children.filter((child) => typeof child !== "string" || !names.has(child));
}

/** Neighbouring cells that hold only text become one text. */
function joinCells(cells: readonly (AriaNode | string)[]): (AriaNode | string)[] {
  const joined: (AriaNode | string)[] = [];
  for (const cell of cells) {
    const isText = typeof cell !== "string" && CELLS.has(cell.role) && isPlain(cell) && !cell.children?.length;
    const item = isText ? cell.name ?? cell.text ?? "" : cell;
    const last = joined.at(-1);
    if (typeof item === "string" && typeof last === "string") joined[joined.length - 1] = `${last} | ${item}`;
    else joined.push(item);
  }
  return joined;
}
