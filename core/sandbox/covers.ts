// Mounts that the launcher makes: those that would take bubblewrap long, and those that a running sandbox has lost.
import { isWithin, lstatIfPresent } from "../os/paths.ts";
import { argumentOf, type Instruction, keptScript, Script } from "./launcher.ts";
import type { Mount } from "./occupants.ts";
import { unlessClosed } from "./tool_folders.ts";

const [MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REMOUNT, MS_BIND, MS_REC] = [1, 2, 4, 8, 32, 0x1000, 0x4000];
const [AT_FDCWD, AT_RECURSIVE, CLONE_NEWNS, NS_GET_USERNS] = [-100, 0x8000, 0x20000, 0xb701];
const NAMESPACE_FD = 99;
/** What a cover takes of a script besides its paths, and what all may take. */
const [COVER_BYTES, MAX_COVERS_BYTES] = [150, 48_000];

/** Every sandbox with covers has this folder, to put in the place of hidden ones. */
export const EMPTY_FOLDER = "/dev/.empty";
/**
 * A device cannot be opened under a cover, so reading fails, where an empty file would pass for the real one.
 * Whatever watches a hidden file hears of each write to the device, which rules out /dev/null.
 */
export const CLOSED_FILE = "/dev/full";

/** A read-only mount to make. The source is a path in the sandbox too. */
export type Cover = [source: string, target: string];

export function hidingCover(path: string, { isDirectory }: Deno.FileInfo): Cover {
  return [isDirectory ? EMPTY_FOLDER : CLOSED_FILE, path];
}

/** The first of these, as many as one script has room for. */
export function fitting(covers: readonly Cover[]): Cover[] {
  let bytes = 0;
  return covers.filter((it) => (bytes += COVER_BYTES + new TextEncoder().encode(it.join()).length) <= MAX_COVERS_BYTES);
}

/** The covers that a sandbox lacks for these paths. Linux drops the mounts on a file that is replaced from outside. */
export function lostCovers(paths: readonly string[], hidden: ReadonlySet<string>, mounts: readonly Mount[]): Cover[] {
  const table = mounts.toSorted((a, b) => a.point.length - b.point.length);
  return paths.flatMap((path): Cover[] => {
    const info = unlessClosed(() => lstatIfPresent(path));
    const around = table.findLast(({ point }) => isWithin(point, path));
    if (!info || info.isSymlink || !around || hidden.has(around.point)) return [];
    if (hidden.has(path)) return [hidingCover(path, info)];
    return around.readOnly ? [] : [[path, path]];
  });
}

/** A script that makes these mounts, and then starts its program in this folder. */
export function coverScript(covers: readonly Cover[], cwd: string): string {
  return keptScript([covers, cwd], () => {
    // bubblewrap leaves its program in a user namespace further down, which has no say over its mounts.
    const script = new Script().add({ call: "unshare", args: [CLONE_NEWNS] });
    // The folder that it was in may now lie under a cover.
    return addCovers(script, covers).add({ call: "chdir", args: [script.store(cwd)] }).encode();
  });
}

/** A script that makes these mounts for a running process. */
export function remountScript(pid: string, covers: readonly Cover[]): string {
  const script = new Script();
  const how = script.store([0, 0, 0, 0, 0, 0]);
  const keep: Instruction = { call: "dup3", args: [0, NAMESPACE_FD] };
  script.add(
    { call: "openat2", args: [0, script.store(`/proc/${pid}/ns/mnt`), how, 24], result: argumentOf(keep, 0) },
    keep,
  );
  // Root is in the user namespace that owns those mounts already.
  const joinOwner: Instruction = { call: "setns", optional: true };
  script.add({ call: "ioctl", args: [NAMESPACE_FD, NS_GET_USERNS], result: argumentOf(joinOwner, 0) }, joinOwner);
  script.add({ call: "setns", args: [NAMESPACE_FD] });
  return addCovers(script, covers).add({ call: "exit_group" }).encode();
}

function addCovers(script: Script, covers: readonly Cover[]): Script {
  const sealed = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV;
  const readOnly = script.store([MS_RDONLY, 0, 0, 0, 0, 0, 0, 0]);
  for (const [source, path] of covers) {
    const target = script.store(path);
    script.add(
      { call: "mount", args: [source === path ? target : script.store(source), target, 0, MS_BIND | MS_REC] },
      // Hooks must stay runnable, but a file system that forbids running anything refuses to drop that flag.
      { call: "mount", args: [0, target, 0, sealed | MS_NOEXEC] },
      { call: "mount", args: [0, target, 0, sealed], optional: true },
      // From Linux 5.12, this reaches what the user has mounted below it.
      { call: "mount_setattr", args: [AT_FDCWD, target, AT_RECURSIVE, readOnly, 32], optional: true },
    );
  }
  return script;
}
