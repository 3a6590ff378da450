import { messageOf, newerFormat, ToolError } from "../base/error.ts";
import { ifPresent, nameOf, parentOf } from "./paths.ts";
import { writeAll } from "./stdio.ts";

/** A private folder of hanzo's own, below its home. It is made on the first write. */
export class StateFolder {
  constructor(readonly path: string) {}

  folder(name: string): StateFolder {
    return new StateFolder(this.pathOf(name));
  }

  /** The subfolder that belongs to one workspace. */
  forWorkspace(workspace: string): StateFolder {
    return this.folder(`${nameOf(workspace).replace(/[^\w-]/g, "_").slice(0, 24)}-${fingerprint(workspace)}`);
  }

  pathOf(name: string): string {
    if (name.split("/").includes("..")) throw new ToolError("invalid_input", `"${name}" is not a valid name.`);
    return `${this.path}/${name}`;
  }

  create(): this {
    Deno.mkdirSync(this.path, { recursive: true, mode: 0o700 });
    return this;
  }

  list(): string[] {
    return ifPresent(() => [...Deno.readDirSync(this.path)].map((entry) => entry.name)) ?? [];
  }

  stat(name: string): Deno.FileInfo | undefined {
    return ifPresent(() => Deno.statSync(this.pathOf(name)));
  }

  open(name: string, options?: Deno.OpenOptions): Deno.FsFile {
    if (options?.create || options?.createNew) this.create();
    return Deno.openSync(this.pathOf(name), options && { mode: 0o600, ...options });
  }

  read(name: string): Uint8Array | undefined {
    return ifPresent(() => Deno.readFileSync(this.pathOf(name)));
  }

  /** Replaces the file in one step, so that a reader sees the old content or the new. */
  write(name: string, content: Uint8Array | string, mode = 0o600): void {
    const path = this.pathOf(name);
    const draft = `${path}.${crypto.randomUUID()}.tmp`;
    new StateFolder(parentOf(path)).create();
    try {
      using file = Deno.openSync(draft, { write: true, createNew: true, mode });
      writeAll(file, content);
      file.syncDataSync();
      Deno.renameSync(draft, path);
    } catch (error) {
      ifPresent(() => Deno.removeSync(draft));
      throw error;
    }
  }

  remove(name: string): void {
    ifPresent(() => Deno.removeSync(this.pathOf(name), { recursive: true }));
  }

  /** Reads a versioned JSON record. A damaged or newer one is an error, and is left as it is. */
  readRecord<T extends object>(name: string, version: number): (T & { version: number }) | undefined {
    const bytes = this.read(name);
    if (!bytes) return undefined;
    const path = this.pathOf(name);
    let record: T & { version: number };
    try {
      record = JSON.parse(new TextDecoder().decode(bytes));
      if (!Number.isInteger(record.version)) throw new Error("it has no version");
    } catch (error) {
      throw new ToolError("damaged_state", `${path} is damaged (${messageOf(error)}). Repair or delete it.`);
    }
    if (record.version <= version) return record;
    throw newerFormat(path);
  }

  writeRecord(name: string, version: number, record: object): void {
    this.write(name, `${JSON.stringify({ ...record, version })}\n`);
  }
}

/** Where long replies are saved whole. The `read` tool may read it. */
export function outputFolder(home: string, workspace: string): StateFolder {
  return new StateFolder(home).folder("outputs").forWorkspace(workspace);
}

/** For what cannot lie below hanzo's home or in its usual cache. */
export function sharedTemporaryFolder(): string {
  return `/tmp/hanzo-${Deno.uid()}`;
}

/** A socket's whole path may have about 100 bytes, and its name takes 38. */
const MAX_SOCKET_FOLDER_BYTES = 62;

/** Where this home's keeper processes have their sockets. */
export function keeperPath(home: string): string {
  const own = `${home}/keeper`;
  const fits = new TextEncoder().encode(own).length <= MAX_SOCKET_FOLDER_BYTES;
  return fits ? own : `${sharedTemporaryFolder()}/keeper-${fingerprint(home)}`;
}

/** A short name for a text (64-bit FNV-1a). It is quick and stable, and proves nothing. */
export function fingerprint(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (let i = 0; i < text.length; i++) hash = BigInt.asUintN(64, (hash ^ BigInt(text.charCodeAt(i))) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}

/** Runs short, synchronous work under a lock that other processes share. The kernel frees it if this one dies. */
export function withFileLock<T>(path: string, work: () => T): T {
  using file = Deno.openSync(path, { write: true, create: true, mode: 0o600 });
  file.lockSync(true);
  return work();
}
