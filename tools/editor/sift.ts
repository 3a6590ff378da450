// The first pass of a search, by ast-grep's program. What it leaves undecided goes to the library.
import type { ToolContext } from "../../core/tool/context.ts";
import { messageOf } from "../../core/tool/error.ts";
import { CORES, lookAhead } from "./look_ahead.ts";
import type { Match } from "./matches.ts";
import type { Pattern } from "./pattern.ts";
import { SearchProgram } from "./search_program.ts";
import type { Source } from "./sources.ts";

export interface Candidate extends Source {
  pattern: Pattern;
  /** Nothing until they are known. */
  matches?: Match[];
}

interface Batch {
  /** In order. */
  all: Candidate[];
  forProgram: Candidate[];
}

/** Batches start small, so that a first page comes soon, and double. The program prints about 1 KB a match. */
const BATCH = { firstFiles: 16 * CORES, characters: 1_000_000 * CORES, matches: 10_000 };
/** A second batch takes the cores that the first leaves idle as it ends. */
const BATCHES_AT_ONCE = 2;
/** The program prints each match with its whole lines, so one minified file or long chain could give gigabytes. */
const MAX_MATCHES_TIMES_LENGTH = 64_000_000;

/** The candidates in order, without those in which ast-grep's program finds nothing. */
export async function* sift(
  context: ToolContext,
  candidates: AsyncIterable<Candidate>,
  most?: number,
): AsyncGenerator<Candidate> {
  await using program = new SearchProgram(context);
  let usable = true;
  const decide = async ({ all, forProgram }: Batch): Promise<Candidate[]> => {
    const found = new Map<Candidate, Match[]>();
    for (const [pattern, files] of Map.groupBy(usable ? forProgram : [], (it) => it.pattern)) {
      try {
        const matches = await program.match(pattern, files.map((it) => it.text));
        files.forEach((file, index) => found.set(file, matches[index]));
      } catch (error) {
        // Such as on a system that is too old for it, or with a full disk.
        program.signal.throwIfAborted();
        if (usable) context.debug(`The search goes on more slowly, without ast-grep's program: ${messageOf(error)}`);
        usable = false;
        break;
      }
    }
    const kept = all.filter((it) => found.get(it)?.length !== 0);
    return kept.map((it) => ({ ...it, matches: found.get(it)?.slice(0, most) }));
  };
  for await (const kept of lookAhead(batches(candidates), decide, ({ length }) => length >= BATCHES_AT_ONCE)) {
    yield* kept;
  }
}

async function* batches(candidates: AsyncIterable<Candidate>): AsyncGenerator<Batch> {
  let batch: Batch = { all: [], forProgram: [] };
  let [files, characters, matches] = [BATCH.firstFiles, 0, 0];
  for await (const candidate of candidates) {
    const { length } = candidate.text;
    const possible = mostMatches(candidate);
    batch.all.push(candidate);
    characters += length;
    // The program skips an empty file, and some of over 3 MB.
    const suits = length > 0 && length <= 1_000_000 && possible * length <= MAX_MATCHES_TIMES_LENGTH;
    if (suits) batch.forProgram.push(candidate);
    if (suits) matches += possible;
    if (batch.all.length < files && characters < BATCH.characters && matches < BATCH.matches) continue;
    yield batch;
    [batch, files, characters, matches] = [{ all: [], forProgram: [] }, 2 * files, 0, 0];
  }
  yield batch;
}

/** Each match has its own copy of each of the pattern's tokens. */
function mostMatches({ pattern, text }: Candidate): number {
  let fewest = text.length;
  for (const token of pattern.tokens) {
    let count = 0;
    for (let at = text.indexOf(token); at !== -1 && count < fewest; at = text.indexOf(token, at + 1)) count++;
    fewest = count;
  }
  return fewest;
}
