import { ifPresent, isUnwritable, StateFolder, writeAll } from "../../../core/kit/system.ts";
import { messageOf, type Settings, ToolError } from "../../../core/kit/tool.ts";

export interface JobRecord {
  id: string;
  tool: string;
  command: string;
  workspace: string;
  /** `lost`: the process that ran it died, so nothing knows how it ended. */
  status: "running" | "success" | "failed" | "cancelled" | "lost";
  exit_code: number | null;
  /** None for a graph. */
  pid: number | null;
  started_at: string;
  ended_at?: string;
  error?: { code: string; message: string };
  log_error?: string;
  /** What it changed in the workspace: the id for `undo`, and a line that says so. */
  change_id?: string;
  changes?: string;
  nodes?: { id: string; status: string; exit_code: number | null; duration_ms: number }[];
  takes_input: boolean;
  sandbox: Settings["sandbox_policy"];
  inherits_environment: boolean;
  guarded?: boolean;
  /** Its process groups, so that they can be ended if it is lost. */
  groups: { pid: number; identity?: string }[];
}

/** Another process never signals a job. It leaves one of these for the process that runs it. */
export type JobRequest = { signal: Deno.Signal } | { input: string };

const VERSION = 1;
const RECORD = "job.json";
const SHAPE = {
  id: "string",
  command: "string",
  workspace: "string",
  status: "string",
  started_at: "string",
  sandbox: "object",
  groups: "array",
} as const;
const KEPT_JOBS = 50;
const KEPT_MS = 7 * 24 * 3600 * 1000;

/** One job's folder: its record, its log, its requests, and a lock that is held for as long as it runs. */
export class JobFolder {
  readonly files: StateFolder;
  readonly #requests: StateFolder;

  constructor(home: string, readonly id: string) {
    this.files = jobsFolder(home).folder(id);
    this.#requests = this.files.folder("requests");
  }

  /** The kernel frees the lock when its holder dies, however that happens. */
  claim(): Deno.FsFile {
    const lock = this.files.open("lock", { write: true, create: true });
    lock.lockSync(true);
    return lock;
  }

  get exists(): boolean {
    return this.files.stat("lock") !== undefined;
  }

  save(record: JobRecord): void {
    try {
      this.files.writeRecord(RECORD, VERSION, record);
    } catch (error) {
      if (!isUnwritable(error) || !this.files.stat(RECORD)) throw error;
      // A job may have filled the disk. The block that its record has is still there to write over.
      using file = this.files.open(RECORD, { write: true });
      writeAll(file, JSON.stringify({ ...record, version: VERSION }).padEnd(file.statSync().size));
    }
  }

  get isWhole(): boolean {
    return this.files.readCache<JobRecord>(RECORD, VERSION, SHAPE) !== undefined;
  }

  read(): JobRecord | undefined {
    const record = this.files.readRecord<JobRecord>(RECORD, VERSION, SHAPE);
    if (record?.status !== "running" || this.#claimed()) return record;
    // It may have ended between the two looks.
    const latest = this.files.readRecord<JobRecord>(RECORD, VERSION, SHAPE);
    return latest?.status === "running" ? { ...latest, status: "lost" } : latest;
  }

  /** Returns a check of whether the request has been taken. */
  send(request: JobRequest): () => boolean {
    const name = `${Date.now()}-${crypto.randomUUID()}.json`;
    try {
      this.#requests.writeRecord(name, VERSION, request);
      return () => !this.#requests.stat(name);
    } catch (error) {
      if (!isUnwritable(error) || !("signal" in request)) throw error;
      // An empty file fits on a full disk, where stopping a job matters most.
      this.files.open(request.signal, { write: true, create: true }).close();
      return () => !this.files.stat(request.signal);
    }
  }

  takeRequests(): JobRequest[] {
    const signals = this.files.list().filter((name) => name.startsWith("SIG")) as Deno.Signal[];
    for (const name of signals) this.files.remove(name);
    const written = this.#requests.list().filter((name) => name.endsWith(".json")).sort().flatMap((name) => {
      try {
        return this.#requests.readCache<JobRequest>(name, VERSION, {}) ?? [];
      } finally {
        this.#requests.remove(name);
      }
    });
    return [...written, ...signals.map((signal) => ({ signal }))];
  }

  #claimed(): boolean {
    using lock = ifPresent(() => this.files.open("lock"));
    return lock !== undefined && !lock.tryLockSync(false);
  }
}

export function isJobId(text: string): boolean {
  return /^[\w-]{1,64}_[\da-f]{8}$/.test(text);
}

/** Every job, oldest first. One that cannot be read is reported and left as it is. */
export function listJobs(home: string, unreadable: (error: ToolError, id: string) => void): JobRecord[] {
  return jobsFolder(home).list().filter(isJobId).flatMap((id) => {
    try {
      return new JobFolder(home, id).read() ?? [];
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      unreadable(error, id);
      return [];
    }
  }).sort((a, b) => a.started_at.localeCompare(b.started_at));
}

/** Why no job can be recorded, as in a read-only or full home. */
export function recordingProblem(home: string): string | undefined {
  const folder = jobsFolder(home);
  const problem = folder.writeProblem();
  return problem ? `${folder.path} cannot be written: ${messageOf(problem).split(" (os error")[0]}` : undefined;
}

export function removeJob(home: string, id: string): void {
  jobsFolder(home).remove(id);
}

/** Forgets the oldest of the jobs that have ended, and logs whose process died before they became a job's. */
export function pruneJobs(home: string): void {
  const jobs = jobsFolder(home);
  const keep = new Set<string>();
  const records = listJobs(home, (error, id) => error.code === "newer_format" && keep.add(id));
  const ended = records.filter(({ status }) => status !== "running")
    .sort((a, b) => (b.ended_at ?? b.started_at).localeCompare(a.ended_at ?? a.started_at));
  for (const { id, status } of records) if (status === "running") keep.add(id);
  const surplus = new Set(ended.slice(KEPT_JOBS).map(({ id }) => id));
  for (const id of jobs.list().filter((name) => isJobId(name) && !keep.has(name))) {
    if (surplus.has(id) || Date.now() - (jobs.stat(id)?.mtime?.getTime() ?? Date.now()) > KEPT_MS) jobs.discard(id);
  }
}

function jobsFolder(home: string): StateFolder {
  return new StateFolder(home).folder("jobs");
}
