import { sleep } from "../base/sleep.ts";

const LONGEST_PAUSE_MS = 40;

/** Waits for a file's lock. It polls, since a blocking lock could not be cancelled. */
export async function acquireLock(file: Deno.FsFile, exclusive: boolean, signal?: AbortSignal): Promise<void> {
  for (let pause = 2; !file.tryLockSync(exclusive); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    await sleep(pause, signal);
  }
}
