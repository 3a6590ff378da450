// Which changes an undo takes back.
import { ToolError } from "../../base/error.ts";
import { listed } from "../../base/words.ts";
import { type Entry, type Journal, JOURNAL_LIMITS } from "./journal.ts";

/** With neither, the last change by a file tool that has not been taken back. */
export interface UndoTarget {
  id?: number;
  /** This change and every later one. */
  since?: number;
}

export interface Choice {
  /** The change that was asked for. */
  entry: Entry;
  /** Those whose steps are reversed, oldest first. */
  entries: Entry[];
  /** For a bare undo: what later commands have changed. */
  note?: string;
}

const NAMED_COMMANDS = 3;

export function revertedBy({ reverts, reverts_all }: Entry): number[] {
  return reverts_all ?? (reverts === undefined ? [] : [reverts]);
}

/** The journal's changes, newest first, each with the change that undid it. */
export function* withUndoing(journal: Journal): Generator<[Entry, by: number | undefined]> {
  const reverted = new Map<number, number>();
  for (const entry of journal.entries()) {
    const by = reverted.get(entry.id);
    yield [entry, by];
    for (const id of revertedBy(entry)) reverted.set(id, entry.id);
    if (by !== undefined) { for (const id of entry.parts ?? []) reverted.set(id, by); }
  }
}

export function choose(journal: Journal, { id, since }: UndoTarget): Choice {
  if (since !== undefined) return chooseSince(journal, since);
  const commands: Entry[] = [];
  for (const [entry, by] of withUndoing(journal)) {
    if (entry.id === id && by !== undefined) {
      throw new ToolError("nothing_to_undo", `Change ${id} was already undone. Undo change ${by} to redo it.`);
    }
    if (entry.id === id) return { entry, entries: [entry] };
    if (id !== undefined || by !== undefined || entry.backward) continue;
    if (entry.command === undefined) return { entry, entries: [entry], note: commandsNote(commands) };
    commands.push(entry);
  }
  const note = commandsNote(commands);
  throw note ? new ToolError("nothing_to_undo", `No file tool has a change to undo. ${note}`) : missing(id);
}

function chooseSince(journal: Journal, since: number): Choice {
  const all = [...journal.entries(since - 1)].reverse();
  if (all[0]?.id !== since) throw missing(since);
  const [damaged] = journal.damagedAfter(since);
  if (damaged) {
    throw new ToolError("damaged_state", `The record of change ${damaged} is damaged. Undo the others by id.`);
  }
  // A change and its undo cancel out, and a graph's entry stands for its steps' own.
  const standing = new Map<number, Entry>();
  for (const entry of all) {
    const reverted = revertedBy(entry);
    const cancels = reverted.length > 0 && reverted.every((id) => standing.has(id));
    for (const id of cancels ? reverted : entry.parts ?? []) standing.delete(id);
    if (!cancels) standing.set(entry.id, entry);
  }
  if (standing.size > 0) return { entry: all[0], entries: [...standing.values()] };
  throw new ToolError("nothing_to_undo", `Change ${since} and all later ones are already undone.`);
}

function commandsNote(commands: Entry[]): string | undefined {
  if (commands.length === 0) return undefined;
  const named = listed(commands.map(({ id, command }) => `change ${id} (${command})`), NAMED_COMMANDS);
  return `What later commands changed still stands: ${named}. Undo those by id, or with since.`;
}

function missing(id?: number): ToolError {
  const { changes, days, bytes } = JOURNAL_LIMITS;
  const what = id === undefined ? "There is no change to undo" : `There is no change ${id}`;
  const limits = `${changes} changes, ${days} days and ${bytes / 1024 / 1024} MB`;
  return new ToolError("nothing_to_undo", `${what} in this workspace. The journal keeps at most ${limits}.`);
}
