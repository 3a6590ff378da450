/**
 * A file, link or folder at one moment. A folder's entry is the snapshot of all below it. Entries never change, and two
 * snapshots share those that stayed the same, so keeping an old one and comparing it cost only what changed.
 */
export interface Entry {
  readonly name: string;
  /** `other` is a FIFO, socket or device. `unreadable` is what the system refused, or a name that is not UTF-8. */
  readonly kind: "file" | "link" | "folder" | "other" | "unreadable";
  /** The permission bits. */
  readonly mode: number;
  readonly size: number;
  /**
   * A file's SHA-256, or a link's target. A folder's covers the names, kinds and hashes below it, and of the modes
   * only whether a file is executable, so that it is the same in another checkout.
   */
  readonly hash: string;
  readonly ino: number;
  readonly mtime: number;
  readonly ctime: number;
  /** It was so new that it could change again and keep its times, so the next look reads it again. */
  readonly racy?: true;
  /** It has another name, through which it can change with no event here. */
  readonly hardLinked?: true;
  /** A folder's, in order of name. */
  readonly entries?: readonly Entry[];
  /** How many are below a folder: all entries, those that are no folder, and those that are no file either. */
  readonly counts?: { all: number; leaves: number; unusual: number };
  /** A folder that was only searched, and is no part of the selection itself. */
  readonly searched?: true;
}

/** One path in two snapshots. The side on which it does not exist is missing. */
export interface Difference {
  /** From the top, which is the empty path. */
  path: string;
  before?: Entry;
  after?: Entry;
}

export function pathBelow(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

/** The top and all below it with their paths, parents first. `enters` can pass over what a folder holds. */
export function* walk(
  top: Entry | undefined,
  enters: (folder: Entry) => boolean = () => true,
): Generator<[path: string, entry: Entry]> {
  for (const pending: [string, Entry][] = top ? [["", top]] : []; pending.length;) {
    const [path, entry] = pending.pop()!;
    if (!entry.searched) yield [path, entry];
    if (!entry.entries || !enters(entry)) continue;
    for (const inner of entry.entries.toReversed()) pending.push([pathBelow(path, inner.name), inner]);
  }
}

/** The entry at a path from the top. */
export function entryAt(top: Entry | undefined, path: string): Entry | undefined {
  const names = path === "" ? [] : path.split("/");
  return names.reduce((folder, name) => folder?.entries?.find((it) => it.name === name), top);
}

/**
 * Every path that was made or removed, or whose kind, mode or content changed, parents first.
 * With `touched`, also the files that were written and hold what they held.
 */
export function differences(before?: Entry, after?: Entry, { touched = false } = {}): Difference[] {
  const found: Difference[] = [];
  const differ = (old?: Entry, now?: Entry): boolean => {
    if (!old || !now) return old !== now;
    if (old.kind !== now.kind || old.mode !== now.mode) return true;
    return old.kind !== "folder" && (old.hash !== now.hash || (touched && !isSameInode(old, now)));
  };
  const compare = (path: string, old?: Entry, now?: Entry): void => {
    if (old === now) return;
    const [before, after] = [old, now].map((it) => it?.searched ? undefined : it);
    if (differ(before, after)) found.push({ path, before, after });
    const [left, right] = [old?.entries ?? [], now?.entries ?? []];
    for (let l = 0, r = 0; l < left.length || r < right.length;) {
      const name = r === right.length || (l < left.length && left[l].name < right[r].name)
        ? left[l].name
        : right[r].name;
      const a = left[l]?.name === name ? left[l++] : undefined;
      const b = right[r]?.name === name ? right[r++] : undefined;
      if (a !== b) compare(pathBelow(path, name), a, b);
    }
  };
  compare("", before, after);
  return found;
}

/** Whether the file system recorded no write between the two. */
export function isSameInode(a: Entry, b: Entry): boolean {
  return a.ino === b.ino && a.size === b.size && a.mtime === b.mtime && a.ctime === b.ctime;
}
