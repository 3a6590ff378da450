import { ToolError } from "../../core/base/error.ts";
import type { Data, Outcome } from "../../core/base/result.ts";
import type { Session } from "../session.ts";
import { type ReportFlags, showGraph } from "./show.ts";

/** `hanzo dag`: the dag tool, with its steps from a file and its run shown as it goes. */
export async function runDag(
  given: Data,
  flags: ReportFlags & { file?: string; force?: boolean; why?: boolean },
  session: Session,
): Promise<Outcome> {
  const typed: Data = { ...given, ...flags.force && { force: true }, ...flags.why && { why: true } };
  if ((flags.file === undefined) === (typed.commands === undefined)) {
    const extra = typed.commands ? `, not both: ${(typed.commands as string[])[0]} was read as a step` : "";
    throw new ToolError("invalid_input", `Give either steps or -f FILE${extra}.\nSee: hanzo dag --help`);
  }
  const file = flags.file === undefined ? undefined : await (await import("./file.ts")).readDagFile(flags.file);
  const input = file ? file.withFlags(typed) : { ...typed, commands: (typed.commands as string[]).map(typedStep) };
  const outcome = await showGraph("dag", input, flags, session);
  return file && !outcome.ok && !outcome.data?.nodes
    ? await file.locate(outcome, input, await session.runtime())
    : outcome;
}

/** A word is a command, unless it is a step written in JSON. `{ a & b }` and `[ -f x ]` are not JSON. */
function typedStep(word: string): unknown {
  if (!/^\s*(\{\s*"|\[\s*["{[])/.test(word)) return word;
  try {
    return JSON.parse(word);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    if (!/^\s*\{\s*"\w+"\s*:/.test(word)) return word;
    throw new ToolError("invalid_input", `The step ${word.slice(0, 80)} is not valid JSON: ${error.message}`);
  }
}
