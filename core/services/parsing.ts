import { SYNTAX_JOBS } from "../syntax/jobs.ts";
import { inProcessIfLarge, type Offloaded } from "./offload.ts";

/** The characters, in all of a job's texts, that take this thread about a tenth of a second. */
export const MAX_IN_THREAD = 150_000;

/** For `inProcessIfLarge`, with jobs that walk a syntax tree. */
export const PARSING_SIZES = { maxInThread: MAX_IN_THREAD, youngHeap };

/** Each collection visits every node that the job has touched, so the heap is large enough for a job to need none. */
function youngHeap(characters: number): number {
  return Math.min(1024, Math.max(16, 2 ** Math.ceil(Math.log2(characters / 12_000))));
}

/** A file's symbols, the syntax error that a change adds to it, and its mentions of a word. */
export const parsing: Offloaded<typeof SYNTAX_JOBS> = inProcessIfLarge(
  "core/services/parsing.entry.ts",
  SYNTAX_JOBS,
  PARSING_SIZES,
);
