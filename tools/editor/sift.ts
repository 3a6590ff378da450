// The first pass of a search, by ast-grep's program. What it leaves undecided goes to the library.
import { messageOf, type ToolContext } from "../../core/kit/tool.ts";
import { expectedOutput } from "./expected_output.ts";
import { CORES, lookAhead } from "./look_ahead.ts";
import type { Match } from "./matches.ts";
import type { Pattern } from "./pattern.ts";
import { SearchProgram } from "./search_program.ts";
import type { Source } from "./sources.ts";

export interface Candidate extends Source {
  pattern: Pattern;
  /** What the parser reads, at the same offsets as the text. */
  code: string;
  /** `undefined` until they are known. */
  matches?: Match[];
}

interface Batch {
  /** In order. */
  all: Candidate[];
  forProgram: Candidate[];
}

/** Batches start small, so that a first page comes soon, and double. */
const BATCH = { firstFiles: 16 * CORES, characters: 1_000_000 * CORES, output: 12_000_000 };
/** A second batch takes the cores that the first leaves idle as it ends. */
const BATCHES_AT_ONCE = 2;

/** The candidates in order, with their matches where the program has found them. */
export async function* sift(
  context: ToolContext,
  candidates: AsyncIterable<Candidate>,
  most?: number,
): AsyncGenerator<Candidate> {
  await using program = new SearchProgram(context);
  const failed = new Set<Pattern>();
  const decide = async ({ all, forProgram }: Batch): Promise<Candidate[]> => {
    const found = new Map<Candidate, Match[]>();
    for (const [pattern, files] of Map.groupBy(forProgram, (it) => it.pattern)) {
      if (failed.has(pattern)) continue;
      try {
        const matches = await program.match(pattern, files.map((it) => it.code));
        files.forEach((file, index) => found.set(file, matches[index]));
      } catch (error) {
        // Such as on a system that is too old for it, with a full disk, or for a fragment that it parses otherwise.
        program.signal.throwIfAborted();
        context.debug(`The search of ${pattern.language} goes on without ast-grep's program: ${messageOf(error)}`);
        failed.add(pattern);
      }
    }
    return all.map((it) => ({ ...it, matches: found.get(it)?.slice(0, most) }));
  };
  for await (const decided of lookAhead(batches(candidates), decide, ({ length }) => length >= BATCHES_AT_ONCE)) {
    yield* decided;
  }
}

async function* batches(candidates: AsyncIterable<Candidate>): AsyncGenerator<Batch> {
  let batch: Batch = { all: [], forProgram: [] };
  let [files, characters, output] = [BATCH.firstFiles, 0, 0];
  for await (const candidate of candidates) {
    batch.all.push(candidate);
    characters += candidate.text.length;
    const expected = expectedOutput(candidate.pattern, candidate.code);
    if (expected !== undefined) {
      batch.forProgram.push(candidate);
      output += expected;
    }
    if (batch.all.length < files && characters < BATCH.characters && output < BATCH.output) continue;
    yield batch;
    [batch, files, characters, output] = [{ all: [], forProgram: [] }, 2 * files, 0, 0];
  }
  yield batch;
}
