import { type Answer, ToolError } from "../../../core/kit/tool.ts";
import type { Usage } from "../../llm/usage.ts";
import { type AgentSnapshot, type AgentStatus, isTerminal, type TranscriptEntry } from "../backend.ts";
import type { Assignment, Grant } from "../child/assignment.ts";

export interface AgentRecord extends AgentSnapshot {
  /** The runs that may see it, from the outermost to the one that started it. */
  owners: string[];
  /** Digests of the run with its call id, and of the request. */
  key: string;
  digest: string;
  /** Names what runs it, so that a backend can tell when that has died. */
  host: string;
  /** Whoever started it can ask a person. */
  attended: boolean;
  answer?: Answer;
  /** What was asked for. The prompt is in the transcript. The first release stored neither this nor `grant`. */
  assignment?: Omit<Assignment, "prompt">;
  /** What it was allowed where it ran. */
  grant?: Grant;
}

export type Ending = Pick<AgentSnapshot, "status" | "result" | "value" | "error" | "branch" | "worktree" | "diff">;

/** Where records and transcripts are kept. */
export interface AgentStore {
  /** Adds a record with its prompt, after any entries that it inherits, unless one has its key. */
  insert(record: AgentRecord, prompt: string, earlier?: readonly TranscriptEntry[]): Promise<boolean>;
  find(field: "agent_id" | "key", value: string): Promise<AgentRecord | undefined>;
  /** Stores the record only if it is the successor of the stored revision. */
  replace(record: AgentRecord): Promise<boolean>;
  /** The records whose owners start with these, newest first. */
  list(owners: readonly string[], statuses: readonly AgentStatus[], limit: number): Promise<AgentRecord[]>;
  append(agentId: string, position: number, entry: TranscriptEntry): Promise<void>;
  entries(agentId: string, skip: number): Promise<TranscriptEntry[]>;
}

/** Changes records without losing a change from another process, and waits for changes. */
export class Ledger {
  readonly #watchers = new Map<string, Set<() => void>>();

  /** `pollMs` is how often to look for what other processes have changed. */
  constructor(readonly store: AgentStore, readonly pollMs?: number) {}

  async read(agentId: string): Promise<AgentRecord> {
    const record = await this.store.find("agent_id", agentId);
    if (!record) throw notFound(agentId);
    return record;
  }

  /** Applies a change, unless the agent has ended: an ending is final. */
  async update(
    agentId: string,
    change: (record: AgentRecord) => Partial<AgentRecord> | undefined,
  ): Promise<AgentRecord> {
    while (true) {
      const record = await this.read(agentId);
      const changes = isTerminal(record) ? undefined : change(record);
      if (!changes) return record;
      const next = { ...record, ...changes, revision: record.revision + 1 };
      if (isTerminal(next)) Object.assign(next, { finished_at: new Date().toISOString(), question: undefined });
      if (!await this.store.replace(next)) continue;
      for (const wake of this.#watchers.get(agentId) ?? []) wake();
      return next;
    }
  }

  finish(agentId: string, ending: Ending, usage?: Usage): Promise<AgentRecord> {
    return this.update(agentId, (record) => ({ ...ending, usage: usage ?? record.usage }));
  }

  /** Resolves to the first state of the record that passes the test. */
  async until(
    agentId: string,
    test: (record: AgentRecord) => boolean,
    signal?: AbortSignal,
    read: () => Promise<AgentRecord> = () => this.read(agentId),
  ): Promise<AgentRecord> {
    let changed = Promise.withResolvers<void>();
    const wake = (): void => changed.resolve();
    const watchers = this.#watchers.get(agentId) ?? new Set();
    this.#watchers.set(agentId, watchers.add(wake));
    signal?.addEventListener("abort", wake);
    const timer = this.pollMs && setInterval(wake, this.pollMs);
    try {
      while (true) {
        // Renewed before the read, so that a change during it is not missed.
        changed = Promise.withResolvers();
        signal?.throwIfAborted();
        const record = await read();
        if (test(record)) return record;
        await changed.promise;
      }
    } finally {
      clearInterval(timer);
      signal?.removeEventListener("abort", wake);
      watchers.delete(wake);
      if (!watchers.size) this.#watchers.delete(agentId);
    }
  }
}

export function notFound(agentId: string): ToolError {
  return new ToolError("agent_not_found", `There is no agent ${agentId} here. agent_list shows those that there are.`);
}

export function snapshotOf(record: AgentRecord): AgentSnapshot {
  const {
    owners: _o,
    key: _k,
    digest: _d,
    host: _h,
    attended: _a,
    answer: _n,
    assignment: _s,
    grant: _g,
    ...snapshot
  } = record;
  // As a store would give it back: a copy, with no undefined fields.
  return JSON.parse(JSON.stringify(snapshot));
}
