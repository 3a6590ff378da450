// Approval requests as JSON-RPC methods, for a host that speaks to an agent over MCP.
import * as z from "zod";
import { ReviewDecision } from "./policies.ts";
import { ApplyPatchApprovalRequest, ExecApprovalRequest, FileChanges } from "./protocol.ts";

const conversation_id = z.string();

/** The parameters of a request to approve a command. */
export const ExecCommandApprovalParams = ExecApprovalRequest.omit({ type: true }).extend({ conversation_id });
export type ExecCommandApprovalParams = z.output<typeof ExecCommandApprovalParams>;

/** The parameters of a request to approve a patch. */
export const ApplyPatchApprovalParams = ApplyPatchApprovalRequest.omit({ type: true, changes: true })
  .extend({ conversation_id, file_changes: FileChanges });
export type ApplyPatchApprovalParams = z.output<typeof ApplyPatchApprovalParams>;

const id = z.union([z.string(), z.int()]);

/** A request that an agent sends to its host. */
export const ServerRequest = z.discriminatedUnion("method", [
  z.object({ method: z.literal("execCommandApproval"), id, params: ExecCommandApprovalParams }),
  z.object({ method: z.literal("applyPatchApproval"), id, params: ApplyPatchApprovalParams }),
]);
export type ServerRequest = z.output<typeof ServerRequest>;

/** A reply that names no decision denies. */
export const ApprovalResponse = z.object({ decision: ReviewDecision.default("denied") });
export type ApprovalResponse = z.output<typeof ApprovalResponse>;
