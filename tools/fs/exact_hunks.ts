// Applies hunks byte for byte, where `git apply` would put them. Lines are byte strings that keep their newline.
import { withoutEnding } from "../../core/kit/files.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { textOf } from "./byte_string.ts";
import { ambiguousHunk } from "./hunks.ts";
import type { DiffHunk } from "./unified_diff.ts";

interface Placed {
  at: number;
  old: string[];
  wanted: string[];
}

export interface Applied {
  content: string;
  /** A hunk without context went where git puts it only with `--unidiff-zero`. */
  unanchored: boolean;
}

/** The lines that a hunk has before (`-`) or after (`+`). */
export function sideOf({ lines }: DiffHunk, mark: "-" | "+"): string[] {
  const side: string[] = [];
  lines.forEach((line, index) => {
    if (line[0] === " " || line[0] === mark) side.push(line.slice(1) + (lines[index + 1]?.[0] === "\\" ? "" : "\n"));
  });
  return side;
}

export function lacksContext(hunks: readonly DiffHunk[]): boolean {
  return hunks.every(({ lines }) => lines.every((line) => line[0] !== " "));
}

export class ExactFile {
  readonly #lines: string[];
  #places?: Map<string, number[]>;

  constructor(readonly path: string, content: string) {
    this.#lines = content === "" ? [] : content.split(/(?<=\n)/);
  }

  /** `undefined` where git would refuse. It throws where git would guess between several places. */
  apply(hunks: readonly DiffHunk[]): Applied | undefined {
    const lines = this.#lines;
    const zero = lacksContext(hunks);
    const taken = new Uint8Array(lines.length);
    const placed: Placed[] = [];
    let [cursor, drift, growth, inOrder, unanchored] = [0, 0, 0, true, false];
    for (const [number, hunk] of hunks.entries()) {
      const [old, wanted] = [sideOf(hunk, "-"), sideOf(hunk, "+")];
      const [start, newStart] = hunk.starts!;
      const isFree = (at: number): boolean => this.#holds(old, at) && !taken.subarray(at, at + old.length).includes(1);
      // A hunk from the first line must be at the start, and one with no context after it at the end.
      const endsFile = hunk.lines.findLast((line) => line[0] !== "\\")?.[0] !== " ";
      const isAnchored = (at: number): boolean =>
        (start > 0 || at === 0) && (!endsFile || at + old.length === lines.length);
      const joinsLines = (at: number): boolean =>
        lines[at - 1]?.endsWith("\n") === false ||
        (wanted.at(-1)?.endsWith("\n") === false && at + old.length < lines.length);
      const fits = (at: number): boolean => isFree(at) && (zero || isAnchored(at));
      // git looks outwards from the new line number, and patch(1) from where the last hunk suggests.
      const [first, expected] = [newStart - growth, start + drift];
      let at = expected;
      if (!inOrder || first !== expected || !fits(expected)) {
        const all = (old.length > 0 ? this.#candidates(old) : [...new Set([first, expected])]).filter(fits);
        if (all.length === 0) return undefined;
        const distance = (at: number): number => at < cursor ? first - cursor : Math.abs(at - first - 0.25);
        at = all.reduce((best, it) => distance(it) < distance(best) ? it : best);
        const stated = [expected, start].find(isFree);
        if (all.length > 1 ? at !== stated || !inOrder : stated !== undefined && stated !== at && start > 0) {
          const shown = lines.map((line) => withoutEnding(textOf(line)));
          const places = [...new Set([...stated === undefined ? [] : [stated], ...all])].filter((it) => it in lines);
          throw ambiguousHunk(`Hunk ${number + 1} of ${this.path}`, shown, places);
        }
      }
      if (joinsLines(at)) {
        const cause = `Hunk ${number + 1} of ${this.path} would join two lines, for lack of a last newline.`;
        throw new ToolError("patch_conflict", `${cause} Read the file again.`);
      }
      taken.fill(1, at, at + old.length);
      placed.push({ at, old, wanted });
      inOrder &&= at >= cursor;
      unanchored ||= !isAnchored(at);
      [cursor, drift] = [at + old.length, at - start];
      growth += wanted.length - old.length;
    }
    const content = this.#joined(placed);
    return content === undefined ? undefined : { content, unanchored };
  }

  /** Whether the file has these lines anywhere. */
  has(old: string[]): boolean {
    return old.length === 0 || this.#candidates(old).some((at) => this.#holds(old, at));
  }

  #holds(old: string[], at: number): boolean {
    return at >= 0 && at + old.length <= this.#lines.length && old.every((it, index) => it === this.#lines[at + index]);
  }

  /** Where the lines could start, going by the rarest of them. */
  #candidates(old: string[]): number[] {
    const places = this.#places ??= Map.groupBy(this.#lines.keys(), (at) => this.#lines[at]);
    const lists = old.map((line) => places.get(line) ?? []);
    const rarest = lists.reduce((best, list, index) => list.length < lists[best].length ? index : best, 0);
    return lists[rarest].map((at) => at - rarest);
  }

  #joined(placed: Placed[]): string | undefined {
    let [content, next] = ["", 0];
    for (const { at, old, wanted } of placed.sort((a, b) => a.at - b.at)) {
      if (at < next) return undefined;
      content += this.#lines.slice(next, at).join("") + wanted.join("");
      next = at + old.length;
    }
    return content + this.#lines.slice(next).join("");
  }
}
