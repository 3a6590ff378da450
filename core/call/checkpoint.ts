import { passedOn, toToolError } from "../base/error.ts";
import { redactText } from "../base/redact.ts";
import type { Data, Success } from "../base/result.ts";
import { doubtAbout } from "../policy/rules.ts";
import { commandText } from "../policy/shell_words.ts";
import { Checkpoint } from "../services/checkpoints/checkpoint.ts";
import type { CallCheckpoint, Recorded } from "../services/context.ts";
import type { Request } from "./authorize.ts";

const MAX_COMMAND_LENGTH = 80;

/** Runs a call so that what its commands change can be undone, however it ends, and has its reply say so. */
export async function withCheckpoint(
  { runtime, scope, tool, access = {}, caller }: Request,
  run: (checkpoint?: CallCheckpoint) => Promise<Success>,
): Promise<Success> {
  const { commands = [], calls = [], alters } = access;
  if (calls.length === 0 && !doubtAbout({ tool, access: { commands, alters } })) return await run();
  const text = commands.slice(0, 3).map(commandText).join("; ").replace(/[\s\p{Cc}]+/gu, " ");
  const begun = await Checkpoint.begin(runtime, scope, {
    tool: tool.name,
    command: redactText(text, MAX_COMMAND_LENGTH),
  });
  let open = begun instanceof Checkpoint ? begun : undefined;
  let note = typeof begun === "string" ? begun : undefined;
  const handle: CallCheckpoint = {
    parts: open?.parts,
    outlive() {
      const checkpoint = open;
      open = undefined;
      return checkpoint && (() => checkpoint.end({ patient: true }));
    },
    abandon() {
      open?.abandon();
      open = note = undefined;
    },
  };
  const [outcome] = await Promise.allSettled([run(handle)]);
  const { id, summary = note }: Recorded = await open?.end() ?? {};
  open = undefined;
  // A command's own output may be going to a pipe.
  if (summary && caller.output) caller.log?.("info", summary);
  const amended = ({ text = "", data }: { text?: string; data?: Data }): { text: string; data: Data } => ({
    text: caller.output ? text : `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}[${summary}]`,
    data: { ...data, change_id: id, changes: summary },
  });
  if (outcome.status === "fulfilled") return summary ? { ...outcome.value, ...amended(outcome.value) } : outcome.value;
  if (!summary) throw outcome.reason;
  const error = toToolError(outcome.reason);
  throw passedOn(error, error.message, { ...amended(error), exitCode: error.exitCode, cause: error.cause });
}
