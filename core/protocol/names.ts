// Plain values, apart from the schemas, so that start-up can use them without loading zod.

/** From the one that asks most to the one that never asks. */
export const APPROVAL_POLICIES = ["untrusted", "on-failure", "on-request", "never"] as const;
/** From the narrowest to the widest. */
export const SANDBOX_MODES = ["read-only", "workspace-write", "danger-full-access"] as const;
export const REVIEW_DECISIONS = ["approved", "approved_for_session", "denied", "abort"] as const;
