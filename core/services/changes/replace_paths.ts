import { childOf, lstatIfPresent } from "../../os/paths.ts";
import type { Files } from "../files.ts";
import type { Changed, Remove } from "./change.ts";
import { draftBeside, nearestFolder, newToken } from "./disk.ts";
import { change } from "./engine.ts";
import { Journal } from "./journal.ts";
import type { Placement } from "./plan_changes.ts";

/** What a real path is to hold. None may lie inside another. */
export interface Replacement {
  path: string;
  /** Makes the file, link or folder at `draft`. Without it, the path is only removed. */
  make?(draft: string): Promise<void>;
}

/** The drafts are filled before any lock is taken, in one folder on each file system. */
export async function replacePaths(files: Files, replacements: readonly Replacement[]): Promise<Changed> {
  using drafts = new DisposableStack();
  const folders = new Map<number, string>();
  const changes: (Remove | Placement)[] = [];
  for (const [index, { path, make }] of replacements.entries()) {
    files.resolveEntry(path, "write");
    if (lstatIfPresent(path)) changes.push({ kind: "remove", path });
    if (!make) continue;
    const parent = nearestFolder(path);
    const { dev } = Deno.statSync(parent);
    if (!folders.has(dev)) {
      const token = newToken();
      folders.set(dev, draftBeside(childOf(parent, "file"), token));
      drafts.use(Journal.open(files.scope).watchDraft(token, folders.get(dev)!));
      Deno.mkdirSync(folders.get(dev)!, { mode: 0o700 });
    }
    const draft = childOf(folders.get(dev)!, String(index));
    await make(draft);
    changes.push({ kind: "place", path, draft });
  }
  return await change(files, changes, { automatic: true });
}
