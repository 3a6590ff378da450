import { type Data, type Outcome, success } from "../../core/base/result.ts";
import { sleep } from "../../core/base/sleep.ts";
import { isWithin, parentOf, realPath, statIfPresent } from "../../core/os/paths.ts";
import { createScope } from "../../core/policy/scope.ts";
import { candidates, readTaskFiles } from "../../tools/dag/tasks/files.ts";
import type { Session } from "../session.ts";
import { type ReportFlags, showGraph } from "./show.ts";

const RETRY_MS = 250;

/** `hanzo run`: the run tool, from whichever folder of the project it is typed in. */
export async function runTasks(typed: Data, given: Data, session: Session): Promise<Outcome> {
  const { graph, junit, events, schema, ...inputs } = given as ReportFlags & Data & { cwd?: string; file?: string };
  if (schema) {
    const data = (await import("../../tools/dag/tasks/schema.ts")).taskFileSchema();
    return success({ text: JSON.stringify(data, null, 2), data: { schema: data } });
  }
  const start = realPath(inputs.cwd ?? ".", realPath(session.flags.workspace ?? ".", Deno.cwd()));
  session.flags.workspace ??= await workspaceFor(start, inputs.file);
  const isInside = isWithin(realPath(session.flags.workspace, Deno.cwd()), start);
  const input = {
    ...typed,
    ...inputs,
    ...isInside ? { cwd: start } : inputs.file && { file: realPath(inputs.file, start), cwd: undefined },
  };
  const run = (): Promise<Outcome> => showGraph("run", { ...input }, { graph, junit, events }, session);
  let outcome = await run();
  while (outcome.data?.task_file_changed && !session.terminal.signal.aborted) {
    session.terminal.log("info", "A task file changed. Starting again.");
    outcome = await run();
    // A file that is being edited is often wrong for a while.
    for (let shown; !outcome.ok && !outcome.data?.nodes && outcome.error.code !== "cancelled"; outcome = await run()) {
      if (shown !== outcome.error.message) session.terminal.log("error", shown = outcome.error.message);
      await sleep(RETRY_MS, session.terminal.signal);
    }
  }
  return outcome;
}

/** The folder of the project's top file, unless that lies inside the current folder. */
async function workspaceFor(start: string, file?: string): Promise<string> {
  const [nearest, ...above] = candidates(start, file);
  if (!nearest || !statIfPresent(nearest)) return ".";
  const top = above.length
    ? (await readTaskFiles(createScope({ workspace: start }), start, file)).all[0].path
    : nearest;
  return isWithin(realPath(".", Deno.cwd()), top) ? "." : parentOf(top);
}
