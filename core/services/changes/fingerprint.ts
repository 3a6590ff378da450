import { createHash } from "node:crypto";
import { ToolError } from "../../base/error.ts";
import { Pace } from "../../base/sleep.ts";
import { lstatIfPresent, readFolder } from "../../os/paths.ts";
import { slicesOf } from "../../os/stdio.ts";
import type { Content } from "./action.ts";

/** Above these, a fingerprint that may be quick looks at sizes and times in place of content. */
const HASHED_BYTES = 64 * 1024 * 1024;
const HASHED_ENTRIES = 2000;
const CHUNK_BYTES = 1024 * 1024;
const QUICK = "quick:";

export interface TreeEntry {
  /** Empty for the top, and otherwise starting with a slash. */
  below: string;
  info: Deno.FileInfo;
}

/** An entry and all below it, parents first. Links are not followed. */
export async function* walkTree(top: string, signal?: AbortSignal): AsyncGenerator<TreeEntry> {
  const pace = new Pace(signal);
  for (const pending = [""]; pending.length > 0;) {
    signal?.throwIfAborted();
    if (pace.due) await pace.rest();
    const below = pending.pop()!;
    const info = lstatIfPresent(top + below);
    if (!info) {
      const cause = below.includes("\ufffd") ? "has a name that is not UTF-8" : "has just disappeared";
      throw new ToolError("filesystem_error", `${top + below} ${cause}.`);
    }
    yield { below, info };
    if (!info.isDirectory) continue;
    const names = (await readFolder(top + below)).map(({ name }) => name);
    for (const name of await pace.sort(names, (a, b) => a < b ? 1 : -1)) pending.push(`${below}/${name}`);
  }
}

export async function sha256(content: Content, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  if (typeof content !== "string") {
    await new Pace(signal).map(slicesOf(content), (slice) => hash.update(slice));
    return hash.digest("hex");
  }
  using file = Deno.openSync(content);
  const buffer = new Uint8Array(Math.min(CHUNK_BYTES, file.statSync().size + 4096));
  // For a small file, the trip to another thread costs more than the read.
  const isSmall = buffer.length < CHUNK_BYTES;
  for (
    let count;
    (count = isSmall ? file.readSync(buffer) : await file.read(buffer)) !== null;
    signal?.throwIfAborted()
  ) {
    hash.update(buffer.subarray(0, count));
  }
  return hash.digest("hex");
}

/** Tells one state of a file, link or folder from another. For a small file it is the SHA-256. */
export async function fingerprint(content: Content, signal?: AbortSignal, quick?: boolean): Promise<string> {
  if (typeof content !== "string") return await sha256(content);
  const entries = await Array.fromAsync(walkTree(content, signal));
  quick ??= entries.length > HASHED_ENTRIES || sizeOf(entries) > HASHED_BYTES;
  if (!quick && entries[0].info.isFile) return await sha256(content, signal);
  const states: [string, string][] = [];
  const pace = new Pace(signal);
  for (const { below, info } of entries) {
    if (pace.due) await pace.rest();
    const path = content + below;
    const state = !info.isFile
      ? (info.isSymlink ? `link ${Deno.readLinkSync(path)}` : "")
      : quick
      ? `${info.size} ${Math.floor(Number(info.mtime) / 1000)}`
      : await sha256(path, signal);
    states.push([below, state]);
  }
  if (pace.due) await pace.rest();
  return fingerprintOfTree(states, quick);
}

/** From the state of each entry, in the order of `walkTree`. */
export function fingerprintOfTree(states: [below: string, state: string][], quick = false): string {
  const hash = createHash("sha256");
  for (const [below, state] of states) hash.update(`${below}\0${state}\0`);
  return `${quick ? QUICK : "tree:"}${hash.digest("hex")}`;
}

/** What `fingerprint` gives for a link with this target. */
export function fingerprintOfLink(target: string): string {
  return fingerprintOfTree([["", `link ${target}`]]);
}

export async function hasFingerprint(content: Content, expected: string, signal?: AbortSignal): Promise<boolean> {
  if (typeof content === "string" && !lstatIfPresent(content)) return false;
  return await fingerprint(content, signal, isQuick(expected)) === expected;
}

export function isQuick(fingerprint: string): boolean {
  return fingerprint.startsWith(QUICK);
}

export function isSha256(fingerprint: string): boolean {
  return !fingerprint.includes(":");
}

export function sizeOf(entries: readonly TreeEntry[]): number {
  return entries.reduce((size, { info }) => size + (info.isFile ? info.size : 0), 0);
}
