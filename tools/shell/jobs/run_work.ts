import { variable } from "../../../core/kit/system.ts";
import { passedOn, type ToolContext, ToolError, type ToolResult, toToolError } from "../../../core/kit/tool.ts";
import type { RunOptions } from "../run/options.ts";
import { endLine } from "../run/output.ts";
import { afterSeconds } from "../run/timer.ts";
import { Job, statusOf, SUPERVISED, type Work } from "./job.ts";
import { recordingProblem } from "./store.ts";

type Turn = "ended" | "started" | "ready" | "timeout";

/** MCP clients abandon a call after 60 seconds. */
const MODEL_TIMEOUT_SECONDS = 55;
const SHORT_REPLY = 1500;
export const STILL_RUNNING = 124;

/** Runs work until it ends or moves to the background. `input` is the calling tool's whole input. */
export async function runWork(context: ToolContext, input: RunOptions, work: Work): Promise<ToolResult> {
  const timeout = input.timeout ?? defaultTimeout(context);
  const mustMove = input.background || input.ready !== undefined;
  const mayMove = timeout > 0 || mustMove;
  const problem = mustMove && recordingProblem(context.scope.home);
  if (problem) {
    const remedy = "Run it in the foreground, or set HANZO_HOME to a folder that can be written.";
    throw new ToolError(
      "filesystem_error",
      `Nothing was started, since a job needs a record and ${problem}. ${remedy}`,
    );
  }
  if (mayMove && (input.detach ?? context.scope.driver === "person") && !context.get(SUPERVISED)) {
    const { supervise } = await import("./supervise.ts");
    return await supervise(context, { ...input, timeout });
  }
  const job = new Job(context, input, work);
  job.logging = Boolean(mayMove);
  await job.readiness?.refuseIfTaken(context);
  job.run();
  try {
    const turn = await firstTurn(job, timeout);
    if (turn !== "ended" && !job.over && !job.context.signal.aborted) {
      const problem = !mustMove && recordingProblem(context.scope.home);
      if (!problem) return moveToBackground(job, turn, timeout);
      context.warning(`It stays in the foreground, since ${problem}.`);
    }
    if (turn === "ready") return finalResult(job, await job.ended);
  } catch (error) {
    job.stop(toToolError(error));
  }
  const unready = job.readiness && new ToolError("command_failed", "It exited with 0 before it was ready.");
  return finalResult(job, await job.ended ?? unready);
}

/** How long a call may wait before it has to answer. 0 means for ever. */
export function defaultTimeout({ caller, scope }: ToolContext): number {
  // A graph's tool step must really end before the steps after it start.
  if (caller.flags?.step_of_graph) return 0;
  const chosen = variable("HANZO_AUTO_BACKGROUND_TIMEOUT")?.trim() ?? "";
  if (/^\d+(\.\d+)?$/.test(chosen)) return Number(chosen);
  return scope.driver === "model" ? MODEL_TIMEOUT_SECONDS : 0;
}

async function firstTurn(job: Job, timeout: number): Promise<Turn> {
  const turn = Promise.withResolvers<Turn>();
  job.ended.then(() => turn.resolve("ended"));
  await Promise.race([job.began.promise, job.ended]);
  using _timer = afterSeconds(timeout, () => turn.resolve("timeout"));
  if (job.readiness) {
    job.readiness.reachedBefore(turn.promise, job.context).then((it) => it && turn.resolve("ready"), turn.reject);
  } else if (job.options.background) turn.resolve("started");
  return await turn.promise;
}

function moveToBackground(job: Job, turn: Turn, timeout: number): ToolResult {
  const { id, pid, context } = job;
  const { text, data } = job.work.report();
  const cursor = job.moveToBackground();
  const state = turn === "timeout"
    ? `${job.readiness ? "Not ready" : "Not finished"} after ${timeout}s. It goes on`
    : `${turn === "ready" ? "Ready, and running" : "Running"}`;
  const next = context.scope.driver === "model"
    ? `Use ps: {"id":"${id}","wait":50} waits for it, {"logs":"${id}","cursor":${cursor}} reads on, {"kill":"${id}"} stops it.`
    : `See: hanzo ps ${id}`;
  const note = `${state} in the background as ${id}. ${next}`;
  return {
    // A client may cut the end of a long reply.
    text: context.scope.replyLimits && text.length > SHORT_REPLY ? `${note}\n${text}` : endLine(text) + note,
    data: { ...data, id, status: "running", exit_code: null, pid, cursor, ready: job.readiness && turn === "ready" },
    exitCode: turn === "timeout" ? STILL_RUNNING : 0,
  };
}

function finalResult(job: Job, error?: ToolError): ToolResult {
  const report = job.work.report();
  const data = { id: job.id, status: statusOf(error), ...report.data };
  if (!error) return { text: report.text, data };
  throw passedOn(error, error.message, { text: report.text, data, exitCode: error.exitCode });
}
