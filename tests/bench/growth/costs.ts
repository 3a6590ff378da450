// What a process and its descendants have cost, from /proc.
import { readFileSync } from "node:fs";

const TICK_MS = 10;

/** Empty once the process has gone. */
function procFile(pid: number, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes(error.code) || /No such process/.test(error.message)) return "";
    throw error;
  }
}

function tree(pid: number): number[] {
  const children = procFile(pid, `task/${pid}/children`).match(/\d+/g) ?? [];
  return [pid, ...children.flatMap((child) => tree(Number(child)))];
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

/** Resident MB of a process and its descendants. */
export function memoryOfTree(pid: number) {
  return sum(tree(pid).map((it) => Number(/VmRSS:\s*(\d+)/.exec(procFile(it, "status"))?.[1] ?? 0))) / 1024;
}

/** Processor milliseconds of a process and its descendants, living or dead. */
export function cpuOfTree(pid: number) {
  const ticks = tree(pid).flatMap((it) => procFile(it, "stat").replace(/^.*\) /, "").split(" ").slice(11, 15));
  return sum(ticks.map(Number)) * TICK_MS;
}

/** Milliseconds that the thread which runs JavaScript has computed. Unlike a wait, other programs add nothing to it. */
export function threadTime(pid: number) {
  return Number(procFile(pid, "schedstat").split(" ")[0]) / 1e6;
}
