import type { Prepare } from "../trial.ts";

/** With neither `says` nor `loses`, the sign of being past the limit is an error. */
interface Options {
  /** What a reply has only past the limit. */
  says?: RegExp;
  /** What a reply has only up to the limit. */
  loses?: RegExp;
  /** For a limit that also counts what surrounds the input: it is tried this far below, and this far above. */
  within?: number;
  /** It takes a minute or so, and runs only when GROWTH picks it. */
  slow?: boolean;
}

/** It is tried at the limit and then at one more, in the same workspace and home. */
export type Limit = [what: string, limit: number, prepare: Prepare, options?: Options];
