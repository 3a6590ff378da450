// Writes differences as the steps that a file tool would have taken, so that one undo serves both.
import type { Difference, Entry } from "../../os/snapshot/entry.ts";
import type { DiskAction } from "../changes/action.ts";
import { fingerprint, fingerprintOfLink } from "../changes/fingerprint.ts";
import type { Attributed } from "./attribution.ts";
import { isLarge } from "./coverage.ts";

/** A step, with the file or link that it replaced. */
export type PastStep = DiskAction & { replaces?: Entry };

const OWNER = 0o700;
const OWNER_WRITES = 0o200;

/** In an order in which they could have been taken: a name is freed before it is used. */
export async function stepsOf(
  differences: readonly Difference[],
  moves: Attributed["moves"] = [],
): Promise<PastStep[]> {
  const [opens, removals, folders, emptied, writes, closes]: PastStep[][] = [[], [], [], [], [], []];
  for (const { path, before, after } of differences) {
    const [wasFolder, isFolder] = [before?.kind === "folder", after?.kind === "folder"];
    const chmod = (steps: PastStep[], previous_mode: number, mode: number): void => {
      if (mode !== previous_mode) steps.push({ kind: "chmod", path, mode, previous_mode });
    };
    // Nothing can be put back into a read-only folder, so an undo opens it first and closes it last.
    if (wasFolder) chmod(opens, before!.mode, before!.mode | OWNER);
    if (isFolder) chmod(closes, (wasFolder ? before! : after!).mode | OWNER, after!.mode);
    if (wasFolder && !isFolder) emptied.push({ kind: "rmdir", path, mode: before!.mode | OWNER });
    const [old, now] = [wasFolder ? undefined : before, isFolder ? undefined : after];
    const isSameFile = old?.kind === "file" && now?.kind === "file";
    if (isSameFile && old.hash === now.hash) {
      chmod(writes, old.mode, now.mode);
    } else if (isSameFile && old.mode & OWNER_WRITES) {
      writes.push({ kind: "put", path, before: old.hash, after: await fingerprintOf(path, now), replaces: old });
      chmod(writes, old.mode, now.mode);
    } else {
      if (old) removals.push({ kind: "remove", path, before: await fingerprintOf(path, old), replaces: old });
      if (now) writes.push({ kind: "put", path, before: null, after: await fingerprintOf(path, now) });
    }
    // Undo leaves a new folder that holds what is not covered.
    if (isFolder && !wasFolder) folders.push({ kind: "mkdir", path, implied: true });
  }
  const moved: PastStep[] = [];
  for (const { from, to, entry } of moves) {
    const after = entry.kind === "folder" || isLarge(entry) ? undefined : await fingerprintOf(to, entry);
    moved.push({ kind: "move", path: from, destination: to, after });
  }
  return [opens, removals, folders, moved, emptied.reverse(), writes, closes.reverse()].flat();
}

function fingerprintOf(path: string, entry: Entry): string | Promise<string> {
  return entry.kind === "link" ? fingerprintOfLink(entry.hash) : isLarge(entry) ? fingerprint(path) : entry.hash;
}
