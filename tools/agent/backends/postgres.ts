import { type Job, PgBoss } from "pg-boss";
import { postgresOptions, PostgresStore } from "../../../core/kit/postgres.ts";
import type { Runtime } from "../../../core/kit/runtime.ts";
import { logCall } from "../../../core/kit/system.ts";
import { messageOf, ToolError, toToolError } from "../../../core/kit/tool.ts";
import { type AgentRequest, type AgentSnapshot, isTerminal, type Requester, type TranscriptEntry } from "../backend.ts";
import type { Execution } from "../child/execution.ts";
import { LIMITS } from "../child/limits.ts";
import { type BackendOptions, ownContext, planChild } from "../child/plan.ts";
import { fitsFirstRelease } from "./first_release.ts";
import { type AgentRecord, snapshotOf } from "./ledger.ts";
import { createTables, SqlStore } from "./sql_store.ts";
import { Supervisor } from "./supervisor.ts";

/** Which PostgreSQL queue a backend uses. */
export interface QueueOptions extends BackendOptions {
  /** The PostgreSQL database that submitters and workers share. */
  url: string;
  /** `agent.queue_name` by default, or else `default`. */
  queue?: string;
  /** Told of trouble with the queue that belongs to no one agent. It is logged either way. */
  onError?(error: ToolError): void;
}

interface JobData {
  version: number;
  agent_id: string;
  /** JSON text, since pg-boss's own JSON column refuses a NUL. */
  request: string;
}

/** A job has the lowest version that can hold it, so that older workers take what they can and refuse the rest. */
const JOB_VERSION = 2;
const MIGRATIONS = [createTables("bigserial")];
const POLL_MS = 250;
const HEARTBEAT_SECONDS = 30;
const SUPERVISE_SECONDS = 2;
const LONGEST_RUN_SECONDS = 7 * 86_400;
const SWEPT_AT_ONCE = 10;

/** Puts agents on a pg-boss queue, from which any number of processes that call `work` take them. */
export class PostgresAgentBackend extends Supervisor<SqlStore> {
  readonly queue: string;
  readonly #options: QueueOptions;
  readonly #database: () => Promise<PostgresStore>;
  readonly #hangUp: AbortController;
  #boss?: Promise<PgBoss>;
  #supervisedAt = 0;

  constructor(childRuntime: Runtime, options: QueueOptions) {
    // Not the runtime's signal: an agent that is stopped by a shutdown still has its ending stored.
    const hangUp = new AbortController();
    const postgres = new PostgresStore(ownContext(childRuntime, hangUp.signal), options.url);
    const database = () => postgres.migrate("agents", MIGRATIONS);
    super(
      childRuntime,
      new SqlStore(async (sql, values) => await (await database()).query(sql, values)),
      options,
      POLL_MS,
    );
    this.queue = options.queue ?? childRuntime.scope.settings.agent?.queue_name ?? "default";
    this.#options = options;
    this.#database = database;
    this.#hangUp = hangUp;
  }

  /** Starts to take agents from the queue, until the backend closes. `report` sees each one start and end. */
  async work(report: (snapshot: AgentSnapshot) => void = () => {}): Promise<void> {
    const boss = await this.#queue();
    const localConcurrency = this.runtime.scope.settings.agent?.max_concurrent ?? LIMITS.max_concurrent;
    const options = { localConcurrency, pollingIntervalSeconds: 0.5, heartbeatRefreshSeconds: 2 };
    await boss.work<JobData>(this.queue, options, ([job]) => this.#take(job, report));
  }

  /** A job's queue and id. A child's own children run beside it, where its files are, and share its job. */
  protected host(parent?: Execution): string {
    return parent?.backend === this ? parent.record.host : `${this.queue} ${crypto.randomUUID()}`;
  }

  protected override async dispatch(
    record: AgentRecord,
    request: AgentRequest,
    requester: Requester,
    parent?: Execution,
    earlier?: readonly TranscriptEntry[],
  ): Promise<boolean> {
    if (parent?.backend === this) return await super.dispatch(record, request, requester, parent, earlier);
    const boss = await this.#queue();
    const version = fitsFirstRelease(request) ? 1 : JOB_VERSION;
    const data: JobData = { version, agent_id: record.agent_id, request: JSON.stringify(request) };
    // One transaction, so that there is never a record without its job.
    return await (await this.#database()).transaction(async (queries) => {
      if (!await new SqlStore(queries.query.bind(queries)).insert(record, request.prompt, earlier)) return false;
      await boss.send(this.queue, data, {
        id: record.host.split(" ")[1],
        // Running an agent again would repeat its side effects.
        retryLimit: 0,
        heartbeatSeconds: this.runtime.scope.settings.agent?.heartbeat ?? HEARTBEAT_SECONDS,
        expireInSeconds: LONGEST_RUN_SECONDS,
        db: { executeSql: async (sql, values) => ({ rows: await queries.query(sql, values) }) },
      });
      return true;
    });
  }

  protected async isLost({ host }: AgentRecord): Promise<boolean> {
    const [queue, id] = host.split(" ");
    const boss = await this.#queue();
    // Whoever looks also has pg-boss fail the jobs whose heartbeat has stopped, since no worker may be left to.
    if (Date.now() - this.#supervisedAt > SUPERVISE_SECONDS * 1000) {
      this.#supervisedAt = Date.now();
      await boss.supervise(undefined, { reindex: false });
    }
    const [job] = await boss.findJobs(queue, { id });
    return job?.state !== "created" && job?.state !== "active";
  }

  protected override async queuedRequest({ agent_id, host }: AgentRecord): Promise<AgentRequest | undefined> {
    const [queue, id] = host.split(" ");
    const [job] = await (await this.#queue()).findJobs<JobData>(queue, { id });
    return job?.data.agent_id === agent_id ? JSON.parse(job.data.request) : undefined;
  }

  protected override async tidy(): Promise<void> {
    await this.reconcileAll([], SWEPT_AT_ONCE);
    await this.store.prune(this.runtime.scope.settings);
  }

  override async close(): Promise<void> {
    // First stop taking work, or this worker would fail agents that another could run.
    const [started] = await Promise.allSettled([this.#boss]);
    const boss = started.status === "fulfilled" ? started.value : undefined;
    await boss?.offWork(this.queue, { wait: false });
    await super.close();
  }

  protected override async release(): Promise<void> {
    const [started] = await Promise.allSettled([this.#boss]);
    if (started.status === "fulfilled") await started.value?.stop({ timeout: 2000 });
    this.#hangUp.abort(new ToolError("agent_backend_error", "The agent backend is closed."));
  }

  async #take({ data, signal }: Job<JobData>, report: (snapshot: AgentSnapshot) => void): Promise<void> {
    const record = await this.store.find("agent_id", data.agent_id);
    // It may have been cancelled, or an operator may have put a job that has already run back on the queue.
    if (record?.status !== "queued") return;
    report({ ...snapshotOf(record), status: "running" });
    try {
      if (data.version > JOB_VERSION) {
        throw new ToolError("newer_format", "The agent was queued by a newer hanzo. Upgrade the workers.");
      }
      const plan = await planChild(this.runtime, this.options, JSON.parse(data.request));
      await this.execute(record, plan, undefined, signal);
    } catch (thrown) {
      const { code, message } = toToolError(thrown);
      await this.ledger.finish(record.agent_id, {
        status: "failed",
        error: { code, message: `On the worker: ${message}` },
      });
    }
    const ended = await this.store.find("agent_id", data.agent_id);
    if (ended && isTerminal(ended)) report(snapshotOf(ended));
  }

  #queue(): Promise<PgBoss> {
    return this.#boss ??= this.#connect().catch((thrown) => {
      this.#boss = undefined;
      throw queueError(thrown);
    });
  }

  async #connect(): Promise<PgBoss> {
    // This connects first, and explains a wrong address or password better than pg-boss would.
    const { context, url } = await this.#database();
    const boss = new PgBoss({
      ...await postgresOptions(context, url, { configured: true }),
      schema: "hanzo_queue",
      max: 4,
      schedule: false,
      supervise: false,
      registerInstance: false,
      monitorIntervalSeconds: SUPERVISE_SECONDS,
      openTelemetry: { enabled: false },
    });
    boss.on("error", (thrown) => {
      const error = queueError(thrown);
      logCall(this.runtime.scope.home, { tool: "agent_queue", error });
      this.#options.onError?.(error);
    });
    try {
      await boss.start();
      await boss.createQueue(this.queue);
      return boss;
    } catch (error) {
      await boss.stop({ graceful: false });
      throw error;
    }
  }
}

function queueError(thrown: unknown): ToolError {
  if (thrown instanceof ToolError) return thrown;
  // pg-boss reports a worker's trouble as a plain object.
  const message = (thrown as { message?: string })?.message ?? messageOf(thrown);
  return new ToolError("agent_backend_error", `The agent queue failed: ${message}`, { cause: thrown });
}
