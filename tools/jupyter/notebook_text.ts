import { createScanner, type Node, parseTree } from "jsonc-parser";
import { Pace } from "../../core/kit/tool.ts";
import { type CellType, linesOf, type Notebook, parseNotebook, replaceNonFinite } from "./notebook.ts";

interface CellList {
  /** Just after its `[`. */
  open: number;
  cells: { start: number; end: number }[];
}

/** A notebook that is changed by splicing its text, so that every byte outside a change stays as it was. */
export class NotebookText {
  readonly #indent: string;
  readonly #newline: string;
  /** Where each cell lies. A change moves those after it, which spares parsing the file again. */
  readonly #cells: CellList["cells"];
  readonly #open: number;
  /** As it was before any change. */
  readonly notebook: Notebook;

  private constructor(public text: string, notebook: Notebook, list: CellList) {
    this.notebook = notebook;
    const [, newline = "", indent = ""] = /^\s*\{(\r?\n)([ \t]*)/.exec(text) ?? [];
    this.#newline = newline;
    this.#indent = indent;
    this.#open = list.open;
    this.#cells = list.cells;
  }

  static async parse(text: string, path: string, signal?: AbortSignal): Promise<NotebookText> {
    const pace = new Pace(signal);
    return new NotebookText(text, await parseNotebook(text, path, pace), await findCells(text, pace));
  }

  static empty(kernelspec?: object): string {
    return `${JSON.stringify({ cells: [], metadata: { kernelspec }, nbformat: 4, nbformat_minor: 5 }, sortKeys, 1)}\n`;
  }

  /** Inserts a cell so that it has this index, and returns its id if the format has ids. */
  insert(index: number, type: CellType, source: string): string | undefined {
    const id = (this.notebook.nbformat_minor ?? 0) >= 5 ? `c${crypto.randomUUID().slice(0, 7)}` : undefined;
    const results = type === "code" ? { execution_count: null, outputs: [] } : {};
    this.#insertText(
      index,
      this.#format({ cell_type: type, id, metadata: {}, source: linesOf(source), ...results }, 2),
    );
    return id;
  }

  delete(index: number): void {
    const cells = this.#cells;
    const [{ start, end }] = cells.splice(index, 1);
    if (index < cells.length) this.#splice(start, cells[index].start, "");
    else if (index > 0) this.#splice(cells[index - 1].end, end, "");
    else this.#splice(this.#open, this.text.indexOf("]", end), "");
  }

  move(index: number, to: number): void {
    if (index === to) return;
    const text = this.#cellText(index);
    this.delete(index);
    this.#insertText(to, text);
  }

  /** Lines that are unchanged keep their spelling, such as `\u00e9` for `é`. */
  setSource(index: number, source: string): void {
    const text = this.#cellText(index);
    const old = propertyOf(treeOf(text), "source")!.children![1];
    if (old.type === "string") return old.value === source ? undefined : this.set(index, "source", source);
    if (old.children!.map(({ value }) => value).join("") === source) return;
    const spellings = new Map(old.children!.map((line) => [line.value, text.slice(line.offset, endOf(line))]));
    const lines = linesOf(source).map((line) => this.#break(4) + (spellings.get(line) ?? JSON.stringify(line)));
    this.#setText(index, "source", lines.length ? `[${lines.join(",")}${this.#break(3)}]` : "[]");
  }

  set(index: number, key: string, value: unknown): void {
    this.#setText(index, key, this.#format(value, 3));
  }

  unset(index: number, key: string): void {
    const cell = treeOf(this.#cellText(index));
    const property = propertyOf(cell, key);
    if (!property) return;
    const siblings = cell.children!;
    const at = siblings.indexOf(property);
    const [from, to] = at ? [endOf(siblings[at - 1]), endOf(property)] : [property.offset, siblings[1].offset];
    this.#splice(this.#cells[index].start + from, this.#cells[index].start + to, "");
  }

  #setText(index: number, key: string, json: string): void {
    const { start } = this.#cells[index];
    const cell = treeOf(this.#cellText(index));
    const value = propertyOf(cell, key)?.children?.[1];
    if (value) return this.#splice(start + value.offset, start + endOf(value), json);
    // Jupyter sorts the keys.
    const next = cell.children!.find(({ children }) => children![0].value > key) ?? cell.children!.at(-1)!;
    this.#splice(start + next.offset, start + next.offset, `"${key}": ${json},${this.#break(3)}`);
  }

  #insertText(index: number, cell: string): void {
    const cells = this.#cells;
    const gap = this.#break(2);
    const [at, before, after] = index < cells.length
      ? [cells[index].start, "", `,${gap}`]
      : cells.length
      ? [cells[index - 1].end, `,${gap}`, ""]
      : [this.#open, gap, this.#break(1)];
    this.#splice(at, cells.length ? at : this.text.indexOf("]", at), before + cell + after);
    cells.splice(index, 0, { start: at + before.length, end: at + before.length + cell.length });
  }

  #splice(from: number, to: number, text: string): void {
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    const growth = text.length - (to - from);
    for (const cell of this.#cells) {
      if (cell.start >= to) cell.start += growth;
      if (cell.end > to) cell.end += growth;
    }
  }

  #cellText(index: number): string {
    return this.text.slice(this.#cells[index].start, this.#cells[index].end);
  }

  #break(depth: number): string {
    return this.#newline + this.#indent.repeat(depth);
  }

  #format(value: unknown, depth: number): string {
    return JSON.stringify(value, sortKeys, this.#indent).replaceAll("\n", this.#break(depth));
  }
}

/** Where the cells lie in a valid notebook. A tree of the whole text could not be built in slices. */
async function findCells(text: string, pace: Pace): Promise<CellList> {
  const scanner = createScanner(text, true);
  let list!: CellList;
  let [depth, key, isInList] = [0, "", false];
  for (let count = 0; scanner.getPosition() < text.length; count++) {
    scanner.scan();
    const at = scanner.getTokenOffset();
    if (text[at] === '"' && depth === 1) key = scanner.getTokenValue();
    else if (text[at] === "{" || text[at] === "[") {
      if (++depth === 2) isInList = key === "cells";
      if (isInList && depth === 2) list = { open: at + 1, cells: [] };
      if (isInList && depth === 3) list.cells.push({ start: at, end: at });
    } else if ((text[at] === "}" || text[at] === "]") && depth-- === 3 && isInList) list.cells.at(-1)!.end = at + 1;
    if (count % 1000 === 0 && pace.due) await pace.rest();
  }
  return list;
}

/** Digits of the same length stand in for a bare NaN, so that every offset holds. */
function treeOf(text: string): Node {
  return parseTree(replaceNonFinite(text, (word) => "1".repeat(word.length)))!;
}

function propertyOf(object: Node, key: string): Node | undefined {
  return object.children!.findLast(({ children }) => children![0].value === key);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

/** A replacer for `JSON.stringify`. */
export function sortKeys(_key: string, value: unknown): unknown {
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1));
}
