// Linux queues an event before the call that caused it returns, so reading the queue directly misses no finished
// write. Deno's watcher delivers events some time later, which would let a query see an old project.
import { cString } from "./text.ts";

const NONBLOCK_AND_CLOEXEC = 0o4000 | 0o2000000;
/** The kinds of event, as bits. */
export const IN = {
  MODIFY: 0x2,
  ATTRIB: 0x4,
  CLOSE_WRITE: 0x8,
  CLOSE_NOWRITE: 0x10,
  MOVED_FROM: 0x40,
  MOVED_TO: 0x80,
  CREATE: 0x100,
  DELETE: 0x200,
  DELETE_SELF: 0x400,
  MOVE_SELF: 0x800,
  OVERFLOW: 0x4000,
  IGNORED: 0x8000,
  ISDIR: 0x40000000,
};
export const CHANGES = IN.MODIFY | IN.ATTRIB | IN.MOVED_FROM | IN.MOVED_TO | IN.CREATE | IN.DELETE | IN.DELETE_SELF |
  IN.MOVE_SELF;
const HEADER_BYTES = 16;
/** What `statfs` calls ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x1021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e];

const SYMBOLS = {
  inotify_init1: { parameters: ["i32"], result: "i32" },
  inotify_add_watch: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  inotify_rm_watch: { parameters: ["i32", "i32"], result: "i32" },
  statfs: { parameters: ["buffer", "buffer"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  poll: { parameters: ["buffer", "usize", "i32"], result: "i32", nonblocking: true },
  close: { parameters: ["i32"], result: "i32" },
} as const;

export interface InotifyEvent {
  watch: number;
  mask: number;
  /** Empty for the folder itself. */
  name: string;
}

/** Tells which entries of some folders were touched. */
export class Inotify {
  readonly #folders = new Map<number, string>();
  readonly #buffer = new Uint8Array(65_536);

  private constructor(readonly libc: Deno.DynamicLibrary<typeof SYMBOLS>, readonly descriptor: number) {}

  /** `undefined` where the system has no inotify, or none to spare. */
  static open(): Inotify | undefined {
    if (Deno.build.os !== "linux" || Deno.permissions.querySync({ name: "ffi" }).state !== "granted") return undefined;
    const libc = Deno.dlopen("libc.so.6", SYMBOLS);
    const descriptor = libc.symbols.inotify_init1(NONBLOCK_AND_CLOEXEC);
    if (descriptor >= 0) return new Inotify(libc, descriptor);
    libc.close();
  }

  /** False when the folder cannot be watched, such as at the system's limit. */
  add(folder: string): boolean {
    const watch = this.watch(folder, CHANGES);
    if (watch !== undefined) this.#folders.set(watch, folder);
    return watch !== undefined;
  }

  /** The number that the folder's events will carry, which is the same under any of its names. */
  watch(folder: string, mask: number): number | undefined {
    const watch = this.libc.symbols.inotify_add_watch(this.descriptor, cString(folder), mask);
    return watch >= 0 ? watch : undefined;
  }

  unwatch(watch: number): void {
    this.libc.symbols.inotify_rm_watch(this.descriptor, watch);
  }

  /** Whether all writes to the folder pass through this kernel. A network or FUSE file system reports only some. */
  seesEveryWrite(folder: string): boolean {
    const fields = new Uint32Array(32);
    return this.libc.symbols.statfs(cString(folder), fields) === 0 && LOCAL_FILE_SYSTEMS.includes(fields[0]);
  }

  /** Resolves once the queue has an event, or the time is up. It must not be closed meanwhile. */
  async wait(milliseconds: number): Promise<void> {
    const POLLIN = 1;
    await this.libc.symbols.poll(Int32Array.of(this.descriptor, POLLIN), 1n, Math.max(0, milliseconds));
  }

  /** Empties the queue. */
  *events(): Generator<InotifyEvent> {
    const view = new DataView(this.#buffer.buffer);
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    for (let size; (size = this.#read()) > 0;) {
      for (let at = 0, end; at < size; at = end) {
        end = at + HEADER_BYTES + view.getUint32(at + 12, true);
        const name = decoder.decode(this.#buffer.subarray(at + HEADER_BYTES, end)).replace(/\0+$/, "");
        yield { watch: view.getInt32(at, true), mask: view.getUint32(at + 4, true), name };
      }
    }
  }

  /** The names touched since the last call, by folder. `undefined` if the kernel dropped events. */
  drain(): Map<string, Set<string>> | undefined {
    const touched = new Map<string, Set<string>>();
    let overflowed = false;
    for (const { watch, mask, name } of this.events()) {
      overflowed ||= (mask & IN.OVERFLOW) !== 0;
      const folder = this.#folders.get(watch);
      if (folder !== undefined) touched.set(folder, (touched.get(folder) ?? new Set<string>()).add(name));
    }
    return overflowed ? undefined : touched;
  }

  close(): void {
    this.libc.symbols.close(this.descriptor);
    this.libc.close();
  }

  #read(): number {
    return Number(this.libc.symbols.read(this.descriptor, this.#buffer, BigInt(this.#buffer.length)));
  }
}
