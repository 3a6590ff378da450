// When a file is replaced from outside, as git and editors do to save one, Linux drops the mounts that stood on it.
import { isWithin, lstatIfPresent } from "../os/paths.ts";
import { argumentOf, type Instruction, Script } from "./launcher.ts";
import type { Mount } from "./occupants.ts";
import type { Plan } from "./plan.ts";
import { unlessClosed } from "./tool_folders.ts";

const [AT_FDCWD, AT_EMPTY_PATH, AT_RECURSIVE] = [-100, 0x1000, 0x8000];
const [OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH, NS_GET_USERNS] = [1, 4, 0xb701];
/** Read-only, without set-user-ID and without devices. */
const COVER_ATTRIBUTES = 0b111;
const [NAMESPACE_FD, TREE_FD] = [98, 99];

/** A read-only mount to make. The source is a path in the sandbox too. */
export type Cover = [source: string, target: string];

/** What a sandbox with these mounts lacks of its plan, among these paths. */
export function lostCovers(paths: readonly string[], plan: Plan, mounts: readonly Mount[]): Cover[] {
  const hidden = new Set([...plan.hidden, ...plan.unreadable]);
  const table = mounts.toSorted((a, b) => a.point.length - b.point.length);
  return paths.flatMap((path): Cover[] => {
    const info = unlessClosed(() => lstatIfPresent(path));
    const around = table.findLast(({ point }) => isWithin(point, path));
    if (!info || info.isSymlink || !around || hidden.has(around.point)) return [];
    if (hidden.has(path)) return [[info.isDirectory ? plan.marker! : "/dev/null", path]];
    return around.readOnly ? [] : [[path, path]];
  });
}

/** A launcher script that joins a process's mount namespace and makes these mounts there. It needs Linux 5.12. */
export function remountScript(pid: string, covers: readonly Cover[]): string {
  const script = new Script();
  const empty = script.store("");
  const attributes = script.store([COVER_ATTRIBUTES, 0, 0, 0, 0, 0, 0, 0]);
  const keptAs = (descriptor: number, step: Instruction): Instruction[] => {
    const keep: Instruction = { call: "dup3", args: [0, descriptor] };
    return [{ ...step, result: argumentOf(keep, 0) }, keep];
  };
  const how = script.store([0, 0, 0, 0, 0, 0]);
  script.add(...keptAs(NAMESPACE_FD, { call: "openat2", args: [0, script.store(`/proc/${pid}/ns/mnt`), how, 24] }));
  // The process itself may be in a user namespace further down, which has no say over its mounts. Root is in the owner.
  const joinOwner: Instruction = { call: "setns", optional: true };
  script.add({ call: "ioctl", args: [NAMESPACE_FD, NS_GET_USERNS], result: argumentOf(joinOwner, 0) }, joinOwner);
  script.add({ call: "setns", args: [NAMESPACE_FD] });
  for (const [source, target] of covers) {
    script.add(
      ...keptAs(TREE_FD, { call: "open_tree", args: [AT_FDCWD, script.store(source), OPEN_TREE_CLONE | AT_RECURSIVE] }),
      { call: "mount_setattr", args: [TREE_FD, empty, AT_EMPTY_PATH | AT_RECURSIVE, attributes, 32] },
      { call: "move_mount", args: [TREE_FD, empty, AT_FDCWD, script.store(target), MOVE_MOUNT_F_EMPTY_PATH] },
    );
  }
  return script.add({ call: "exit_group" }).encode();
}
