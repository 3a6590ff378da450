// deno-lint-ignore-file require-await
import type { Runtime } from "../../../core/kit/runtime.ts";
import type { AgentStatus, TranscriptEntry } from "../backend.ts";
import type { BackendOptions } from "../child/plan.ts";
import type { AgentRecord, AgentStore } from "./ledger.ts";
import { Supervisor } from "./supervisor.ts";

/** Runs agents in this process, and keeps their records, in memory only, for as long as it lives. */
export class InMemoryAgentBackend extends Supervisor {
  constructor(childRuntime: Runtime, options: BackendOptions = {}) {
    super(childRuntime, new MemoryStore(), options);
  }

  protected host(): string {
    return "memory";
  }

  protected isLost(): boolean {
    return false;
  }
}

class MemoryStore implements AgentStore {
  readonly #agents = new Map<string, { record: AgentRecord; entries: TranscriptEntry[] }>();
  readonly #idsByKey = new Map<string, string>();

  async insert(record: AgentRecord, prompt: string, earlier: readonly TranscriptEntry[] = []): Promise<boolean> {
    if (this.#idsByKey.has(record.key)) return false;
    this.#idsByKey.set(record.key, record.agent_id);
    this.#agents.set(record.agent_id, { record, entries: [...earlier, { type: "prompt", text: prompt }] });
    return true;
  }

  async find(field: "agent_id" | "key", value: string): Promise<AgentRecord | undefined> {
    return this.#agents.get(field === "key" ? this.#idsByKey.get(value) ?? "" : value)?.record;
  }

  async replace(record: AgentRecord): Promise<boolean> {
    const stored = this.#agents.get(record.agent_id)!;
    if (stored.record.revision !== record.revision - 1) return false;
    stored.record = record;
    return true;
  }

  async list(owners: readonly string[], statuses: readonly AgentStatus[], limit: number): Promise<AgentRecord[]> {
    return [...this.#agents.values()].map(({ record }) => record).reverse()
      .filter((it) => statuses.includes(it.status) && owners.every((run, index) => it.owners[index] === run))
      .slice(0, limit);
  }

  async append(agentId: string, position: number, entry: TranscriptEntry): Promise<void> {
    this.#agents.get(agentId)!.entries[position] = entry;
  }

  async entries(agentId: string, skip: number): Promise<TranscriptEntry[]> {
    return structuredClone(this.#agents.get(agentId)!.entries.slice(skip));
  }
}
