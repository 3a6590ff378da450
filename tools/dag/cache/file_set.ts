import { type Entry, entryAt, walk } from "../../../core/kit/snapshot.ts";
import { childOf, isWithin, relativeWithin } from "../../../core/kit/system.ts";
import { joined, type Pattern } from "./patterns.ts";

/** A tree that a pattern leads to: its root, or the target of a link below it. */
export interface Part {
  pattern: Pattern;
  /** Where it lies, from the pattern's root. */
  path: string;
  real: string;
  tree?: Entry;
}

export interface SelectedFile {
  /** From the step's folder. */
  path: string;
  real: string;
  entry: Entry;
}

/** What a step's `inputs` or `outputs` select, at one moment. */
export class FileSet {
  /** Covers the names, kinds, content and executable bits, and is the same in another checkout. */
  readonly digest: string;

  constructor(readonly patterns: readonly Pattern[], readonly parts: readonly Part[]) {
    this.digest = parts.map(({ pattern, path, tree }) =>
      JSON.stringify([joined(pattern.base, path), tree?.kind, tree?.kind === "file" && tree.mode & 0o100, tree?.hash])
    ).join("");
  }

  /** The patterns that select no file. With `orFolder`, an empty folder that is named outright will do. */
  unmatched({ orFolder = false } = {}): string[] {
    const matches = ({ pattern, path, tree }: Part): boolean => {
      if (tree && orFolder && pattern.literal) return true;
      if (tree?.counts && tree.counts.leaves > tree.counts.unusual) return true;
      return walk(tree).some(([inner, { kind }]) => kind !== "folder" && pattern.selects(joined(path, inner)));
    };
    return this.patterns.filter((it) => !this.parts.some((part) => part.pattern === it && matches(part)))
      .map(({ text }) => text);
  }

  /** Parents come first. What several patterns select comes once. */
  files(): SelectedFile[] {
    const all = new Map<string, SelectedFile>();
    for (const { pattern, path: top, real, tree } of this.parts) {
      for (const [inner, entry] of walk(tree)) {
        if (inner === "" && top === "" && !pattern.literal) continue;
        const path = joined(pattern.base, joined(top, inner)) || ".";
        all.set(path, { path, real: inner === "" ? real : childOf(real, inner), entry });
      }
    }
    return [...all.values()];
  }

  /** Whether a real path is a folder that holds something selected. */
  leadsInto(real: string): boolean {
    return this.parts.some(({ real: top, tree }) =>
      top !== real && isWithin(top, real) && Boolean(entryAt(tree, relativeWithin(top, real))?.counts?.leaves)
    );
  }

  /** Whether a real path is selected, or would be if it existed. */
  covers(real: string): boolean {
    return this.parts.some(({ pattern, path, real: top }) =>
      isWithin(top, real) && pattern.selects(joined(path, top === real ? "" : relativeWithin(top, real)))
    );
  }
}
