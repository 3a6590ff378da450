// Submissions go to an agent, and events come from it.
import * as z from "zod";
import { ReasoningEffort, ReasoningSummary } from "./config_types.ts";
import { AskForApproval, ReviewDecision, SandboxPolicy } from "./policies.ts";

const call_id = z.string();
const command = z.array(z.string());

/** A length of time, as seconds and nanoseconds. */
export const Duration = z.object({ secs: z.int().nonnegative(), nanos: z.int().min(0).max(999_999_999) });
export type Duration = z.output<typeof Duration>;

/** The `Duration` of so many milliseconds. */
export function durationOf(milliseconds: number): Duration {
  const micros = Math.round(milliseconds * 1000);
  return { secs: Math.floor(micros / 1e6), nanos: micros % 1e6 * 1000 };
}

/** What a patch does to one file. */
export const FileChange = z.union([
  z.strictObject({ add: z.object({ content: z.string() }) }),
  z.strictObject({ delete: z.object({ content: z.string() }) }),
  z.strictObject({
    update: z.object({
      unified_diff: z.string(),
      move_path: z.string().nullable().default(null),
      original_content: z.string(),
      new_content: z.string(),
    }),
  }),
]);
export type FileChange = z.output<typeof FileChange>;

/** By path. */
export const FileChanges = z.record(z.string(), FileChange);

/** What a command is taken to do. `{ type: "unknown", cmd }` is always right. */
export const ParsedCommand = z.looseObject({ type: z.string(), cmd: z.string() });
export type ParsedCommand = z.output<typeof ParsedCommand>;

/** The event that asks whether a command may run. */
export const ExecApprovalRequest = z.object({
  type: z.literal("exec_approval_request"),
  call_id,
  command,
  cwd: z.string(),
  reason: z.string().optional(),
});
export type ExecApprovalRequest = z.output<typeof ExecApprovalRequest>;

/** The event that asks whether a patch may be applied. */
export const ApplyPatchApprovalRequest = z.object({
  type: z.literal("apply_patch_approval_request"),
  call_id,
  changes: FileChanges,
  reason: z.string().optional(),
  grant_root: z.string().optional(),
});
export type ApplyPatchApprovalRequest = z.output<typeof ApplyPatchApprovalRequest>;

/** The event of a command's start. */
export const ExecCommandBegin = z.object({
  type: z.literal("exec_command_begin"),
  call_id,
  command,
  cwd: z.string(),
  parsed_cmd: z.array(ParsedCommand),
});
export type ExecCommandBegin = z.output<typeof ExecCommandBegin>;

/** The event that carries a piece of a command's output. */
export const ExecCommandOutputDelta = z.object({
  type: z.literal("exec_command_output_delta"),
  call_id,
  stream: z.enum(["stdout", "stderr"]),
  /** Base64, since a chunk need not be whole UTF-8. */
  chunk: z.base64(),
});
export type ExecCommandOutputDelta = z.output<typeof ExecCommandOutputDelta>;

/** The event of a command's end. */
export const ExecCommandEnd = z.object({
  type: z.literal("exec_command_end"),
  call_id,
  stdout: z.string(),
  stderr: z.string(),
  aggregated_output: z.string(),
  exit_code: z.int(),
  duration: Duration,
  formatted_output: z.string(),
});
export type ExecCommandEnd = z.output<typeof ExecCommandEnd>;

/** The event before a patch is applied. */
export const PatchApplyBegin = z.object({
  type: z.literal("patch_apply_begin"),
  call_id,
  auto_approved: z.boolean(),
  changes: FileChanges,
});
export type PatchApplyBegin = z.output<typeof PatchApplyBegin>;

/** The event after a patch was applied, or failed. */
export const PatchApplyEnd = z.object({
  type: z.literal("patch_apply_end"),
  call_id,
  stdout: z.string(),
  stderr: z.string(),
  success: z.boolean(),
});
export type PatchApplyEnd = z.output<typeof PatchApplyEnd>;

/** Anything that an agent reports. */
export const EventMsg = z.discriminatedUnion("type", [
  z.object({ type: z.literal("task_started") }),
  z.object({ type: z.literal("task_complete"), last_agent_message: z.string().nullish() }),
  z.object({ type: z.literal("agent_message"), message: z.string() }),
  z.object({ type: z.literal("error"), message: z.string() }),
  ExecApprovalRequest,
  ApplyPatchApprovalRequest,
  ExecCommandBegin,
  ExecCommandOutputDelta,
  ExecCommandEnd,
  PatchApplyBegin,
  PatchApplyEnd,
]);
export type EventMsg = z.output<typeof EventMsg>;

/** An `EventMsg` with its place in the stream. */
export const Event = z.object({
  /** The submission that this answers. */
  id: z.string(),
  event_seq: z.int().nonnegative(),
  msg: EventMsg,
  order: z.record(z.string(), z.unknown()).optional(),
});
export type Event = z.output<typeof Event>;

/** Numbers one submission's messages. The count starts again at each `task_started`. */
export function eventSequence(id: string): (msg: EventMsg) => Event {
  let next = 0;
  return (msg) => {
    if (msg.type === "task_started") next = 0;
    return { id, event_seq: next++, msg };
  };
}

/** One part of what a user sends. */
export const InputItem = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), image_url: z.string() }),
  z.object({ type: z.literal("local_image"), path: z.string() }),
]);
export type InputItem = z.output<typeof InputItem>;

const TurnContext = z.object({
  cwd: z.string(),
  approval_policy: AskForApproval,
  sandbox_policy: SandboxPolicy,
  model: z.string(),
  effort: ReasoningEffort.optional(),
  summary: ReasoningSummary.optional(),
});

/** Anything that an agent can be told to do. */
export const Op = z.discriminatedUnion("type", [
  z.object({ type: z.literal("user_input"), items: z.array(InputItem) }),
  TurnContext.extend({ type: z.literal("user_turn"), items: z.array(InputItem) }),
  TurnContext.partial().extend({ type: z.literal("override_turn_context") }),
  z.object({ type: z.literal("exec_approval"), id: z.string(), decision: ReviewDecision }),
  z.object({ type: z.literal("patch_approval"), id: z.string(), decision: ReviewDecision }),
  z.object({ type: z.literal("register_approved_command"), command, match_kind: z.enum(["exact", "prefix"]) }),
  z.object({ type: z.literal("interrupt") }),
  z.object({ type: z.literal("shutdown") }),
]);
export type Op = z.output<typeof Op>;

/** An `Op` with the id that its events will carry. */
export const Submission = z.object({ id: z.string(), op: Op });
export type Submission = z.output<typeof Submission>;
