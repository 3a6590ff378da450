import { CHANGES, IN, Inotify } from "../inotify.ts";

/** A user may have only 128 inotify instances, so every scanner of a process shares one. */
let shared:
  | { inotify: Inotify; listeners: Map<number, Map<FolderEvents, string>>; users: Set<FolderEvents> }
  | undefined;

/** Collects which names were touched in one scanner's folders. Paths are from the scanner's top. */
export class FolderEvents {
  readonly #watches = new Map<string, number>();
  #touched? = new Map<string, Set<string>>();

  /** `undefined` where the system sends none. */
  static open(): FolderEvents | undefined {
    const inotify = shared?.inotify ?? Inotify.open();
    if (!inotify) return undefined;
    const events = new FolderEvents();
    (shared ??= { inotify, listeners: new Map(), users: new Set() }).users.add(events);
    return events;
  }

  /** Whether every change in the folder will be reported from now on. */
  watch(path: string, real: string): boolean {
    const { inotify, listeners } = shared!;
    // A write through a memory map shows only when the file is closed.
    const watch = inotify.seesEveryWrite(real) ? inotify.watch(real, CHANGES | IN.CLOSE_WRITE) : undefined;
    if (this.#watches.get(path) !== watch) this.#unwatch(path);
    if (watch === undefined) return false;
    const paths = listeners.get(watch) ?? new Map<FolderEvents, string>();
    // The folder has moved.
    if (paths.has(this)) this.#watches.delete(paths.get(this)!);
    listeners.set(watch, paths.set(this, path));
    this.#watches.set(path, watch);
    return true;
  }

  isWatched(path: string): boolean {
    return this.#watches.has(path);
  }

  /** The names touched since the last call, by folder, with the empty name for itself. `undefined` if some were lost. */
  take(): Map<string, Set<string>> | undefined {
    const { inotify, listeners, users } = shared!;
    for (const { watch, mask, name } of inotify.events()) {
      if (mask & IN.OVERFLOW) { for (const user of users) user.#touched = undefined; }
      for (const [user, path] of listeners.get(watch) ?? []) {
        user.#touched?.set(path, (user.#touched.get(path) ?? new Set<string>()).add(name));
        if (mask & IN.IGNORED) user.#unwatch(path);
      }
    }
    const touched = this.#touched;
    this.#touched = new Map();
    return touched;
  }

  close(): void {
    for (const path of this.#watches.keys()) this.#unwatch(path);
    shared!.users.delete(this);
    if (shared!.users.size > 0) return;
    shared!.inotify.close();
    shared = undefined;
  }

  #unwatch(path: string): void {
    const { inotify, listeners } = shared!;
    const watch = this.#watches.get(path);
    if (watch === undefined) return;
    this.#watches.delete(path);
    listeners.get(watch)!.delete(this);
    if (listeners.get(watch)!.size > 0) return;
    listeners.delete(watch);
    inotify.unwatch(watch);
  }
}
