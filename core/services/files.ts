import { ToolError } from "../base/error.ts";
import { Pace } from "../base/sleep.ts";
import {
  childOf,
  isWithin,
  lstatIfPresent,
  nameOf,
  parentOf,
  readFolder,
  relativeWithin,
  statIfPresent,
} from "../os/paths.ts";
import { StateFolder } from "../os/state.ts";
import type { TextFile } from "../os/text_file.ts";
import type { PathUse } from "../policy/permission_manager.ts";
import type { Scope } from "../policy/scope.ts";
import { isMarkedFolder } from "../os/placeholder_mark.ts";
import type { Change, Changed, ChangeOptions } from "./changes/change.ts";
import type { PastChange, Undone } from "./changes/engine.ts";
import type { Replacement } from "./changes/replace_paths.ts";
import type { UndoTarget } from "./changes/undo_choice.ts";
import type { ServiceContext } from "./context.ts";
import type { TreeOptions } from "./file_tree.ts";

export const MAX_WHOLE_FILE_BYTES = 256 * 1024 * 1024;
const READ_BYTES = 8 * 1024 * 1024;

/** Kept, since even a cached `import()` costs as much as reading a small file. */
let hashing: Promise<typeof import("./changes/fingerprint.ts")> | undefined;

/** The user's files, as far as one call may touch them. Relative paths start from the workspace. */
export class Files<Context extends ServiceContext = ServiceContext> {
  constructor(readonly scope: Scope, readonly signal: AbortSignal, readonly context?: Context) {}

  /** The real path, or an error if the policy forbids this use of it. */
  resolve(path: string, use: PathUse = "read"): string {
    this.signal.throwIfAborted();
    if (use === "write") this.requireWritable(path);
    return this.scope.permissions.resolve(path, use);
  }

  /** Like `resolve`, but a final symlink stands for itself. */
  resolveEntry(path: string, use: PathUse = "read"): string {
    this.signal.throwIfAborted();
    if (use === "write") this.requireWritable(path);
    return this.scope.permissions.resolveEntry(path, use);
  }

  requireWritable(what: string): void {
    if (this.scope.settings.sandbox_policy.mode !== "read-only") return;
    throw new ToolError("permission_denied", `${what} cannot be written: the sandbox is read-only.`);
  }

  /** How results name a real path: relative inside the workspace, and absolute elsewhere. */
  display(real: string): string {
    const { workspace } = this.scope;
    return isWithin(workspace, real) ? relativeWithin(workspace, real) : real;
  }

  stat(path: string): Deno.FileInfo | undefined {
    return statIfPresent(this.resolve(path));
  }

  /** Like `stat`, but a final symlink stands for itself. */
  statEntry(path: string): Deno.FileInfo | undefined {
    return lstatIfPresent(this.resolveEntry(path));
  }

  /** The real path of a folder that must exist. */
  folder(path: string): string {
    const real = this.resolve(path);
    const info = statIfPresent(real);
    if (!info) throw this.notFound(path, real);
    if (!info.isDirectory) throw new ToolError("not_a_directory", `${path} is not a folder.`);
    return real;
  }

  /** A folder's entries, without the denied ones. */
  list(path: string, onDenied?: () => undefined): Deno.DirEntry[] {
    const real = this.folder(path);
    return [...Deno.readDirSync(real)].filter((entry) => this.#isListed(real, entry, onDenied));
  }

  /** `list` with rests, for a folder that may be large. */
  async listLarge(path: string, onDenied?: () => undefined): Promise<Deno.DirEntry[]> {
    const real = this.folder(path);
    const all = await readFolder(real);
    const listed = await new Pace(this.signal).map(all, (entry) => this.#isListed(real, entry, onDenied));
    return all.filter((_, index) => listed[index]);
  }

  #isListed(folder: string, { name, isDirectory }: Deno.DirEntry, onDenied?: () => undefined): boolean | undefined {
    return !isDraftName(name) && (!this.scope.permissions.isDenied(childOf(folder, name), isDirectory) || onDenied?.());
  }

  /** Opens a regular file for reading. Anything else is refused first, since opening a FIFO would block. */
  open(path: string): Deno.FsFile {
    const real = this.resolve(path);
    const info = statIfPresent(real);
    if (!info) throw this.notFound(path, real);
    if (!info.isFile) throw new ToolError("not_a_file", `${path} is ${kindOf(info)}, not a regular file.`);
    return Deno.openSync(real);
  }

  readBytes(path: string, maxBytes = MAX_WHOLE_FILE_BYTES): Uint8Array<ArrayBuffer> {
    return [...this.#reading(path, maxBytes)].at(-1)!;
  }

  /** `readBytes` with rests, for a file that may have many megabytes. */
  async readLarge(path: string, maxBytes = MAX_WHOLE_FILE_BYTES): Promise<Uint8Array<ArrayBuffer>> {
    return (await new Pace(this.signal).map(this.#reading(path, maxBytes), (it) => it)).at(-1)!;
  }

  /** Yields all that has been read so far. */
  *#reading(path: string, maxBytes: number): Generator<Uint8Array<ArrayBuffer>> {
    using file = this.open(path);
    const { size } = file.statSync();
    if (size > maxBytes) throw new ToolError("file_too_large", `${path} has ${size} bytes. The limit is ${maxBytes}.`);
    const bytes = new Uint8Array(size);
    let [filled, count] = [0, 0];
    do {
      count = filled < size ? file.readSync(bytes.subarray(filled, filled + READ_BYTES)) ?? 0 : 0;
      yield bytes.subarray(0, filled += count);
    } while (count);
  }

  /** The digest of some bytes, or of a file of any size. */
  async sha256(content: string | Uint8Array): Promise<string> {
    if (typeof content === "string") this.open(content).close();
    const { sha256 } = await (hashing ??= import("./changes/fingerprint.ts"));
    return await sha256(typeof content === "string" ? this.resolve(content) : content, this.signal);
  }

  /** A whole text file in any encoding. A binary one is refused. */
  async readText(path: string, encoding?: string): Promise<TextFile & { sha256: string }> {
    const { TextFile } = await import("../os/text_file.ts");
    const file = await TextFile.orRefuse(path, await this.readLarge(path), encoding);
    return Object.assign(file, { sha256: await this.sha256(file.bytes) });
  }

  /** The real paths of the files below a folder, in order, without those that are ignored or denied. */
  async find(options: TreeOptions & { globs?: readonly string[] } = {}): Promise<string[]> {
    const [{ FileTree }, { globFilter }] = await Promise.all([import("./file_tree.ts"), import("../os/glob.ts")]);
    if (!this.context) throw new TypeError("Only the files of a call can be listed.");
    const tree = new FileTree(this.context, options);
    const wanted = globFilter(options.globs ?? []);
    return (await tree.list((name) => wanted(name))).map((name) => tree.realPath(name));
  }

  /** Makes all the changes or none: atomically, under a lock, and so that `undo` can take them back. */
  async change(changes: readonly Change[], options: ChangeOptions = {}): Promise<Changed> {
    return await (await import("./changes/engine.ts")).change(this, changes, options);
  }

  /** Writes a file of any size. It appears only if the stream ends well. */
  async writeStream(path: string, chunks: AsyncIterable<Uint8Array>, expectedSha256?: string | null): Promise<Changed> {
    return await (await import("./changes/engine.ts")).writeStream(this, { path, expectedSha256 }, chunks);
  }

  /** Puts whole files, links or folders in place, or removes them, all or none. A bare `undo` passes over it. */
  async replacePaths(replacements: readonly Replacement[]): Promise<Changed> {
    return await (await import("./changes/replace_paths.ts")).replacePaths(this, replacements);
  }

  /** Removes a file, link or folder, and keeps no copy. */
  async removePermanently(path: string): Promise<Changed> {
    return await (await import("./changes/engine.ts")).removePermanently(this, path);
  }

  /** Takes back a change, by default the last that a file tool made. */
  async undo(id?: number | UndoTarget, options: ChangeOptions = {}): Promise<Undone> {
    return await (await import("./changes/engine.ts")).undo(this, typeof id === "object" ? id : { id }, options);
  }

  /** The real paths that `undo` would write. */
  async pathsToUndo(id?: number | UndoTarget): Promise<string[]> {
    return (await import("./changes/engine.ts")).pathsToUndo(this, typeof id === "object" ? id : { id });
  }

  async history(): Promise<PastChange[]> {
    return await (await import("./changes/engine.ts")).history(this);
  }

  /** A hard-linked file is written in place. If one may be half written, this gives the wait until it is whole. */
  settle({ nlink }: Deno.FileInfo): Promise<void> | undefined {
    const { home, workspace, settings } = this.scope;
    if ((nlink ?? 1) === 1 || settings.sandbox_policy.mode === "read-only") return undefined;
    if (!lstatIfPresent(journalFolder(home, workspace).pathOf("pending"))) return undefined;
    return import("./changes/engine.ts").then(({ settle }) => settle(this));
  }

  /** The error for a missing path. It offers a name that looks the same, since a model cannot see the difference. */
  notFound(path: string, real: string): ToolError {
    let missing = real;
    while (!statIfPresent(parentOf(missing))) missing = parentOf(missing);
    const folder = parentOf(missing);
    const listable = statIfPresent(folder)!.isDirectory && this.scope.permissions.isPathAllowed(folder);
    const names = listable
      ? this.list(folder).map(({ name }) => name).filter((it) => it !== nameOf(missing)).sort()
      : [];
    const alike = (fold: (name: string) => string): string | undefined =>
      names.find((name) => fold(name) === fold(nameOf(missing)));
    const name = alike(appearance) ?? alike((name) => appearance(name).replace(/(?<=.)\.\w+$/, ""));
    if (name === undefined) return new ToolError("path_not_found", `${path} does not exist.`);
    const offer = this.display(childOf(folder, name) + real.slice(missing.length));
    const spelled = offer.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const spelling = spelled === offer ? "" : ` That is "${spelled}" in JSON.`;
    return new ToolError("path_not_found", `${path} does not exist. Did you mean ${offer}?${spelling}`);
  }
}

/** The diff of some changes, for `Access.preview`. */
export async function previewChanges(scope: Scope, changes: readonly Change[]): Promise<string> {
  return (await new Files(scope, new AbortController().signal).change(changes, { preview: true })).diff;
}

export function journalFolder(home: string, workspace: string): StateFolder {
  return new StateFolder(home).folder("undo").forWorkspace(workspace);
}

/** Whether a path is, or is inside, the draft of a change that is under way. */
export function isDraftName(path: string): boolean {
  return /(^|\/)\.hanzo-[\da-f]{12}(-\d+)?\.tmp(\/|$)/.test(path);
}

export function kindOf(info: Deno.FileInfo): string {
  if (info.isSymlink) return "a link";
  if (isMarkedFolder(info)) {
    return "a folder with which the guard holds that name until its jobs and language servers have ended";
  }
  return info.isDirectory ? "a folder" : info.isFifo ? "a FIFO" : info.isSocket ? "a socket" : "a device";
}

function appearance(name: string): string {
  return name.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}\p{Pd}\p{Pi}\p{Pf}\s_'"]/gu, "");
}

/** The path, or else the first of `name-2.ext`, `name-3.ext` and so on, at which there is nothing yet. */
export function freeName(files: Files, path: string): string {
  for (let count = 1;; count++) {
    const candidate = count === 1 ? path : path.replace(/(?<=[^/])(\.[^./]+)?$/, `-${count}$&`);
    if (!files.stat(candidate)) return candidate;
  }
}
