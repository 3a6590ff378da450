import * as z from "zod";
import { APPROVAL_POLICIES, REVIEW_DECISIONS, SANDBOX_MODES } from "./names.ts";

/** When to stop and ask a person. Its members are also named, as in `AskForApproval.OnRequest`. */
export const AskForApproval = Object.assign(
  z.enum(APPROVAL_POLICIES),
  { UnlessTrusted: "untrusted", OnFailure: "on-failure", OnRequest: "on-request", Never: "never" } as const,
);
export type AskForApproval = z.output<typeof AskForApproval>;

/** The name of a sandbox policy, without its settings. */
export const SandboxMode = z.enum(SANDBOX_MODES);
export type SandboxMode = z.output<typeof SandboxMode>;

const WorkspaceWrite = z.object({
  mode: z.literal("workspace-write"),
  writable_roots: z.array(z.string().min(1)).default([]),
  network_access: z.boolean().default(false),
  exclude_tmpdir_env_var: z.boolean().default(false),
  exclude_slash_tmp: z.boolean().default(false),
  allow_git_writes: z.boolean().default(true),
});
type WorkspaceWrite = z.output<typeof WorkspaceWrite>;

/** What a command can physically do. Its variants are also named, as in `SandboxPolicy.WorkspaceWrite({ … })`. */
export const SandboxPolicy = Object.assign(
  z.discriminatedUnion("mode", [
    z.object({ mode: z.literal("danger-full-access") }),
    z.object({ mode: z.literal("read-only") }),
    WorkspaceWrite,
  ]),
  {
    DangerFullAccess: { mode: "danger-full-access" } as const,
    ReadOnly: { mode: "read-only" } as const,
    WorkspaceWrite: (fields: Partial<Omit<WorkspaceWrite, "mode">> = {}): WorkspaceWrite =>
      WorkspaceWrite.parse({ ...fields, mode: "workspace-write" }),
  },
);
export type SandboxPolicy = z.output<typeof SandboxPolicy>;

/** The form that is sent: an empty `writable_roots` is left out. */
export function sandboxPolicyToWire(policy: SandboxPolicy): z.input<typeof SandboxPolicy> {
  if (policy.mode !== "workspace-write" || policy.writable_roots.length) return policy;
  const { writable_roots: _empty, ...rest } = policy;
  return rest;
}

/** A person's answer to an approval request. `denied` lets the work go on, and `abort` stops it. */
export const ReviewDecision = z.enum(REVIEW_DECISIONS);
export type ReviewDecision = z.output<typeof ReviewDecision>;
