// What any hanzo process can do to a job, whichever process runs it.
import { processIdentity, stopTree } from "../../../core/kit/processes.ts";
import { type Scope, sleep, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { checkedSignal } from "../run/own_processes.ts";
import { LogReader } from "./log.ts";
import { isJobId, JobFolder, type JobRecord, type JobRequest, listJobs } from "./store.ts";

export interface KnownJob {
  folder: JobFolder;
  record: JobRecord;
}

const POLL_MS = 25;
const ANSWER_SECONDS = 20;
/** After input, how long to wait for a first reply, how long a pause ends it, and the most to wait in all. */
const REPLY_MS = { first: 2000, pause: 400, most: 5000 };

/** A person sees every job, and a model those of its workspace. */
export function jobsFor(scope: Scope, unreadable: (error: ToolError) => void): JobRecord[] {
  return listJobs(scope.home, unreadable).filter((record) => isVisible(record, scope));
}

/** By id, or by PID. */
export function findJob(scope: Scope, name: string): KnownJob {
  // A job that cannot be read has no PID to match. Asking for it by id gives its error.
  const id = /^\d+$/.test(name) ? jobsFor(scope, () => {}).findLast(({ pid }) => pid === Number(name))?.id ?? "" : name;
  const folder = isJobId(id) ? new JobFolder(scope.home, id) : undefined;
  const record = folder?.read();
  if (folder && record && isVisible(record, scope)) return { folder, record };
  throw new ToolError(
    "job_not_found",
    `There is no background job ${name.slice(0, 100)}. ps with no input lists them.`,
  );
}

/** Whether the job may do or see something that this scope's commands may not. */
export function isLooser({ sandbox, inherits_environment, guarded }: JobRecord, { settings }: Scope): boolean {
  const { sandbox_policy: own } = settings;
  if ((inherits_environment && !settings.inherit_environment) || (settings.guard && !guarded)) return true;
  return own.mode !== "danger-full-access" && sandbox.mode !== "read-only" &&
    JSON.stringify(sandbox) !== JSON.stringify(own);
}

/** The job's record once it has ended, or when the time is up. */
export async function waitForEnd({ signal }: ToolContext, { folder }: KnownJob, seconds: number): Promise<JobRecord> {
  for (const end = Date.now() + seconds * 1000;; await sleep(POLL_MS, signal)) {
    const record = folder.read();
    if (!record) throw new ToolError("job_not_found", `The job ${folder.id} has been deleted.`);
    if (record.status !== "running" || Date.now() >= end) return record;
  }
}

export async function sendSignal(context: ToolContext, job: KnownJob, given: string | number = "TERM"): Promise<void> {
  const signal = checkedSignal(given);
  if (job.record.status === "lost") return await stopLost(job.record, signal);
  if (job.record.status !== "running") return;
  await deliver(context, job, { signal });
  if (signal !== "SIGTERM" && signal !== "SIGKILL") return;
  if ((await waitForEnd(context, job, ANSWER_SECONDS)).status === "running") throw unanswered(job);
}

/** Sends a line, and gives the program a moment to reply. */
export async function sendInput(context: ToolContext, job: KnownJob, text: string): Promise<void> {
  const { id, status, takes_input } = job.record;
  if (status !== "running") throw new ToolError("job_ended", `The job ${id} has ended, so it takes no input.`);
  if (!takes_input) {
    throw new ToolError(
      "invalid_input",
      `The input of ${id} is closed. Start a command with background to keep it open.`,
    );
  }
  const log = new LogReader(job.folder.files);
  let { size } = log;
  // A key such as Ctrl-C or Enter is sent as it is.
  if (!await deliver(context, job, { input: /\p{Cc}$/u.test(text) ? text : `${text}\n` })) {
    throw new ToolError("job_ended", `The job ${id} ended before it took the input.`);
  }
  const latest = Date.now() + REPLY_MS.most;
  for (let end = Date.now() + REPLY_MS.first; Date.now() < Math.min(end, latest);) {
    if ((await waitForEnd(context, job, POLL_MS / 1000)).status !== "running") return;
    if (log.size !== size) [size, end] = [log.size, Date.now() + REPLY_MS.pause];
  }
}

/** False if the job ended first. */
async function deliver(context: ToolContext, job: KnownJob, request: JobRequest): Promise<boolean> {
  const taken = job.folder.send(request);
  context.commits.markInDoubt();
  for (const end = Date.now() + ANSWER_SECONDS * 1000; !taken();) {
    if ((await waitForEnd(context, job, POLL_MS / 1000)).status !== "running") return taken();
    if (Date.now() > end) throw unanswered(job);
  }
  context.commits.mark();
  return true;
}

/** A PID is signalled only while it still belongs to the very process that the job started. */
async function stopLost({ id, groups }: JobRecord, signal: Deno.Signal): Promise<void> {
  if (groups.length && (!processIdentity(Deno.pid) || groups.some(({ identity }) => !identity))) {
    const pids = groups.map(({ pid }) => pid).join(", ");
    throw new ToolError("unavailable", `${id} is lost, and without /proc its PID ${pids} may be another process's.`);
  }
  const own = groups.filter(({ pid, identity }) => processIdentity(pid) === identity);
  await Promise.all(own.map(({ pid }) => stopTree(pid, signal)));
}

function isVisible({ workspace }: JobRecord, scope: Scope): boolean {
  return scope.driver === "person" || workspace === scope.workspace;
}

function unanswered({ folder }: KnownJob): ToolError {
  return new ToolError("timeout", `The process that runs ${folder.id} has not answered in ${ANSWER_SECONDS}s.`);
}
