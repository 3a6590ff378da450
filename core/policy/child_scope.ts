import { ToolError } from "../base/error.ts";
import type { Settings } from "../config/settings.ts";
import { APPROVAL_POLICIES, SANDBOX_MODES } from "../protocol/names.ts";
import { drivenByModel, type Scope } from "./scope.ts";

export interface Narrowing {
  /** Of these, the child gets those that the parent may call. */
  tools?: Iterable<string>;
  sandbox?: Settings["sandbox_policy"]["mode"];
  approval?: Settings["approval_policy"];
  /** Only `false` changes anything. */
  network?: boolean;
}

/** The scope of a child agent: a model drives, and nothing is wider than in its parent. */
export function childScope(parent: Scope, wanted: Narrowing = {}): Scope {
  const scope = parent.driver === "model" ? parent : drivenByModel(parent);
  const { settings, settings: { sandbox_policy: policy } } = scope;
  const network_access = policy.network_access && wanted.network !== false;
  const mode = notWider("sandbox", SANDBOX_MODES, policy.mode, wanted.sandbox);
  return {
    ...scope,
    unconfined: false,
    approved: undefined,
    tools: wanted.tools ? new Set([...wanted.tools].filter((name) => parent.tools?.has(name) ?? true)) : parent.tools,
    settings: {
      ...settings,
      approval_policy: notWider("approval policy", APPROVAL_POLICIES, settings.approval_policy, wanted.approval),
      sandbox_policy: {
        ...policy,
        // Only a sandbox can keep a command off the network.
        mode: mode === "danger-full-access" && !network_access ? "workspace-write" : mode,
        network_access,
      },
    },
  };
}

function notWider<T extends string>(what: string, order: readonly T[], current: T, wanted: T = current): T {
  if (order.indexOf(wanted) <= order.indexOf(current)) return wanted;
  throw new ToolError("permission_denied", `A child's ${what} cannot be ${wanted}: its parent's is ${current}.`);
}
