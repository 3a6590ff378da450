import { abortable, Pace } from "../../base/sleep.ts";
import { acquireLock } from "../../os/file_lock.ts";
import { parentOf } from "../../os/paths.ts";
import { hasCode, nearestFolder } from "./disk.ts";
import type { Journal } from "./journal.ts";

/** Each lock holds a descriptor, and a process may have as few as 256. */
const LOCKED_FOLDERS = 32;

/** The last in line for each journal, so that the calls of one process take turns in order, without polling. */
const queues = new Map<string, Promise<unknown>>();

/** Runs the work while no other change to this workspace is under way, in any process. */
export async function withJournalLock<T>(journal: Journal, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const { path } = journal.folder;
  const earlier = queues.get(path) ?? Promise.resolve();
  const { promise: done, resolve: release } = Promise.withResolvers<void>();
  queues.set(path, Promise.all([earlier, done]).then(() => {}));
  try {
    await abortable(earlier, signal);
    using file = journal.openLock();
    await acquireLock(file, true, signal);
    return await work();
  } finally {
    release();
  }
}

/**
 * Locks the folders that hold these paths, which also keeps out a hanzo with another workspace or home.
 * In the folders past the limit, such a hanzo is caught as any other program is, by the check before each rename.
 */
export async function lockFolders(paths: readonly string[], signal: AbortSignal): Promise<Disposable> {
  using held = new DisposableStack();
  const seen = new Set<string>();
  const onePerParent = new Map(paths.map((path) => [parentOf(path), path])).values();
  // One order for everyone rules out deadlock.
  for (
    const folder of [...new Set(await new Pace(signal).map(onePerParent, nearestFolder))].sort().slice(
      0,
      LOCKED_FOLDERS,
    )
  ) {
    try {
      const file = held.use(Deno.openSync(folder));
      const { dev, ino } = file.statSync();
      if (seen.size < seen.add(`${dev}:${ino}`).size) await acquireLock(file, true, signal);
    } catch (error) {
      // NFS cannot lock a folder. The journal's lock and the check before each rename still hold.
      if (!hasCode(error, "EBADF", "ENOLCK", "ENOTSUP", "EOPNOTSUPP", "EACCES", "ENOENT")) throw error;
    }
  }
  return held.move();
}
