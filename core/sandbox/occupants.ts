// Finds the processes in a sandbox by its mounts, which they can neither shed nor leave.
import { processIds, readProc } from "../os/proc.ts";

const MAX_ROUNDS = 20;

export interface Mount {
  point: string;
  readOnly: boolean;
}

/** What a process has mounted, in order. Nothing if it has ended. */
export function mountsOf(pid: string): Mount[] {
  return readProc(`${pid}/mountinfo`).split("\n").slice(0, -1).map((line) => {
    const [point, options] = line.split(" ").slice(4);
    return {
      point: point.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(parseInt(code, 8))),
      readOnly: options.startsWith("ro"),
    };
  });
}

/**
 * The processes that have a mount at one of these paths, newest first, leaving out those in `others`.
 * It gives `undefined` last if processes come and go too fast to tell.
 */
export function* occupants(points: readonly string[], others: ReadonlySet<string>): Generator<string | undefined> {
  // A process that forks and exits may be gone before it is read, so the list is taken until it has nothing new.
  for (let seen = others, round = 0; round <= MAX_ROUNDS; round++) {
    const fresh = processIds().filter((pid) => !seen.has(pid));
    if (!fresh.length) return;
    for (const pid of fresh.toReversed()) if (mountsOf(pid).some(({ point }) => points.includes(point))) yield pid;
    seen = new Set([...seen, ...fresh]);
  }
  yield undefined;
}
