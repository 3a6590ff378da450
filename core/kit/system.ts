// Real paths, the environment, streams of bytes, and hanzo's own folder.
export { type Environment, userEnvironment, variable } from "../os/environment.ts";
export { acquireLock } from "../os/file_lock.ts";
export { logCall } from "../os/log.ts";
export {
  childOf,
  ifPresent,
  isLargeFolder,
  isWithin,
  lstatIfPresent,
  nameOf,
  parentOf,
  realEntryPath,
  realPath,
  relativeWithin,
  stampOf,
  statIfPresent,
} from "../os/paths.ts";
export { withProcessVariables } from "../os/process_variables.ts";
export { Scratch } from "../os/scratch.ts";
export { fingerprint, isUnwritable, outputFolder, StateFolder, warnOfUnwritable } from "../os/state.ts";
export { concatBytes, readChunks, readLines, slicesOf, writeAll } from "../os/stdio.ts";
