import { allowsNetwork } from "../config/settings.ts";
import type { Access } from "./access.ts";
import type { Scope } from "./scope.ts";

export type Decision = { verdict: "allow" } | { verdict: "ask" | "deny"; reason: string };

/** Whether a call may run. It is pure: it looks at nothing but its arguments. */
export function decide({ settings, driver }: Pick<Scope, "settings" | "driver">, access: Access): Decision {
  if (access.write?.length && settings.sandbox_policy.mode === "read-only") {
    return { verdict: "deny", reason: "the sandbox is read-only. The user can pass --sandbox workspace-write." };
  }
  if (access.hosts?.length && !allowsNetwork(settings)) {
    return { verdict: "deny", reason: "the network is off. The user can set sandbox_policy.network_access." };
  }
  if (access.unconfined && driver === "model") return { verdict: "ask", reason: access.unconfined };
  return { verdict: "allow" };
}
