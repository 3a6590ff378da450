import { writeUnflushed } from "../../../core/kit/snapshot.ts";
import { fingerprint, type StateFolder } from "../../../core/kit/system.ts";
import { parseJson, sleep, ToolError } from "../../../core/kit/tool.ts";
import type { Graph } from "../graph.ts";
import type { StepValue } from "../values.ts";
import type { FileSet } from "./file_set.ts";

/** How a step last went in this checkout. */
export interface StepRecord {
  /** Missing unless it succeeded, and may be skipped on the strength of that. */
  key?: string;
  /** The digest of its outputs. */
  outputs?: string;
  /** Kept when a later step takes it. */
  value?: StepValue;
  /** A fingerprint of each part of the key, to say what changed. */
  parts: Record<string, string>;
  /** The files that were written while it ran, and a fingerprint of what they all held at its end. */
  written?: { paths: string[]; digest: string };
}

/** Version 1 had other names, and keys that left out what a dependency produced. */
const VERSION = 2;
const LONGEST_PAUSE_MS = 50;
const SAY_AFTER_MS = 1000;

/** One step's record, and the list of its inputs at that time. A home that cannot hold them costs only the skipping. */
export class Records {
  readonly #name: string;
  #newer = false;

  constructor(readonly graph: Graph, readonly folder: StateFolder, identity: unknown) {
    this.#name = fingerprint(JSON.stringify(identity));
  }

  read(): StepRecord | undefined {
    try {
      return this.folder.readRecord<StepRecord>(`${this.#name}.json`, VERSION, { parts: "object" });
    } catch (error) {
      // Running the step makes a damaged one again.
      this.#newer = error instanceof ToolError && error.code === "newer_format";
      if (this.#newer) this.graph.warn((error as ToolError).message);
    }
  }

  write(record: StepRecord, inputs?: FileSet): void {
    if (this.#newer) return;
    this.graph.keepingState(() => {
      writeUnflushed(this.folder, `${this.#name}.json`, JSON.stringify({ ...record, version: VERSION }));
      if (inputs) writeUnflushed(this.folder, `${this.#name}.inputs`, JSON.stringify([...listingOf(inputs)]));
    });
  }

  readInputs(): Map<string, string> | undefined {
    const bytes = this.graph.keepingState(() => this.folder.read(`${this.#name}.inputs`));
    const pairs = bytes && parseJson(new TextDecoder().decode(bytes));
    return Array.isArray(pairs) && pairs.every(Array.isArray) ? new Map(pairs as [string, string][]) : undefined;
  }
}

/** Enough of each file to tell that it changed. */
export function listingOf(inputs: FileSet): Map<string, string> {
  return new Map(
    inputs.files().map(({ path, entry: { kind, mode, hash } }) => [
      path,
      kind === "folder" ? "/" : kind === "file" ? hash.slice(0, 12) + (mode & 0o100 ? "x" : "") : hash,
    ]),
  );
}

/** Waits until no other run is at this step, and says whether it had to. The kernel frees the lock if hanzo dies. */
export async function takeTurn(
  graph: Graph,
  folder: StateFolder,
  identity: unknown,
  { label, signal }: { label: string; signal: AbortSignal },
): Promise<{ lock?: Deno.FsFile; waited: boolean }> {
  const name = `${fingerprint(JSON.stringify(identity))}.lock`;
  const lock = graph.keepingState(() => folder.open(name, { write: true, create: true }));
  let waited = 0;
  try {
    // It polls, since a blocking lock could not be cancelled. A file system with no locks gives `undefined`.
    for (
      let pause = 2;
      lock && graph.keepingState(() => lock.tryLockSync(true)) === false;
      pause = Math.min(2 * pause, LONGEST_PAUSE_MS)
    ) {
      await sleep(pause, signal);
      if (waited < SAY_AFTER_MS && waited + pause >= SAY_AFTER_MS) graph.context.info(`${label} waits for its turn.`);
      waited += pause;
    }
  } catch (error) {
    lock?.close();
    throw error;
  }
  return { lock, waited: waited > 0 };
}
