import { freeTrees } from "../../core/kit/syntax.ts";

/** The most that one call keeps busy. */
export const CORES = Math.min(8, navigator.hardwareConcurrency);
const AHEAD = { files: 4 * CORES, characters: 250_000 * CORES };

/** Keeps work on several items going, until `isEnough` says so of those in hand, and gives the results in order. */
export async function* lookAhead<Item, Result>(
  items: AsyncIterable<Item>,
  work: (item: Item) => Promise<Result>,
  isEnough: (inHand: Item[]) => boolean,
): AsyncGenerator<Result> {
  const inHand: Item[] = [];
  const results: Promise<Result>[] = [];
  for await (const item of items) {
    inHand.push(item);
    results.push(work(item));
    // A failure is thrown in its turn, and must not count as unhandled until then.
    void Promise.allSettled(results.slice(-1));
    while (isEnough(inHand)) {
      inHand.shift();
      yield await results.shift()!;
    }
  }
  while (results.length) yield await results.shift()!;
}

/** The same for work that parses files. It frees the trees of the results that have been used. */
export async function* parseAhead<File extends { text: string }, Result>(
  files: AsyncIterable<File>,
  work: (file: File) => Promise<Result>,
): AsyncGenerator<Result> {
  for await (const result of lookAhead(files, work, keepsCoresBusy)) {
    yield result;
    await freeTrees();
  }
}

function keepsCoresBusy(files: { text: string }[]): boolean {
  if (files.length > AHEAD.files) return true;
  return files.length > CORES && files.reduce((sum, { text }) => sum + text.length, 0) > AHEAD.characters;
}
