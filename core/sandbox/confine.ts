import { ToolError } from "../base/error.ts";
import type { Launch } from "../os/child.ts";
import { hidesFiles, listsHosts, needsSandbox } from "../config/settings.ts";
import { logCall } from "../os/log.ts";
import { isWithin, lstatIfPresent, parentOf, realPath, statIfPresent } from "../os/paths.ts";
import { keeperPath, StateFolder } from "../os/state.ts";
import { guardedPaths } from "../policy/guarded_paths.ts";
import { isConfined, type Scope } from "../policy/scope.ts";
import type { Backend, BackendName } from "./backend.ts";
import type { Visitor } from "./gateway.ts";
import { type Plan, planFor, type SandboxOptions } from "./plan.ts";
import { probeBackends, type Probed } from "./probe.ts";
import { sshSubstitutes } from "./substitutes.ts";
import { withToolFolders } from "./tool_folders.ts";

/** What holds for the programs that a call starts. */
export interface SandboxStatus {
  /** Whether the policy wants them confined. */
  confined: boolean;
  backend?: BackendName;
  /** Why there is no back end. */
  missing?: string;
  /** Why nothing can run confined, and the way out. */
  problem?: string;
  network: boolean;
  /** Whether a program can listen on 127.0.0.1, and who can connect: hanzo too, or only the program itself. */
  loopback: "shared" | "private" | "none";
  /** hanzo's own files that a confined program can write all the same. */
  exposed: string[];
}

export async function sandboxStatus(scope: Scope): Promise<SandboxStatus> {
  if (!isConfined(scope)) return { confined: false, network: true, loopback: "shared", exposed: [] };
  const probed = await probeBackends(scope);
  const { backend } = probed;
  const plan = planFor(scope);
  return {
    confined: true,
    backend: backend?.name,
    missing: backend ? undefined : whyMissing(probed),
    problem: problemWith(probed, scope),
    network: plan.network || listsHosts(scope.settings),
    loopback: plan.network ? "shared" : backend?.privateLoopback ? "private" : "none",
    exposed: backend && !backend.protectsInsideRoots ? exposedPaths(scope, plan) : [],
  };
}

/** The same launch inside the sandbox, or an error. It is never returned as it came. */
export async function confine(
  given: Launch,
  scope: Scope,
  options: SandboxOptions,
  visitor?: Visitor,
): Promise<Launch> {
  const probed = await probeBackends(scope);
  const problem = problemWith(probed, scope);
  if (problem) throw new ToolError("permission_denied", `${given.program} was not started: ${problem}`);
  const backend = probed.backend!;
  const { launch, proxy } = listsHosts(scope.settings) && visitor
    ? await (await import("./through_gateway.ts")).proxied(given, scope, backend, visitor)
    : { launch: given, proxy: undefined };
  try {
    return await confineWith(backend, launch, scope, { ...planFor(scope, options, launch.env), proxy }, visitor);
  } catch (error) {
    await launch.ended?.();
    throw error;
  }
}

async function confineWith(
  backend: Backend,
  launch: Launch,
  scope: Scope,
  plan: Plan,
  visitor?: Visitor,
): Promise<Launch> {
  // What does not exist cannot be mounted over, and a command could then make it.
  for (const folder of backend.protectsInsideRoots ? plan.hidden : []) {
    // If hanzo cannot make it, neither can a command.
    if (!lstatIfPresent(folder)) new StateFolder(folder).writeProblem();
  }
  if (!backend.protectsInsideRoots) warnOnce(scope, plan);
  if (backend.mounts && Deno.uid() !== 0) plan = { ...plan, substitutes: sshSubstitutes(scope) };
  [launch, plan] = await withToolFolders(launch, plan, scope, backend);
  if (!hidesFiles(scope.settings)) return backend.confine(launch, plan);
  return await (await import("./guarded_launch.ts")).confineGuarded(launch, scope, plan, backend, visitor?.runtime);
}

function whyMissing({ rejected }: Probed): string {
  return `no sandbox works here (${Object.entries(rejected).map(([name, why]) => `${name}: ${why}`).join("; ")})`;
}

function problemWith(probed: Probed, { settings: { guard, sandbox_policy: policy } }: Scope): string | undefined {
  const { backend } = probed;
  const promises = {
    "guard (hiding secrets, and protecting hooks and config)": guard,
    "sandbox_policy.deny_read": policy.deny_read?.length,
    "sandbox_policy.network_hosts": policy.network_hosts,
    "sandbox_policy.allow_git_writes: false": policy.mode === "workspace-write" && !policy.allow_git_writes,
  };
  const unkept = Object.entries(promises).filter(([, made]) => made).map(([name]) => name).join(" or ");
  if (!backend) {
    const remedy = needsSandbox({ guard, sandbox_policy: policy })
      ? `drop ${unkept}`
      : "pass --sandbox danger-full-access";
    return `${whyMissing(probed)}. The user can fix that, or ${remedy}.`;
  }
  if (unkept && !backend.protectsInsideRoots) {
    return `${backend.name} cannot enforce ${unkept}. The user can install bubblewrap, or drop that setting.`;
  }
}

export function exposureWarning(exposed: readonly string[]): string {
  return `Landlock cannot protect ${exposed.join(", ")} inside a writable folder, so a command could change hanzo's ` +
    "own policy. Install bubblewrap, or keep hanzo's files outside the workspace and /tmp.";
}

const checked = new Set<string>();

function warnOnce(scope: Scope, plan: Plan): void {
  if (scope.driver !== "model" || !plan.writable.length || checked.has(scope.workspace)) return;
  checked.add(scope.workspace);
  const exposed = exposedPaths(scope, plan);
  if (!exposed.length) return;
  const error = new ToolError("unprotected_state", exposureWarning(exposed));
  logCall(scope.home, { tool: "sandbox", error });
  console.error(`warning: ${error.message}`);
}

function exposedPaths(scope: Scope, plan: Plan): string[] {
  const { state, settings } = guardedPaths(scope);
  const all = [...new Set([...state, ...settings.filter(statIfPresent), realPath(keeperPath(scope.home), "/")])];
  return all.filter((path) => plan.writable.some((root) => isWithin(root, path)))
    .filter((path) => !all.some((outer) => isWithin(outer, parentOf(path))));
}
