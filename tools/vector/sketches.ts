// Approximate search in SQLite. A sketch keeps one bit of each dimension: on which side of its block's mean it lies.
// That is enough to pick the few embeddings that are worth reading.
import type { Store } from "../../core/kit/store.ts";
import { Pace } from "../../core/kit/tool.ts";

/** A block has the chunks whose serials agree but for so many low bits. */
const BLOCK_BITS = 10;
/** How many embeddings are read for each that is wanted, at least, and as a share of them all. */
const CANDIDATES = { each: 10, least: 1000, share: 0.025 };
/** Whole numbers add up faster, so a query is counted in parts of this. */
const UNIT = 2 ** 20;

/** Only a cache, made by the first search. The triggers keep it true under releases that do not know of it. */
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS hanzo_sketches_v1 (
    block INTEGER NOT NULL, collection BIGINT NOT NULL REFERENCES hanzo_collections ON DELETE CASCADE,
    mean BLOB NOT NULL, facts BLOB NOT NULL, signs BLOB NOT NULL, UNIQUE (block, collection));
  CREATE TRIGGER IF NOT EXISTS hanzo_sketches_v1_added AFTER INSERT ON hanzo_chunks_embeddings
    BEGIN DELETE FROM hanzo_sketches_v1 WHERE block = new.serial >> ${BLOCK_BITS}; END;
  CREATE TRIGGER IF NOT EXISTS hanzo_sketches_v1_dropped AFTER DELETE ON hanzo_chunks_embeddings
    BEGIN DELETE FROM hanzo_sketches_v1 WHERE block = old.serial >> ${BLOCK_BITS}; END`;

/** The bytes of typed arrays. */
interface Block {
  /** Floats: the mean of the block's embeddings, each taken at length 1. */
  mean: Uint8Array;
  /** Three floats an embedding: its serial's low bits, what a sign is worth, and its product with the mean. */
  facts: Uint8Array;
  signs: Uint8Array;
}

interface Estimates {
  serials: Float64Array;
  cosines: Float32Array;
}

/** The sketches of one collection. */
export class Sketches {
  constructor(
    readonly store: Store,
    readonly collection: number,
    readonly model: string,
    readonly signal: AbortSignal,
  ) {}

  /** Serials among which the `wanted` nearest very likely are. */
  async likeliest(embedding: Float32Array, wanted: number, allowed?: Set<number>): Promise<number[]> {
    const query = normalized(embedding);
    const pace = new Pace(this.signal);
    const blocks: Estimates[] = [];
    if (!this.store.get("SELECT 1 FROM sqlite_schema WHERE name = 'hanzo_sketches_v1_dropped'")) {
      await this.store.restingTransaction(() => Promise.resolve(this.store.exec(SCHEMA)), this.signal);
    }
    for (let number = this.#blockAfter(-1); number !== null; number = this.#blockAfter(number)) {
      const block = this.store.get<Block>(
        "SELECT mean, facts, signs FROM hanzo_sketches_v1 WHERE block = ? AND collection = ?",
        number,
        this.collection,
      ) ?? await this.store.restingTransaction(() => Promise.resolve(this.#make(number!, query.length)), this.signal);
      blocks.push(estimate(block, number * 2 ** BLOCK_BITS, query, allowed));
      if (pace.due) await pace.rest();
    }
    return highest(blocks, wanted);
  }

  #blockAfter(block: number): number | null {
    return this.store.get<{ block: number | null }>(
      `SELECT min(serial) >> ${BLOCK_BITS} AS block FROM hanzo_chunks WHERE collection = ? AND serial >= ?`,
      this.collection,
      (block + 1) * 2 ** BLOCK_BITS,
    )!.block;
  }

  #make(number: number, dimensions: number): Block {
    const first = number * 2 ** BLOCK_BITS;
    const rows = this.store.all<{ serial: number; embedding: Uint8Array }>(
      `SELECT serial, embedding FROM hanzo_chunks JOIN hanzo_chunks_embeddings USING (serial)
       WHERE collection = ? AND model = ? AND serial >= ? AND serial < ?`,
      this.collection,
      this.model,
      first,
      first + 2 ** BLOCK_BITS,
    );
    const block = sketch(
      rows.map((it) => it.serial - first),
      rows.map((it) => normalized(floats(it.embedding))),
      dimensions,
    );
    const { mean, facts, signs } = block;
    this.store.run(
      "INSERT OR REPLACE INTO hanzo_sketches_v1 VALUES (?, ?, ?, coalesce(?, x''), coalesce(?, x''))",
      number,
      this.collection,
      mean,
      facts,
      signs,
    );
    return block;
  }
}

function sketch(places: number[], embeddings: Float32Array[], dimensions: number): Block {
  const width = Math.ceil(dimensions / 8);
  const [mean, facts] = [new Float32Array(dimensions), new Float32Array(places.length * 3)];
  const signs = new Uint8Array(places.length * width);
  for (const embedding of embeddings) for (let at = 0; at < dimensions; at++) mean[at] += embedding[at] / places.length;
  embeddings.forEach((embedding, row) => {
    let [squares, sizes, along] = [0, 0, 0];
    for (let at = 0; at < dimensions; at++) {
      const rest = embedding[at] - mean[at];
      squares += rest * rest;
      sizes += Math.abs(rest);
      along += rest * mean[at];
      signs[row * width + (at >> 3)] |= Number(rest > 0) << (at & 7);
    }
    // This worth gives an embedding the right product with itself, and so with those that are near it.
    facts.set([places[row], sizes && squares / sizes, along], row * 3);
  });
  return { mean: new Uint8Array(mean.buffer), facts: new Uint8Array(facts.buffer), signs };
}

/** query·embedding = query·mean + mean·rest + (query − mean)·rest, and only the last has to be guessed from signs. */
function estimate(block: Block, first: number, query: Float32Array, allowed?: Set<number>): Estimates {
  const [mean, facts, { signs }] = [floats(block.mean), floats(block.facts), block];
  const width = Math.ceil(query.length / 8);
  // For each byte of signs, and each value that it may have: the sum of the dimensions that it marks.
  const sums = new Int32Array(width << 8);
  let shared = 0;
  let total = 0;
  for (let at = 0; at < query.length; at++) {
    const rest = Math.round((query[at] - mean[at]) * UNIT);
    const table = at >> 3 << 8;
    const bit = 1 << (at & 7);
    shared += query[at] * mean[at];
    total += rest;
    for (let byte = table; byte < table + bit; byte++) sums[byte + bit] = sums[byte] + rest;
  }
  const [serials, cosines] = [new Float64Array(facts.length / 3), new Float32Array(facts.length / 3)];
  let count = 0;
  for (let row = 0; row < serials.length; row++) {
    const serial = first + facts[row * 3];
    if (allowed && !allowed.has(serial)) continue;
    serials[count] = serial;
    const signed = 2 * marked(sums, signs, row * width, width) - total;
    cosines[count++] = shared + facts[row * 3 + 2] + facts[row * 3 + 1] * signed / UNIT;
  }
  return { serials: serials.subarray(0, count), cosines: cosines.subarray(0, count) };
}

function marked(sums: Int32Array, signs: Uint8Array, from: number, width: number): number {
  let sum = 0;
  for (let at = 0; at < width; at++) sum = sum + sums[at << 8 | signs[from + at]] | 0;
  return sum;
}

/** The serials of about as many of the highest cosines as are worth reading. Sorting a sample tells where they end. */
function highest(blocks: Estimates[], wanted: number): number[] {
  const total = blocks.reduce((sum, { serials }) => sum + serials.length, 0);
  const count = Math.max(wanted * CANDIDATES.each, CANDIDATES.least, total * CANDIDATES.share);
  const step = Math.ceil(count / 100);
  const sample: number[] = [];
  let next = 0;
  for (const { cosines } of blocks) {
    for (; next < cosines.length; next += step) sample.push(cosines[next]);
    next -= cosines.length;
  }
  const least = Float32Array.from(sample).sort().at(-Math.ceil(count / step)) ?? -Infinity;
  const chosen: number[] = [];
  for (const { serials, cosines } of blocks) {
    for (let at = 0; at < serials.length; at++) if (!(cosines[at] < least)) chosen.push(serials[at]);
  }
  return chosen;
}

function floats(bytes: Uint8Array): Float32Array {
  return new Float32Array(bytes.slice().buffer);
}

function normalized(embedding: Float32Array): Float32Array {
  let squares = 0;
  for (let at = 0; at < embedding.length; at++) squares += embedding[at] * embedding[at];
  const [copy, length] = [embedding.slice(), Math.sqrt(squares) || 1];
  for (let at = 0; at < copy.length; at++) copy[at] /= length;
  return copy;
}
