import { Deadline } from "../base/deadline.ts";
import { abortedByUser, NoPreview, ToolError } from "../base/error.ts";
import { success } from "../base/result.ts";
import type { Service } from "../base/service.ts";
import { abortable } from "../base/sleep.ts";
import type { Question } from "../policy/decision.ts";
import { commandText } from "../policy/shell_words.ts";
import type { ApprovalAnswer, ApprovalRequest } from "../protocol/ask.ts";
import { visible } from "../protocol/wording.ts";
import { counted } from "../tool/change_result.ts";
import { ToolContext } from "../tool/context.ts";
import type { Call, Request } from "./authorize.ts";
import { timeoutFor } from "./timeouts.ts";

export interface Gated {
  call: Call;
  question: Question;
}

/** Beside a preview, only inputs up to this length are shown. The long ones are what it previews. */
const SHORT_INPUT = 200;

/** What was approved for the rest of the run. */
class Remembered extends Set<string> implements Service {
  close(): void {}
}

/** Returns once a person has approved all of these calls, now or earlier in the run. Otherwise it throws. */
export async function seekApproval(request: Request, all: readonly Gated[]): Promise<void> {
  const { tool, caller, runtime } = request;
  const remembered = runtime.service("approvals", () => new Remembered());
  const gated = all.filter((it) => !remembered.has(likeness(it, request)));
  if (!gated.length) return;
  const joined = (part: "reason" | "remedy"): string => [...new Set(gated.map((it) => it.question[part]))].join(" ");
  const unapproved = (why: string): ToolError =>
    new ToolError(
      "approval_required",
      `${tool.name} needs approval, and ${why}. ${joined("reason")} ${joined("remedy")}`,
    );
  if (!caller.ask) throw unapproved("there is nobody to ask");

  const describeAll = async (): Promise<string> =>
    (await Promise.all(gated.map(({ call }) => describe(call, request)))).join("\n\n");
  const once = gated.some(({ question }) => question.once);
  const asked: ApprovalRequest = {
    type: "approval",
    request_id: crypto.randomUUID(),
    tool: tool.name,
    reason: visible(joined("reason").replace(/\s+/g, " ")),
    covers: extentOf(gated),
    detail: await describeAll(),
    unconfined: gated.some(({ question }) => question.unconfined),
    remembers: once ? undefined : [...new Set(gated.map(({ call }) => rememberedPart(call)[0]))].join(", "),
  };
  const signal = AbortSignal.any([runtime.signal, ...caller.signal ? [caller.signal] : []]);
  let answer: ApprovalAnswer | undefined;
  try {
    signal.throwIfAborted();
    answer = await abortable(caller.ask(asked, signal), signal) as ApprovalAnswer | undefined;
  } catch (error) {
    throw signal.aborted && !(error instanceof ToolError)
      ? new ToolError("cancelled", "The call was cancelled.")
      : error;
  }
  if (!answer) throw unapproved("the question got no decision, as when there is nobody to ask");
  if (answer.declined) {
    const cause = `This call of ${tool.name} was declined, by the user or by a client that is set never to ask.`;
    throw new ToolError("permission_denied", `${cause} Do not work around that. ${joined("remedy")}`.trim());
  }
  if (answer.decision === "abort") throw abortedByUser();
  if (answer.decision !== "approved" && answer.decision !== "approved_for_session") {
    throw new ToolError("permission_denied", `The user denied this call of ${tool.name}. Do not work around that.`);
  }
  if (await describeAll() !== asked.detail) {
    throw new ToolError("stale_file", "A file changed while the user was reviewing the change. Call again.");
  }
  if (answer.decision === "approved_for_session" && !once) {
    for (const it of gated) remembered.add(likeness(it, request));
  }
}

/** Counts what would run, lines included, since a client may show only the start of it. */
function extentOf(gated: readonly Gated[]): string | undefined {
  const commands = gated.flatMap(({ call }) => call.access?.commands ?? []).map((it) => commandText(it).trim());
  const others = gated.map(({ call }) => call).filter(({ access }) => !access?.commands?.length);
  if (!commands.length && others.length === 1) return undefined;
  const lines = commands.join("\n").split("\n").length;
  return [
    ...commands.length
      ? [counted(commands.length, "command") + (lines > commands.length ? ` in ${lines} lines` : "")]
      : [],
    ...[...Map.groupBy(others, ({ tool }) => tool.name)].map(([name, calls]) =>
      `${counted(calls.length, "call")} of ${name}`
    ),
  ].join(" and ");
}

/** What a later call must share with this one for the same approval to cover it, in words and as a value. */
function rememberedPart({ tool, input, access = {} }: Call): [words: string, value: unknown] {
  const { commands, write, hosts, read } = access;
  if (commands?.length) return ["the same command", withoutInputs(input, ["escalate", "timeout", "deadline"])];
  if (write?.length) return [`${tool.name} on the same files`, [write, hosts]];
  if (access.unconfined && !read?.length) return [`every such call of ${tool.name}`, hosts];
  if (hosts?.length) return [`${tool.name} to the same hosts`, hosts];
  return read?.length ? [`${tool.name} on the same files`, read] : [`every call of ${tool.name}`, null];
}

function likeness({ call, question }: Gated, { scope }: Request): string {
  return JSON.stringify([
    scope.workspace,
    call.tool.name,
    !!question.unconfined,
    !!question.once,
    call.access?.unconfined,
    rememberedPart(call),
  ]);
}

function withoutInputs(input: unknown, names: readonly string[]): object {
  return Object.fromEntries(Object.entries(input ?? {}).filter(([name]) => !names.includes(name)));
}

/** All that the call would do. No command or diff is cut, since what is hidden would be approved too. */
async function describe(call: Call, request: Request): Promise<string> {
  const { tool, input, access = {} } = call;
  const commands = (access.commands ?? []).map((command) => `$ ${commandText(command)}`);
  let preview: string | undefined;
  try {
    preview = await previewOf(call, request);
  } catch (error) {
    // A later step's file may not exist yet, and its input is then all that there is to show.
    if (call === request || !(error instanceof ToolError)) throw error;
  }
  const isShown = (value: unknown): boolean =>
    access.commands?.includes(value as string) || (!!preview && JSON.stringify(value ?? "").length > SHORT_INPUT);
  const shown = Object.entries(input ?? {}).filter(([, value]) => isShown(value)).map(([key]) => key);
  const rest = withoutInputs(input, [...shown, "escalate"]);
  const lines = [
    ...call === request ? [] : [`${tool.name}:`],
    ...commands,
    Object.keys(rest).length ? JSON.stringify(rest) : [],
    preview || [],
  ];
  return visible(lines.flat().join("\n"));
}

/** The exact change that a call would make, if its tool can tell. */
async function previewOf({ tool: { name }, access }: Call, request: Request): Promise<string | undefined> {
  if (!access?.previewInput) return await access?.preview?.();
  const { previewInput } = access;
  const { runtime, scope, caller } = request;
  const { tool, declaration } = await runtime.tools.resolve(name, scope);
  const seconds = timeoutFor([name, declaration.package], scope.settings.timeouts, tool.timeout);
  const deadline = new Deadline(name, seconds, [runtime.signal, caller.signal]);
  const { signal } = deadline;
  const context = new ToolContext({ runtime, tool: declaration, scope, caller: {}, signal, deadline, depth: 0 });
  try {
    return success(await deadline.run(() => tool.call(context, previewInput), caller.waiting)).data.diff as string;
  } catch (error) {
    if (error instanceof NoPreview) return error.message;
    throw error;
  }
}
