import { mock } from "node:test";

const NAMESPACE = [
  "removeSync",
  "renameSync",
  "linkSync",
  "symlinkSync",
  "mkdirSync",
  "chmodSync",
  "copyFile",
  "copyFileSync",
];
const FILE = ["writeSync", "truncateSync"];

/**
 * Lets the work alter the disk so many times and then never again, which leaves on it what a kill would.
 * A real kill cannot be aimed between two system calls. Says whether the work was cut short.
 */
export async function dyingAfter(actions: number, work: () => Promise<unknown>) {
  const count = (owner, name, alters = (..._args) => true) => {
    const real = owner[name];
    return mock.method(owner, name, function (...args) {
      if (alters(...args) && actions-- <= 0) throw new Error("killed");
      return real.apply(this, args);
    });
  };
  const counted = [
    ...NAMESPACE.map((name) => count(Deno, name)),
    ...FILE.map((name) => count(Deno.FsFile.prototype, name)),
    count(Deno, "openSync", (_path, options) => options?.create || options?.createNew),
  ];
  try {
    await work();
  } catch (error) {
    if (actions >= 0) throw error;
  } finally {
    for (const method of counted) method.mock.restore();
  }
  return actions < 0;
}
