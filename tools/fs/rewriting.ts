import { MAX_EDITED_IN_THREAD } from "../../core/kit/files.ts";
import { inProcessIfLarge, type Offloaded } from "../../core/kit/offload.ts";

/** Jobs on one file's bytes, which for a large file run in a process. `rewriting.entry.ts` must list them. */
export function rewriting<Jobs extends Parameters<typeof inProcessIfLarge>[1]>(jobs: Jobs): Offloaded<Jobs> {
  return inProcessIfLarge("tools/fs/rewriting.entry.ts", jobs, { maxInThread: MAX_EDITED_IN_THREAD });
}
