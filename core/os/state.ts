import { messageOf, newerFormat, ToolError } from "../base/error.ts";
import { ifPresent, lstatIfPresent, nameOf, parentOf } from "./paths.ts";
import { writeAll } from "./stdio.ts";

type TypeName = "string" | "number" | "boolean" | "array" | "object";
/** The fields that a record must have, with their types. */
type Shape<T> = { [Key in keyof T]?: TypeName };
type Versioned = { version: number };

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

  /** Removes what merely takes up room, so that a failure to do so is none of the call's. */
  discard(name: string): void {
    try {
      this.remove(name);
    } catch (error) {
      if (!isUnwritable(error)) throw error;
    }
  }

  /** Reads a versioned JSON record. One that is newer, damaged or not of this shape is an error, and is left as it is. */
  readRecord<T extends object>(name: string, version: number, shape: Shape<T> = {}): (T & Versioned) | undefined {
    const path = this.pathOf(name);
    let record: T & Versioned;
    try {
      const bytes = this.read(name);
      if (!bytes) return undefined;
      record = JSON.parse(new TextDecoder().decode(bytes));
      if (!Number.isInteger(record.version)) throw new Error("it has no version");
      const wrong = Object.entries(shape).find(([key, type]) => typeNameOf(record[key as keyof T]) !== type);
      if (wrong && record.version <= version) throw new Error(`its ${wrong[0]} is no ${wrong[1]}`);
    } catch (error) {
      // These say nothing about the file.
      if (error instanceof Deno.errors.NotCapable || /Too many open files/.test(messageOf(error))) throw error;
      throw new ToolError("damaged_state", `${path} is damaged (${messageOf(error)}). Repair or delete it.`);
    }
    if (record.version <= version) return record;
    throw newerFormat(path);
  }

  /** Reads a record that can be made again, so that a damaged one is as good as none. */
  readCache<T extends object>(name: string, version: number, shape: Shape<T>): T | undefined {
    try {
      return this.readRecord(name, version, shape);
    } catch (error) {
      if (error instanceof ToolError && error.code === "damaged_state") return undefined;
      throw error;
    }
  }

  /** Writes a record that the call can do without. A failure is a warning, which ends with `consequence`. */
  writeCache(name: string, version: number, record: object, consequence: string): void {
    try {
      if (this.stat(name)?.isDirectory) this.remove(name);
      this.writeRecord(name, version, record);
    } catch (error) {
      if (!isUnwritable(error)) throw error;
      warnOfUnwritable(this, error, consequence);
    }
  }

  /** Why nothing can be written here, as on a read-only or full disk. It makes the folder, and tries. */
  writeProblem(): unknown {
    const name = `probe-${crypto.randomUUID()}.tmp`;
    try {
      using file = this.open(name, { write: true, createNew: true });
      this.remove(name);
      writeAll(file, "\n");
    } catch (error) {
      if (!isUnwritable(error)) throw error;
      return error;
    }
  }

  /** This folder, or else one below /tmp, for files that need not last. `undefined` if neither can be written. */
  orSpare(): StateFolder | undefined {
    const problem = this.writeProblem();
    if (!problem) return this;
    const shared = new StateFolder(sharedTemporaryFolder());
    const spare = shared.folder(`${nameOf(this.path)}-${fingerprint(this.path)}`);
    const usable = !shared.writeProblem() && shared.isOwn() && !spare.writeProblem();
    warnOfUnwritable(this, problem, usable ? `${spare.path} stands in for it.` : `Nor can ${shared.path}.`);
    return usable ? spare : undefined;
  }

  /** Makes it if need be. In a shared folder, another user may have taken the name. */
  isOwn(): boolean {
    const { uid, mode, isDirectory } = Deno.lstatSync(this.create().path);
    return isDirectory && uid === Deno.uid() && !(mode! & 0o022);
  }

  writeRecord(name: string, version: number, record: object): void {
    this.write(name, `${JSON.stringify({ ...record, version })}\n`);
  }
}

function typeNameOf(value: unknown): string {
  return Array.isArray(value) ? "array" : value === null ? "null" : typeof value;
}

/** Whether the system refused a write: for want of space or permission, or because a file stands where a folder should. */
export function isUnwritable(error: unknown): boolean {
  return !(error instanceof ToolError) && /\(os error (1|2|13|17|20|27|28|30|69|122)\)/.test(messageOf(error));
}

const warned = new Set<string>();

/** Warns on stderr, once for each folder. */
export function warnOfUnwritable({ path }: StateFolder, error: unknown, consequence: string): void {
  if (warned.has(path)) return;
  warned.add(path);
  console.error(`warning: ${path} cannot be written (${messageOf(error).split(" (os error")[0]}). ${consequence}`);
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

/** The folder of this home's keeper sockets, which only their owner can enter. */
export function keeperFolder(home: string): StateFolder {
  const path = keeperPath(home);
  if (parentOf(path) !== home) privateFolder(parentOf(path));
  return privateFolder(path);
}

function privateFolder(path: string): StateFolder {
  const folder = new StateFolder(path).create();
  const { uid, mode, isDirectory } = lstatIfPresent(path)!;
  if (isDirectory && uid === Deno.uid() && (mode! & 0o077) === 0) return folder;
  throw new ToolError("unavailable", `${path} must be a folder that only you can open. Delete it and try again.`);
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
