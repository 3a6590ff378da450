// Counting, pruning and clearing the local cache.
import { writeUnflushed } from "../../../core/kit/snapshot.ts";
import { parentOf, StateFolder } from "../../../core/kit/system.ts";
import { Pace, ToolError } from "../../../core/kit/tool.ts";
import { type LocalCache, SIZES } from "./local.ts";

/** Content this new may belong to a result that another process is still writing. */
const YOUNG_MS = 3600_000;
/** A checkout's records and snapshots go when no task has run there for this long. */
const UNUSED_PROJECT_MS = 30 * 86_400_000;
/** Pruning leaves some room, or a full cache would be pruned after every run. */
const FILL = 0.8;

interface Stored {
  name: string;
  bytes: number;
  usedAt: number;
}

export async function usageOf(cache: LocalCache): Promise<{ results: number; bytes: number }> {
  const [results, content] = [await listed(cache.results), await listedContent(cache)];
  return { results: results.length, bytes: sum(results) + sum(content) };
}

/** Removes the results that were used longest ago, and the content that only they need. */
export async function prune(cache: LocalCache, maxBytes: number): Promise<void> {
  const [results, content] = [await listed(cache.results), await listedContent(cache)];
  let total = sum(results) + sum(content);
  if (total > maxBytes) total = await evict(cache, results, content, maxBytes);
  writeUnflushed(cache.folder, SIZES, `${total}\n`);
  const projects = new StateFolder(parentOf(cache.folder.path)).folder("tasks");
  for (const { name, usedAt } of await listed(projects)) {
    if (Date.now() - usedAt > UNUSED_PROJECT_MS) projects.remove(name);
  }
}

/** Leaves the folder itself, which may be a mount or a link. */
export function clear({ folder }: LocalCache): void {
  for (const name of ["results", "content", SIZES]) folder.remove(name);
}

async function evict(cache: LocalCache, results: Stored[], content: Stored[], maxBytes: number): Promise<number> {
  const sizes = new Map(content.map(({ name, bytes }) => [name.slice(3), bytes]));
  const [kept, dropped] = [new Set<string>(), new Set<string>()];
  let total = 0;
  let full = false;
  for (const { name, bytes } of results.sort((a, b) => b.usedAt - a.usedAt)) {
    const needed = await neededBy(cache, name);
    const added = [...needed ?? []].reduce((sum, hash) => sum + (kept.has(hash) ? 0 : sizes.get(hash) ?? 0), bytes);
    // One result that is too large by itself pushes out no other.
    full ||= total > 0 && added <= maxBytes && total + added > maxBytes * FILL;
    const stays = needed && !full && added <= maxBytes;
    for (const hash of needed ?? []) (stays ? kept : dropped).add(hash);
    if (stays) total += added;
    else cache.results.remove(name);
  }
  for (const { name, bytes, usedAt } of content) {
    if (kept.has(name.slice(3))) continue;
    if (dropped.has(name.slice(3)) || Date.now() - usedAt > YOUNG_MS) cache.content.folder.remove(name);
    else total += bytes;
  }
  return total;
}

/** `undefined` for a damaged result. One that a newer hanzo wrote ages like any other. */
async function neededBy(cache: LocalCache, name: string): Promise<Set<string> | undefined> {
  try {
    const result = cache.read(name);
    return result && await cache.contentOf(result);
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return error.code === "newer_format" ? new Set() : undefined;
  }
}

function listed(folder: StateFolder, names = folder.list()): Promise<Stored[]> {
  return new Pace().map(names, (name) => {
    const info = folder.stat(name);
    return { name, bytes: info?.size ?? 0, usedAt: info?.mtime?.getTime() ?? 0 };
  });
}

function listedContent({ content: { folder } }: LocalCache): Promise<Stored[]> {
  return listed(folder, folder.list().flatMap((top) => folder.folder(top).list().map((name) => `${top}/${name}`)));
}

function sum(all: Stored[]): number {
  return all.reduce((total, { bytes }) => total + bytes, 0);
}
