import type { Runtime } from "../../../core/kit/runtime.ts";
import { logCall } from "../../../core/kit/system.ts";
import { type Answer, ToolError, toToolError } from "../../../core/kit/tool.ts";
import { NO_USAGE } from "../../llm/usage.ts";
import {
  type AgentBackend,
  type AgentRequest,
  type AgentSnapshot,
  type AgentStatus,
  isTerminal,
  type Requester,
  type ResumeRequest,
  STATUSES,
  type TranscriptEntry,
} from "../backend.ts";
import type { Assignment } from "../child/assignment.ts";
import { Execution } from "../child/execution.ts";
import { LIMITS } from "../child/limits.ts";
import { type BackendOptions, type Plan, planChild } from "../child/plan.ts";
import { Slots } from "../child/slots.ts";
import { digestOf } from "../digest.ts";
import { EXECUTIONS } from "../requester.ts";
import { asFirstRelease, recoverAssignment } from "./first_release.ts";
import { type AgentRecord, type AgentStore, Ledger, notFound, snapshotOf } from "./ledger.ts";
import { continuation, withUnknownResults } from "./resumption.ts";

const MAX_UNFINISHED = 1000;
const CANCEL_WAIT_MS = 20_000;
const NOT_REPLAYED = "It was not run again. What it had changed stays changed, and its last call may be half done.";
const LOST = `The process that ran the agent died or was cut off. ${NOT_REPLAYED}`;

/** What the three backends share. They differ in where records are kept and in which process runs an agent. */
export abstract class Supervisor<Store extends AgentStore = AgentStore> implements AgentBackend {
  readonly features = ["schema", "worktree"] as const;
  protected readonly ledger: Ledger;
  readonly #executions = new Set<Execution>();
  /** One pool a depth, or parents that wait for their children would starve them. */
  readonly #slots: Slots[] = [];
  /** Agents that ended while the store was out of reach. Nobody must wait for them. */
  readonly #unrecorded = new Set<string>();
  #closing?: Promise<void>;

  /** Children get the tools and the policy of `runtime`, and end when it closes. */
  protected constructor(
    protected readonly runtime: Runtime,
    protected readonly store: Store,
    protected readonly options: BackendOptions,
    pollMs?: number,
  ) {
    this.ledger = new Ledger(store, pollMs);
    runtime.service(`agents:${crypto.randomUUID()}`, () => this);
  }

  /** The name of what will run an agent that starts in this process. */
  protected abstract host(parent?: Execution): string;

  /** Whether what was to run this unfinished agent has gone. */
  protected abstract isLost(record: AgentRecord): boolean | Promise<boolean>;

  /** Drops what need not be kept. It runs before each new agent. */
  protected async tidy(): Promise<void> {}

  /** The request of an agent whose record lacks it, if the backend has it elsewhere. */
  protected queuedRequest(_record: AgentRecord): Promise<AgentRequest | undefined> {
    return Promise.resolve(undefined);
  }

  /** Frees what the backend holds, once its agents have ended. */
  protected async release(): Promise<void> {}

  get busy(): boolean {
    return this.#executions.size > 0;
  }

  startOrGet(request: AgentRequest, requester: Requester): Promise<AgentSnapshot> {
    return this.#start(request, requester);
  }

  async resume(agentId: string, request: ResumeRequest, requester: Requester): Promise<AgentSnapshot> {
    const record = await this.#lookUp(agentId, requester);
    if (!isTerminal(record)) {
      throw new ToolError("agent_conflict", `${agentId} has not ended. Wait for it, or cancel it, before resuming it.`);
    }
    const entries = await this.store.entries(agentId, 0);
    if (entries.length <= (record.inherited_entries ?? 0)) {
      throw new ToolError("agent_not_found", `The transcript of ${agentId} is not there, so it cannot be resumed.`);
    }
    const { assignment = await this.#recover(record, entries, request, requester) } = record;
    return await this.#start(continuation(record, assignment, request), requester, withUnknownResults(entries));
  }

  async #recover(
    record: AgentRecord,
    entries: TranscriptEntry[],
    request: ResumeRequest,
    { context }: Requester,
  ): Promise<Omit<Assignment, "prompt">> {
    const place = { tools: this.runtime.tools, scope: context?.scope ?? this.runtime.scope };
    return await recoverAssignment({ record, entries, queued: await this.queuedRequest(record) }, request, place);
  }

  async #start(request: Assignment, requester: Requester, earlier?: TranscriptEntry[]): Promise<AgentSnapshot> {
    const owners = ownersOf(requester);
    const key = await digestOf([owners, requester.callId ?? crypto.randomUUID()]);
    const digest = await digestOf(request);
    let record = await this.store.find("key", key);
    if (!record) {
      const parent = requester.context && EXECUTIONS.get(requester.context.runtime);
      this.#admit(request, parent);
      if (!parent) await this.tidy();
      const { prompt: _inTranscript, ...assignment } = request;
      const fresh: AgentRecord = {
        agent_id: `agent:${crypto.randomUUID()}`,
        status: "queued",
        description: request.description,
        background: request.background ?? false,
        cancellation_requested: false,
        parent_id: parent?.record.agent_id,
        resumed_from: request.resumes?.agent_id,
        inherited_entries: earlier?.length,
        steps: 0,
        usage: NO_USAGE,
        created_at: new Date().toISOString(),
        revision: 1,
        owners,
        key,
        digest,
        host: this.host(parent),
        attended: requester.context?.caller.ask !== undefined,
        assignment,
      };
      if (await this.dispatch(fresh, request, requester, parent, earlier)) return snapshotOf(fresh);
      record = (await this.store.find("key", key))!;
    }
    if (record.digest === digest || (!record.assignment && record.digest === await digestOf(asFirstRelease(request)))) {
      return snapshotOf(await this.reconcile(record));
    }
    const message = `That key already started ${record.agent_id} with a different request. Use a new key.`;
    throw new ToolError("agent_conflict", message);
  }

  async get(agentId: string, requester: Requester): Promise<AgentSnapshot> {
    return snapshotOf(await this.#lookUp(agentId, requester));
  }

  waitForChange(seen: AgentSnapshot, requester: Requester, signal?: AbortSignal): Promise<AgentSnapshot> {
    return this.#until(seen.agent_id, requester, (it) => it.revision > seen.revision || isTerminal(it), signal);
  }

  /** Waits until the agent has completed, failed or been cancelled. */
  waitForTerminal(agentId: string, requester: Requester, signal?: AbortSignal): Promise<AgentSnapshot> {
    return this.#until(agentId, requester, isTerminal, signal);
  }

  async cancel(agentId: string, requester: Requester): Promise<AgentSnapshot> {
    await this.#lookUp(agentId, requester);
    await this.ledger.update(agentId, ({ status }) => ({
      cancellation_requested: true,
      status: status === "queued" ? "cancelled" : status,
    }));
    // A worker that is cut off cannot confirm, and the caller is then told that the agent may still run.
    const end = Date.now() + CANCEL_WAIT_MS;
    return await this.#until(agentId, requester, (it) => isTerminal(it) || Date.now() > end);
  }

  async list(requester: Requester, filter: { status?: AgentStatus; limit?: number } = {}): Promise<AgentSnapshot[]> {
    const owners = ownersOf(requester);
    await this.reconcileAll(owners, MAX_UNFINISHED);
    const records = await this.store.list(owners, filter.status ? [filter.status] : STATUSES, filter.limit ?? 1000);
    return records.map(snapshotOf);
  }

  async transcript(agentId: string, requester: Requester, skip = 0): Promise<TranscriptEntry[]> {
    await this.#lookUp(agentId, requester);
    return await this.store.entries(agentId, skip);
  }

  async answer(agentId: string, requester: Requester, questionId: string, answer?: Answer): Promise<void> {
    await this.#lookUp(agentId, requester);
    await this.ledger.update(
      agentId,
      ({ question }) => question?.request_id === questionId ? { question: undefined, answer } : undefined,
    );
  }

  /** Stops the agents that run in this process. They are reported as failed. */
  close(): Promise<void> {
    const reason = new ToolError("child_host_error", `The process that ran the agent was shut down. ${NOT_REPLAYED}`);
    return this.#closing ??= Promise.all([...this.#executions].map((it) => it.stop(reason))).then(() => this.release());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Stores a new agent and sets it going. False means that another request with its key came first. */
  protected async dispatch(
    record: AgentRecord,
    request: AgentRequest,
    { context }: Requester,
    parent?: Execution,
    earlier?: readonly TranscriptEntry[],
  ): Promise<boolean> {
    const sameConfig = context?.runtime === this.runtime || parent?.backend === this;
    const inherited = parent?.backend === this ? parent.plan.model : undefined;
    const plan = await planChild(this.runtime, this.options, request, sameConfig ? context : undefined, inherited);
    if (!await this.store.insert({ ...record, grant: plan.grant }, request.prompt, earlier)) return false;
    this.execute(record, plan, parent);
    return true;
  }

  protected execute(record: AgentRecord, plan: Plan, parent?: Execution, lost?: AbortSignal): Promise<void> {
    const execution = new Execution(this, this.ledger, record, plan, parent);
    const count = this.runtime.scope.settings.agent?.max_concurrent ?? LIMITS.max_concurrent;
    const slots = this.#slots[execution.depth] ??= new Slots(count);
    const cutOff = (): void => void execution.stop(new ToolError("child_host_error", LOST));
    if (this.#closing || lost?.aborted) cutOff();
    lost?.addEventListener("abort", cutOff);
    this.#executions.add(execution);
    return execution.start(slots).catch((thrown) => {
      this.#unrecorded.add(record.agent_id);
      logCall(plan.scope.home, { tool: "agent_run", error: toToolError(thrown) });
    }).finally(() => this.#executions.delete(execution));
  }

  /** An agent whose process has died is failed by whoever first looks at it. */
  protected async reconcile(record: AgentRecord): Promise<AgentRecord> {
    if (isTerminal(record) || !(this.#unrecorded.has(record.agent_id) || await this.isLost(record))) return record;
    const error = { code: "child_host_error", message: LOST };
    return await this.ledger.finish(record.agent_id, { status: "failed", error });
  }

  protected async reconcileAll(owners: readonly string[], limit: number): Promise<void> {
    for (const record of await this.store.list(owners, ["queued", "running"], limit)) await this.reconcile(record);
  }

  #admit({ description, prompt }: AgentRequest, parent?: Execution): void {
    if (this.#closing) throw new ToolError("agent_backend_error", "The agent backend is closed.");
    if (!description?.trim() || !prompt?.trim()) {
      throw new ToolError("invalid_agent_request", "An agent needs a description and a prompt that are not blank.");
    }
    const maxDepth = parent?.plan.scope.settings.agent?.max_depth ?? LIMITS.max_depth;
    if (parent && parent.depth >= maxDepth) {
      const message = `Agents may nest only ${maxDepth} deep (agent.max_depth). Do this task yourself.`;
      throw new ToolError("child_limited", message);
    }
    if (this.#executions.size >= MAX_UNFINISHED) {
      throw new ToolError("child_limited", `${MAX_UNFINISHED} agents are unfinished here. Wait for some to end.`);
    }
  }

  async #lookUp(agentId: string, requester: Requester): Promise<AgentRecord> {
    if (!/^[\w:-]+$/.test(agentId)) throw notFound(JSON.stringify(agentId));
    const record = await this.ledger.read(agentId);
    if (!ownersOf(requester).every((run, index) => record.owners[index] === run)) throw notFound(agentId);
    return await this.reconcile(record);
  }

  async #until(
    agentId: string,
    requester: Requester,
    test: (record: AgentRecord) => boolean,
    signal?: AbortSignal,
  ): Promise<AgentSnapshot> {
    return snapshotOf(await this.ledger.until(agentId, test, signal, () => this.#lookUp(agentId, requester)));
  }
}

function ownersOf({ ancestors = [], runId }: Requester): string[] {
  return [...ancestors, runId];
}
