// Which of the differences around a command are its own, and can be taken back.
import { isWithin, lstatIfPresent, relativeWithin } from "../../os/paths.ts";
import { type Difference, differences, type Entry, entryAt, walk } from "../../os/snapshot/entry.ts";
import { type DiskAction, lineage, pathsOf } from "../changes/action.ts";
import { isSha256 } from "../changes/fingerprint.ts";
import { type Coverage, isLarge } from "./coverage.ts";

/** The kernel's clock for file times lags by a few milliseconds. */
const CLOCK_LAG_MS = 20;

/** Paths are real. */
export interface Attributed {
  own: Difference[];
  /** What it did to files before another call changed them. */
  early: Difference[];
  moves: { from: string; to: string; entry: Entry }[];
  /** What changed, and is not covered. */
  uncovered: string[];
}

/** What other calls did to one file: its hash after each of their steps, and first before them. `null` is no file. */
type States = (string | null | undefined)[];

export function attribute(
  coverage: Coverage,
  [before, after]: [Entry, Entry],
  others: readonly DiskAction[],
  startedAt: number,
): Attributed {
  const { files, trees, folders } = touchedBy(others);
  const all = differences(before, after).filter(({ path }) => path !== "")
    .map((it) => ({ ...it, path: coverage.realPath(it.path) }))
    .filter(({ path }) => !files.has(path) && !folders.has(path))
    .filter(({ path }) => trees.size === 0 || !lineage(path).some((it) => trees.has(it)));
  const found: Attributed = { own: [], early: [], moves: findMoves(all), uncovered: [] };
  const passed = new Set(found.moves.flatMap(({ from, to }) => [from, to]));
  let inodes: Set<number> | undefined;
  const wasCovered = (ino: number): boolean =>
    (inodes ??= new Set(walk(before).filter(([, it]) => !isLarge(it)).map(([, it]) => it.ino))).has(ino);
  for (const difference of all) {
    const { path, before, after } = difference;
    if (passed.size > 0 && lineage(path).some((it) => passed.has(it))) continue;
    const isOdd = [before, after].some((it) => it?.kind === "other" || it?.kind === "unreadable");
    // To remove it would lose the only copy of what came from an ignored folder, or from outside.
    const cameIn = !before && !after!.hardLinked && isOlder(path, startedAt) && !wasCovered(after!.ino);
    if (!isOdd && !cameIn && !isLarge(before ?? after!)) {
      if (!after || !isLarge(after) || !coverage.ignores(path)) found.own.push(difference);
      continue;
    }
    passed.add(path);
    const isSocket = [before, after].every((it) => !it || it.kind === "other");
    if (!isSocket && !coverage.ignores(path, after?.kind === "folder")) found.uncovered.push(path);
  }
  for (const [path, states] of files) {
    if (!coverage.reaches(path) || lineage(path).some((it) => trees.has(it))) continue;
    const sides = [before, after].map((tree) => entryAt(tree, relativeWithin(coverage.scope.workspace, path)));
    if (sides.every((it) => !it || (it.kind === "file" && !isLarge(it)))) splitAround(found, path, states, sides);
  }
  return found;
}

/** Gives the command what happened to a file before and after the other calls' changes to it. */
function splitAround(found: Attributed, path: string, states: States, [before, after]: (Entry | undefined)[]): void {
  const like = after ?? before ?? { name: "", kind: "file", mode: 0o600, size: 0, ino: 0, mtime: 0, ctime: 0 };
  const fileWith = (hash: string | null): Entry | undefined => hash === null ? undefined : { ...like, hash };
  const [first, last] = [states[0], states.at(-1)];
  if (first !== undefined && !states.includes(before?.hash ?? null)) {
    found.early.push({ path, before, after: fileWith(first) });
  }
  if (last !== undefined && last !== (after?.hash ?? null)) found.own.push({ path, before: fileWith(last), after });
}

function touchedBy(
  steps: readonly DiskAction[],
): { files: Map<string, States>; trees: Set<string>; folders: Set<string> } {
  const [files, trees, folders] = [new Map<string, States>(), new Set<string>(), new Set<string>()];
  for (const step of steps) {
    if (step.kind === "put" && isSha256(step.after)) files.getOrInsert(step.path, [step.before]).push(step.after);
    else if (step.kind === "remove" && step.before && isSha256(step.before)) {
      files.getOrInsert(step.path, [step.before]).push(null);
    } else if (step.kind === "mkdir" || step.kind === "rmdir" || step.kind === "chmod") folders.add(step.path);
    else for (const path of pathsOf(step)) trees.add(path);
  }
  return { files, trees, folders };
}

/** A file or folder that is now elsewhere, and otherwise the same. Moving it back also brings what is not covered in it. */
function findMoves(all: readonly Difference[]): Attributed["moves"] {
  const isMovable = ({ kind }: Entry): boolean => kind === "file" || kind === "folder" || kind === "link";
  const gone = new Map(
    all.filter(({ before, after }) => !after && isMovable(before!)).map((it) => [it.before!.ino, it]),
  );
  const moves: Attributed["moves"] = [];
  const [sources, holders] = [new Set<string>(), new Set<string>()];
  for (const { path, before, after } of gone.size > 0 ? all : []) {
    const source = before || isWithin(moves.at(-1)?.to ?? "\0", path) ? undefined : gone.get(after!.ino);
    // A new file may be given the inode of one that was just removed, but not its time.
    if (!source || source.before!.mtime !== after!.mtime || differences(source.before, after).length > 0) continue;
    const above = lineage(source.path);
    if (holders.has(source.path) || above.some((it) => sources.has(it))) continue;
    sources.add(source.path);
    for (const folder of above) holders.add(folder);
    moves.push({ from: source.path, to: path, entry: after! });
  }
  return moves;
}

/** Elsewhere than on Linux, a copy can take over its source's time of birth. */
function isOlder(path: string, than: number): boolean {
  const born = Deno.build.os === "linux" ? lstatIfPresent(path)?.birthtime?.getTime() : undefined;
  return Boolean(born) && born! < than - CLOCK_LAG_MS;
}
