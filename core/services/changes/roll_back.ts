import { Pace } from "../../base/sleep.ts";
import { lstatIfPresent, parentOf } from "../../os/paths.ts";
import { type DiskAction, pathsOf, type Put } from "./action.ts";
import { fingerprint, hasFingerprint, walkTree } from "./fingerprint.ts";
import type { Entry, Journal } from "./journal.ts";
import * as disk from "./disk.ts";

/** The paths that one step works with. They follow from the record, so recovery finds them too. */
export interface Scratch {
  token: string;
  /** Beside the target. */
  draft: string;
  /** In the journal: what the step replaced. */
  saved: string;
  /** In the journal: the new content of a file that is written in place. */
  incoming: string;
  /** In the journal: present once a move between file systems has its whole copy. */
  crossing: string;
}

export function scratchOf(journal: Journal, entry: Entry, index: number): Scratch {
  const token = `${entry.token}-${index}`;
  const saved = journal.folder.pathOf(journal.slot(entry.id, index));
  const draft = disk.draftBeside(entry.steps[index].path, token);
  return { token, draft, saved, incoming: `${saved}.new`, crossing: `${saved}.crossing` };
}

/** A change that failed or was killed. */
export interface Interrupted {
  id: number;
  /** Absent if its record is damaged. */
  entry?: Entry;
  /** Where the journal keeps the older content, if a part could not be taken back. */
  setAside?: string;
}

/**
 * Takes back the change that failed or was killed, if there is one. It can itself be cut short.
 * Unless `strict`, a step that the system refuses is given up, so that it blocks no later change.
 */
export async function rollBack(journal: Journal, { strict = false } = {}): Promise<Interrupted | undefined> {
  const id = journal.pending();
  if (id === undefined) return undefined;
  const entry = journal.read(id);
  // Without progress no file was touched, whatever became of the record.
  let complete = entry !== undefined || journal.progress(id) === 0;
  const attempt = async (work: () => boolean | Promise<boolean>): Promise<void> => {
    try {
      if (!await work()) complete = false;
    } catch (error) {
      if (strict || disk.isFullDisk(error) || !(error instanceof Error && "code" in error)) throw error;
      complete = false;
    }
  };
  if (entry) {
    const pace = new Pace();
    // Drafts go first, since a full disk needs their space.
    await attempt(() => removeDrafts(journal, entry).then(() => true));
    for (let index = Math.min(journal.progress(id), entry.steps.length) - 1; index >= 0; index--) {
      await attempt(() => revert(entry.steps[index], scratchOf(journal, entry, index), journal));
      // What was given up must still be known if this is cut short.
      if (!complete) journal.setAside(id);
      journal.setProgress(id, index);
      if (pace.due) await pace.rest();
    }
    await attempt(() => removeDrafts(journal, entry).then(() => true));
    await disk.flushAll(entry.steps.flatMap(pathsOf).map(parentOf));
  }
  // What someone has changed since is left alone, and the journal keeps the older content.
  complete &&= !journal.isSetAside(id);
  if (complete) await journal.forget(id);
  else journal.setAside(id);
  await journal.finish();
  return complete && !entry
    ? undefined
    : { id, entry, setAside: complete ? undefined : journal.folder.pathOf(`${id}`) };
}

async function removeDrafts(journal: Journal, entry: Entry): Promise<void> {
  const pace = new Pace();
  for (const [index, step] of entry.steps.entries()) {
    const { token } = scratchOf(journal, entry, index);
    for (const path of pathsOf(step)) await disk.discardTree(disk.draftBeside(path, token));
    if (pace.due) await pace.rest();
  }
}

/** Says whether the step is now undone. It may have been done wholly, partly or not at all. */
async function revert(step: DiskAction, scratch: Scratch, journal: Journal): Promise<boolean> {
  const { path } = step;
  switch (step.kind) {
    case "mkdir":
      if (lstatIfPresent(path)?.isDirectory && [...Deno.readDirSync(path)].length === 0) Deno.removeSync(path);
      return true;
    case "rmdir":
      if (!lstatIfPresent(path)) disk.makeFolder(path, step.mode);
      return true;
    case "chmod":
      if (lstatIfPresent(path)?.isSymlink === false) disk.setMode(path, step.previous_mode);
      return true;
    case "put":
      return await revertPut(step, scratch);
    case "remove":
      if (step.replaced && lstatIfPresent(path)) return await isSameFile(path, scratch.saved);
      return await bringBack(path, scratch.saved, scratch);
    case "restore":
      return await bringBack(journal.folder.pathOf(step.from), path, scratch);
    case "move":
      // With both names in use, the move never happened, or someone has used the old name since.
      await bringBack(path, step.destination, scratch);
      return true;
  }
}

async function isSameFile(path: string, saved: string): Promise<boolean> {
  return !lstatIfPresent(saved) || await hasFingerprint(path, await fingerprint(saved));
}

async function revertPut(step: Put, { saved, incoming, token }: Scratch): Promise<boolean> {
  const { path, before, after } = step;
  if (before === null) {
    if (await hasFingerprint(path, after)) disk.discard(path);
    return true;
  }
  if (!await hasFingerprint(path, before)) {
    const inPlace = lstatIfPresent(incoming) && lstatIfPresent(path)?.isFile;
    if (!(inPlace ? disk.isMixOf(path, saved, incoming) : await hasFingerprint(path, after))) return false;
    await (inPlace ? disk.overwriteInPlace(saved, path) : disk.relocate(saved, path, token));
  }
  if (step.mode !== undefined && step.previous_mode !== undefined) disk.setMode(path, step.previous_mode);
  return true;
}

async function bringBack(home: string, away: string, { token, crossing }: Scratch): Promise<boolean> {
  if (!lstatIfPresent(away)) return true;
  if (!lstatIfPresent(home)) {
    await disk.relocate(away, home, token);
    return true;
  }
  if (!lstatIfPresent(crossing)) return false;
  // The copy was whole, and the original was partly removed.
  if (!lstatIfPresent(home)!.isDirectory && !await hasFingerprint(home, await fingerprint(away))) return false;
  // A folder that someone has since replaced with a link or a file cannot be filled again.
  for await (const { below, info } of walkTree(away)) {
    if (info.isDirectory && lstatIfPresent(home + below)?.isDirectory === false) return false;
  }
  await disk.copyMissing(away, home);
  disk.discard(away);
  return true;
}
