import { Commits, Deadline } from "../base/deadline.ts";
import { ToolError, toToolError } from "../base/error.ts";
import { failure, type Outcome, type Success, success } from "../base/result.ts";
import { blameDamagedCode } from "../os/assets.ts";
import { logCall, logCallSoon } from "../os/log.ts";
import { isConfined, type Scope, takesCheckpoints } from "../policy/scope.ts";
import type { Access } from "../protocol/access.ts";
import type { Caller } from "../protocol/caller.ts";
import { CHANGE_OBSERVER, type ChangeObserver } from "../services/changes/change.ts";
import { type Parent, ToolContext } from "../tool/context.ts";
import { authorize } from "./authorize.ts";
import { boundOutcome } from "./bounds.ts";
import { parseInput } from "./input.ts";
import type { Runtime } from "./runtime.ts";
import { timeoutFor } from "./timeouts.ts";

const MAX_DEPTH = 32;

/** The one path of every call, whoever makes it. */
export async function invoke(
  runtime: Runtime,
  name: string,
  input: unknown,
  caller: Caller,
  parent: Parent,
): Promise<Outcome> {
  const started = Date.now();
  let outcome: Outcome;
  let error: ToolError | undefined;
  try {
    outcome = await run(runtime, name, input, caller, parent);
    if (
      parent.depth === 0 && parent.scope.driver === "model" && outcome.ok && (outcome.images || outcome.attachments)
    ) {
      outcome = (await import("./media.ts")).withValidMedia(outcome, parent.scope.replyLimits);
    }
  } catch (thrown) {
    error = blameDamagedCode(toToolError(thrown));
    outcome = failure(error);
  }
  // A nested result is bounded once, as part of the call that reports it.
  if (parent.depth === 0) outcome = await boundOutcome(outcome, parent.scope);
  const entry = { tool: name, input, error, duration_ms: Date.now() - started };
  // A failure or a change is on record before anyone hears of it. For a small read that would be a tenth of the wait.
  const isPlainRead = !error && parent.depth === 0 && runtime.tools.knownDeclaration(name)?.effect === "read";
  if (caller.serving && isPlainRead) logCallSoon(parent.scope.home, entry);
  else logCall(parent.scope.home, entry);
  return outcome;
}

async function run(runtime: Runtime, name: string, raw: unknown, caller: Caller, parent: Parent): Promise<Outcome> {
  const { depth } = parent;
  if (depth > MAX_DEPTH) throw new ToolError("invalid_input", `Calls may nest at most ${MAX_DEPTH} deep.`);
  const { tool, declaration } = parent.resolved ?? await runtime.tools.resolve(name, parent.scope);
  const input = await parseInput(tool, declaration, raw);
  const access = await tool.access?.(input, parent.scope);
  const request = { runtime, tool: declaration, input, access, scope: parent.scope, caller };
  const scope = await authorize(request);
  const seconds = timeoutFor([name, declaration.package], scope.settings.timeouts, tool.timeout);
  let { checkpoint } = parent;
  const attempt = async (scope: Scope, caller: Caller): Promise<Success> => {
    const deadline = new Deadline(name, seconds, [runtime.signal, caller.signal], new Commits(parent.commits));
    const { signal } = deadline;
    const context = new ToolContext({ runtime, tool: declaration, scope, caller, signal, deadline, depth, checkpoint });
    const done = success(await deadline.run(() => tool.call(context, input), caller.waiting));
    return withLateNotes(done, context, access, input);
  };
  const confined = async (): Promise<Success> => {
    const guarded = scope.settings.guard ? (await import("./masking.ts")).masking(attempt) : attempt;
    if (!isConfined(scope)) return await guarded(scope, caller);
    return await (await import("./denial.ts")).runConfined({ ...request, scope }, guarded);
  };
  const work = access?.commands?.length ? confined : () => attempt(scope, caller);
  if (checkpoint || !access?.checkpoint || !takesCheckpoints(scope)) return await work();
  const { withCheckpoint } = await import("./checkpoint.ts");
  return await withCheckpoint({ ...request, scope }, (own) => (checkpoint = own, work()));
}

/** Adds what a check of an earlier change has found since. A preview may be for an approval, which would lose that. */
function withLateNotes(done: Success, context: ToolContext, access: Access | undefined, input: unknown): Success {
  const observer = context.runtime.runningService<ChangeObserver>(CHANGE_OBSERVER);
  if (!observer || (input as { preview?: boolean } | undefined)?.preview) return done;
  const notes = observer.lateNotes?.(context, [...access?.read ?? [], ...access?.write ?? []]) ?? [];
  if (!notes.length) return done;
  return { ...done, text: [done.text, ...notes].join("\n"), data: { ...done.data, late_notes: notes } };
}
