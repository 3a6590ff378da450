// The durable actions that a change is made of.
import { messageOf, ToolError } from "../../base/error.ts";
import { Pace } from "../../base/sleep.ts";
import { attributesOfContent, copyAttributes } from "../../os/attributes.ts";
import { addFlags } from "../../os/file_flags.ts";
import { childOf, ifPresent, lstatIfPresent, parentOf } from "../../os/paths.ts";
import { slicesOf, writeAll } from "../../os/stdio.ts";
import type { Content } from "./action.ts";
import { type TreeEntry, walkTree } from "./fingerprint.ts";

const CHUNK_BYTES = 1024 * 1024;
const FLUSHED_AT_ONCE = 48;

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(error.code as string);
}

export function isFullDisk(error: unknown): boolean {
  return hasCode(error, "ENOSPC", "EDQUOT", "EFBIG") || /\(os error (27|28|122)\)/.test(messageOf(error));
}

/** A name beside the target, so that a rename can put it in place. Listings leave such names out. */
export function draftBeside(path: string, token: string): string {
  return childOf(parentOf(path), `.hanzo-${token}.tmp`);
}

export function newToken(): string {
  return crypto.randomUUID().slice(-12);
}

export function nearestFolder(path: string): string {
  const parent = parentOf(path);
  return lstatIfPresent(parent)?.isDirectory ? parent : nearestFolder(parent);
}

export function discard(path: string): void {
  if (!lstatIfPresent(path)) return;
  try {
    ifPresent(() => Deno.removeSync(path, { recursive: true }));
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    openFolders(path);
    Deno.removeSync(path, { recursive: true });
  }
}

/** `discard` in another thread, for what may be a large tree. */
export async function discardTree(path: string): Promise<void> {
  const info = lstatIfPresent(path);
  if (!info) return;
  // What this leaves, `discard` deals with or reports.
  if (info.isDirectory) await Promise.allSettled([Deno.remove(path, { recursive: true })]);
  discard(path);
}

/** Nothing can be deleted from a read-only folder, such as those of Go's module cache. */
function openFolders(path: string): void {
  if (!Deno.lstatSync(path).isDirectory) return;
  Deno.chmodSync(path, 0o700);
  for (const { name } of Deno.readDirSync(path)) openFolders(childOf(path, name));
}

/** Flushes a file or a folder. Some file systems cannot flush a folder, and a write-only one cannot be opened. */
export async function flush(path: string): Promise<void> {
  try {
    using file = ifPresent(() => Deno.openSync(path));
    await file?.sync();
  } catch (error) {
    if (!hasCode(error, "EINVAL", "ENOTSUP", "EOPNOTSUPP", "EACCES")) throw error;
  }
}

/** A few at a time, since a process may have as few as 256 open files. */
export async function flushAll(paths: Iterable<string>): Promise<void> {
  const waiting = new Set(paths).values();
  const results = await Promise.allSettled(Array.from({ length: FLUSHED_AT_ONCE }, async () => {
    for (const path of waiting) await flush(path);
  }));
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

export function makeFolder(path: string, mode?: number): void {
  Deno.mkdirSync(path, { mode: mode === undefined ? 0o777 : 0o700 });
  if (mode !== undefined) setMode(path, mode);
}

/**
 * Writes content where nothing is yet, and flushes it. A path is copied whole, with its modes, times and links.
 * It gives what a copy could not keep.
 */
export async function materialize(content: Content, to: string, mode: number, signal?: AbortSignal): Promise<string[]> {
  if (typeof content === "string") return await copyMissing(content, to, signal);
  using file = Deno.openSync(to, { write: true, createNew: true, mode });
  await new Pace(signal).map(slicesOf(content), (slice) => writeAll(file, slice));
  await file.sync();
  return [];
}

/** Copies whatever the target lacks, and replaces nothing. It gives what it could not keep. */
export async function copyMissing(from: string, to: string, signal?: AbortSignal): Promise<string[]> {
  const folders: TreeEntry[] = [];
  const [made, lost] = [[] as string[], new Set<string>()];
  const isNew = !lstatIfPresent(to);
  const finish = ({ below, info }: TreeEntry): void => {
    for (const what of keepMetadata(from + below, to + below, info)) lost.add(what);
    made.push(to + below);
  };
  for await (const entry of walkTree(from, signal)) {
    const [source, target, { info }] = [from + entry.below, to + entry.below, entry];
    if (!isNew && lstatIfPresent(target)) continue;
    if (info.isSymlink) {
      Deno.symlinkSync(Deno.readLinkSync(source), target);
    } else if (info.isDirectory) {
      Deno.mkdirSync(target, { mode: 0o700 });
      folders.push(entry);
    } else if (info.isFile) {
      // For a small file, the trip to another thread costs more than the copy.
      if (info.size < CHUNK_BYTES) Deno.copyFileSync(source, target);
      else await Deno.copyFile(source, target);
      finish(entry);
    } else {
      throw new ToolError("not_a_file", `${source} is a FIFO, socket or device, which cannot be copied.`);
    }
  }
  await new Pace().map(folders.reverse(), finish);
  await flushAll(made);
  return [...lost];
}

function keepMetadata(source: string, copy: string, info: Deno.FileInfo): string[] {
  // Only root can give a file away, but anyone can keep a group that they belong to.
  const hasGroup = adoptOwner(copy, Deno.uid() === 0 ? info : { uid: Deno.uid(), gid: info.gid });
  const lost = [...copyAttributes(source, copy), ...attributesOfContent(source), ...addFlags(source, copy)];
  // The group's bits were meant for another group, or were the limit of an ACL.
  const isWider = !hasGroup || lost.includes("system.posix_acl_access");
  const mode = isWider ? info.mode! & (0o5707 | (info.mode! & 0o7) << 3) : info.mode!;
  setMode(copy, mode);
  Deno.utimeSync(copy, info.atime ?? new Date(), info.mtime ?? new Date());
  return hasGroup ? lost : [...lost, "the group"];
}

/** Says whether the path now has that owner and group. */
export function adoptOwner(path: string, { uid, gid }: Pick<Deno.FileInfo, "uid" | "gid">): boolean {
  const own = Deno.lstatSync(path);
  try {
    if (own.uid !== uid || own.gid !== gid) Deno.chownSync(path, uid, gid);
    return true;
  } catch (error) {
    if (hasCode(error, "EPERM", "EINVAL")) return false;
    throw error;
  }
}

/** Asks only for a real change, since file systems without modes refuse any. */
export function setMode(path: string, mode: number): void {
  if ((Deno.lstatSync(path).mode! ^ mode) & 0o7777) Deno.chmodSync(path, mode & 0o7777);
}

/** Writes over a file without first emptying it, so that putting the old bytes back needs no new space. */
export async function overwriteInPlace(from: string, to: string): Promise<void> {
  using source = Deno.openSync(from);
  using target = Deno.openSync(to, { write: true });
  const buffer = new Uint8Array(CHUNK_BYTES);
  const pace = new Pace();
  let size = 0;
  for (let count; (count = source.readSync(buffer)) !== null; size += count) {
    writeAll(target, buffer.subarray(0, count));
    if (pace.due) await pace.rest();
  }
  target.truncateSync(size);
  await target.sync();
}

/** Whether every byte of a file comes from the same place in one of two others, as after a write that was cut short. */
export function isMixOf(path: string, first: string, second: string): boolean {
  using stack = new DisposableStack();
  const files = [path, first, second].map((name) => stack.use(Deno.openSync(name)));
  const buffers = files.map(() => new Uint8Array(CHUNK_BYTES));
  for (;;) {
    const [own, a, b] = files.map((file, index) => buffers[index].subarray(0, file.readSync(buffers[index]) ?? 0));
    if (own.length === 0) return true;
    if (!own.every((byte, index) => byte === a[index] || byte === b[index])) return false;
  }
}

/** Gives a draft its name, and throws `AlreadyExists` if another writer got there first. */
export function claimName(draft: string, path: string): void {
  if (Deno.lstatSync(draft).isFile && tryLink(draft, path)) return Deno.removeSync(draft);
  if (lstatIfPresent(path)) throw new Deno.errors.AlreadyExists(`${path} already exists.`);
  Deno.renameSync(draft, path);
}

/** Says whether a hard link could be made there. */
export function tryLink(from: string, to: string): boolean {
  try {
    Deno.linkSync(from, to);
    return true;
  } catch (error) {
    if (hasCode(error, "EXDEV", "EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EMLINK")) return false;
    throw error;
  }
}

/** Renames. Between file systems it copies, calls `copied`, and only then names the copy and removes the source. */
export async function relocate(from: string, to: string, token: string, copied?: () => void): Promise<string[]> {
  try {
    Deno.renameSync(from, to);
    return [];
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
  }
  const draft = draftBeside(to, token);
  discard(draft);
  const lost = [...await copyMissing(from, draft), ...await lostInMoving(from, draft)];
  copied?.();
  Deno.renameSync(draft, to);
  await flush(parentOf(to));
  await Deno.remove(from, { recursive: true });
  return lost;
}

/** What a rename keeps, and nobody expects of a copy. */
async function lostInMoving(from: string, copy: string): Promise<string[]> {
  const lost = new Set<string>();
  for await (const { below, info } of walkTree(from)) {
    if (info.isFile && info.nlink! > 1) lost.add("its hard links");
    if (info.uid !== Deno.lstatSync(copy + below).uid && !info.isSymlink) lost.add("the owner");
  }
  return [...lost];
}
