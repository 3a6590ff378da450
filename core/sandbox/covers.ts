// Mounts that the launcher makes: those that would take bubblewrap long, and those that a running sandbox has lost.
// They need Linux 5.12.
import { isWithin, lstatIfPresent } from "../os/paths.ts";
import { argumentOf, type Instruction, Script } from "./launcher.ts";
import type { Mount } from "./occupants.ts";
import type { Plan } from "./plan.ts";
import { unlessClosed } from "./tool_folders.ts";

const [AT_FDCWD, AT_EMPTY_PATH, AT_RECURSIVE] = [-100, 0x1000, 0x8000];
const [OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH, NS_GET_USERNS] = [1, 4, 0xb701];
/** Read-only, without set-user-ID and without devices. */
const COVER_ATTRIBUTES = 0b111;
const [CLONE_NEWNS, O_CLOEXEC] = [0x20000, 0x80000];
const [NAMESPACE_FD, SAVED_INPUT_FD] = [98, 99];
const KEPT_SCRIPTS = 16;
/** What a cover takes of a script besides its paths, and what all may take. */
const [COVER_BYTES, MAX_COVERS_BYTES] = [150, 48_000];

/** Every sandbox with covers has this folder, to put in the place of hidden ones. */
export const EMPTY_FOLDER = "/dev/.empty";

/** A read-only mount to make. The source is a path in the sandbox too. */
export type Cover = [source: string, target: string];

export function hidingCover(path: string, { isDirectory }: Deno.FileInfo): Cover {
  // Devices cannot be opened there, so reading fails, where an empty file would pass for the real one.
  return [isDirectory ? EMPTY_FOLDER : "/dev/null", path];
}

/** The first of these, as many as one script has room for. */
export function fitting(covers: readonly Cover[]): Cover[] {
  let bytes = 0;
  return covers.filter((it) => (bytes += COVER_BYTES + new TextEncoder().encode(it.join()).length) <= MAX_COVERS_BYTES);
}

/** What a sandbox lacks of its plan, among these paths. Linux drops the mounts on a file that is replaced from outside. */
export function lostCovers(paths: readonly string[], plan: Plan, mounts: readonly Mount[]): Cover[] {
  const hidden = new Set([...plan.hidden, ...plan.unreadable]);
  const table = mounts.toSorted((a, b) => a.point.length - b.point.length);
  return paths.flatMap((path): Cover[] => {
    const info = unlessClosed(() => lstatIfPresent(path));
    const around = table.findLast(({ point }) => isWithin(point, path));
    if (!info || info.isSymlink || !around || hidden.has(around.point)) return [];
    if (hidden.has(path)) return [hidingCover(path, info)];
    return around.readOnly ? [] : [[path, path]];
  });
}

const scripts = new Map<string, string>();

/** A script that makes these mounts, and then starts its program in this folder. */
export function coverScript(covers: readonly Cover[], cwd: string): string {
  const key = JSON.stringify([covers, cwd]);
  if (!scripts.has(key)) {
    if (scripts.size >= KEPT_SCRIPTS) scripts.clear();
    // bubblewrap leaves its program in a user namespace further down, which has no say over its mounts.
    const script = new Script().add({ call: "unshare", args: [CLONE_NEWNS] });
    // The folder that it was in may now lie under a cover.
    scripts.set(key, addCovers(script, covers).add({ call: "chdir", args: [script.store(cwd)] }).encode());
  }
  return scripts.get(key)!;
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
  const empty = script.store("");
  const attributes = script.store([COVER_ATTRIBUTES, 0, 0, 0, 0, 0, 0, 0]);
  // Every tree gets the lowest descriptor, so that the steps can name it and none is left open.
  script.add({ call: "dup3", args: [0, SAVED_INPUT_FD, O_CLOEXEC] });
  for (const [source, target] of covers) {
    script.add(
      { call: "close" },
      { call: "open_tree", args: [AT_FDCWD, script.store(source), OPEN_TREE_CLONE | AT_RECURSIVE] },
      { call: "mount_setattr", args: [0, empty, AT_EMPTY_PATH | AT_RECURSIVE, attributes, 32] },
      { call: "move_mount", args: [0, empty, AT_FDCWD, script.store(target), MOVE_MOUNT_F_EMPTY_PATH] },
    );
  }
  script.add({ call: "dup3", args: [SAVED_INPUT_FD, 0] });
  return script;
}
