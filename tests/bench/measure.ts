import { existsSync } from "node:fs";
import { ROOT } from "../support/project.ts";

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Median milliseconds of each contender, taking turns after a warm-up. One that returns a number has timed itself. */
export async function race<Name extends string>(rounds: number, contenders: Record<Name, () => unknown>, warmUps = 2) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, [] as number[]]));
  for (let round = -warmUps; round < rounds; round++) {
    for (const [name, run] of Object.entries<() => unknown>(contenders)) {
      const started = performance.now();
      const own = await run();
      if (round >= 0) times[name].push(typeof own === "number" ? own : performance.now() - started);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)])) as Record<Name, number>;
}

/** Prints a figure beside its target, with what it was computed from. */
export function report(
  what: string,
  value: number,
  unit: string,
  target: { atMost?: number; atLeast?: number },
  detail = "",
) {
  const { atMost, atLeast } = target;
  const goal = atMost !== undefined ? `at most ${atMost}` : atLeast !== undefined ? `at least ${atLeast}` : "";
  const verdict = !goal ? "    " : value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity) ? "ok  " : "MISS";
  console.log(
    `${verdict} ${what}: ${value.toFixed(2)}${unit}${goal && ` (target: ${goal})`}${detail && `. ${detail}`}`,
  );
}

/** Runs a program, and throws unless it succeeds. */
export function runOrThrow(program: string, args: string[], options: Deno.CommandOptions = {}) {
  const { success, stdout, stderr } = new Deno.Command(program, { args, ...options }).outputSync();
  if (!success) throw new Error(`${program} ${args.join(" ")} failed: ${new TextDecoder().decode(stderr)}`);
  return stdout;
}

/** Installs a peer from npm into the build folder, once, and returns its folder. */
export function npmPeer(name: string, version: string) {
  const prefix = `${ROOT}/.build/peers/${name.replace(/\W/g, "_")}-${version}`;
  const folder = `${prefix}/node_modules/${name}`;
  if (!existsSync(folder)) runOrThrow("npm", ["install", "--prefix", prefix, "--ignore-scripts", `${name}@${version}`]);
  return folder;
}

/** A process's resident memory in MB: now (`VmRSS`), or at its peak (`VmHWM`). */
export function memoryOf(pid: number, field: "VmRSS" | "VmHWM" = "VmRSS") {
  return Number(Deno.readTextFileSync(`/proc/${pid}/status`).match(`${field}:\\s*(\\d+)`)![1]) / 1024;
}
