import { IN, Inotify } from "./inotify.ts";
import { childOf, ifPresent } from "./paths.ts";

const WRITES = IN.CLOSE_WRITE | IN.MODIFY | IN.CREATE | IN.DELETE | IN.MOVED_FROM | IN.MOVED_TO;
const MASK = WRITES | IN.CLOSE_NOWRITE;

/** Files by their real paths. */
export interface Accesses {
  read: Set<string>;
  written: Set<string>;
  /** Those of the written ones that did not exist before. */
  created: Set<string>;
  /** The kernel's queue ran over, so some are missing. */
  overflowed: boolean;
}

/** Which files below some folders any process opens and writes, from Linux's inotify. */
export class AccessWatch {
  /** Folders that could not be watched, as at the system's limit. */
  readonly unwatched: string[] = [];
  readonly #folders = new Map<number, string>();
  #accesses = noAccesses();

  private constructor(readonly inotify: Inotify, readonly enters: (folder: string) => boolean) {}

  /** `undefined` where the system has no inotify. */
  static open(enters: (folder: string) => boolean): AccessWatch | undefined {
    const inotify = Inotify.open();
    return inotify && new AccessWatch(inotify, enters);
  }

  /** Watches a folder and those below it, and yields after each. `found` is told of the files in them. */
  *add(top: string, found?: (file: string) => void): Generator<void> {
    for (const pending = [top]; pending.length;) {
      const folder = pending.pop()!;
      const watch = this.inotify.watch(folder, MASK);
      if (watch !== undefined) this.#folders.set(watch, folder);
      const entries = listed(folder);
      if (watch === undefined && entries.length) this.unwatched.push(folder);
      for (const { name, isDirectory } of entries) {
        if (!isDirectory) found?.(childOf(folder, name));
        else if (this.enters(childOf(folder, name))) pending.push(childOf(folder, name));
      }
      yield;
    }
  }

  /** Empties the kernel's queue, which holds only some thousand events. Call it often. */
  drain(): void {
    const { read, written, created } = this.#accesses;
    const made = (path: string): void => {
      if (!written.has(path) && !read.has(path)) created.add(path);
      written.add(path);
    };
    const newFolders: string[] = [];
    for (const { watch, mask, name } of this.inotify.events()) {
      if (mask & IN.OVERFLOW) this.#accesses.overflowed = true;
      const folder = this.#folders.get(watch);
      if (folder === undefined || name === "") continue;
      const path = childOf(folder, name);
      const appeared = mask & (IN.CREATE | IN.MOVED_TO);
      if (mask & IN.ISDIR) {
        if (appeared && this.enters(path)) newFolders.push(path);
      } else if (appeared) made(path);
      else (mask & WRITES ? written : read).add(path);
    }
    // What was put in a new folder before its watch began raised no event.
    for (const folder of newFolders) Array.from(this.add(folder, made));
  }

  /** What has happened since the last call. */
  take(): Accesses {
    this.drain();
    const taken = this.#accesses;
    this.#accesses = noAccesses();
    return taken;
  }

  close(): void {
    this.inotify.close();
  }
}

function noAccesses(): Accesses {
  return { read: new Set(), written: new Set(), created: new Set(), overflowed: false };
}

function listed(folder: string): Deno.DirEntry[] {
  try {
    return ifPresent(() => [...Deno.readDirSync(folder)]) ?? [];
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return [];
    throw error;
  }
}
