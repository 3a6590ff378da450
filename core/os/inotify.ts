// Linux queues an event before the call that caused it returns, so reading the queue directly misses no finished
// write. Deno's watcher delivers events some time later, which would let a query see an old project.

const NONBLOCK_AND_CLOEXEC = 0o4000 | 0o2000000;
/** MODIFY, ATTRIB, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF. */
const CHANGES = 0xfc6;
const OVERFLOW = 0x4000;
const HEADER_BYTES = 16;

const SYMBOLS = {
  inotify_init1: { parameters: ["i32"], result: "i32" },
  inotify_add_watch: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  close: { parameters: ["i32"], result: "i32" },
} as const;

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
    const watch = this.libc.symbols.inotify_add_watch(
      this.descriptor,
      new TextEncoder().encode(`${folder}\0`),
      CHANGES,
    );
    if (watch >= 0) this.#folders.set(watch, folder);
    return watch >= 0;
  }

  /** The names touched since the last call, by folder. `undefined` if the kernel dropped events. */
  drain(): Map<string, Set<string>> | undefined {
    const touched = new Map<string, Set<string>>();
    const view = new DataView(this.#buffer.buffer);
    let overflowed = false;
    for (let size; (size = this.#read()) > 0;) {
      for (let at = 0; at < size; at += HEADER_BYTES + view.getUint32(at + 12, true)) {
        overflowed ||= (view.getUint32(at + 4, true) & OVERFLOW) !== 0;
        const folder = this.#folders.get(view.getInt32(at, true));
        if (folder === undefined) continue;
        const name = this.#buffer.subarray(at + HEADER_BYTES, at + HEADER_BYTES + view.getUint32(at + 12, true));
        if (!touched.has(folder)) touched.set(folder, new Set());
        touched.get(folder)!.add(new TextDecoder().decode(name).replace(/\0+$/, ""));
      }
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
