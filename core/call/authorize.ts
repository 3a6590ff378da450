import { needsSandbox } from "../config/settings.ts";
import { decide } from "../policy/decision.ts";
import type { JudgedCall } from "../policy/rules.ts";
import { isConfined, type Scope } from "../policy/scope.ts";
import type { Caller } from "../protocol/caller.ts";
import type { Declaration } from "../tool/declaration.ts";
import type { Runtime } from "./runtime.ts";

export interface Call extends JudgedCall {
  tool: Declaration;
  input: unknown;
  /** What it would change that the guard protects. */
  protectedFiles?: readonly string[];
}

export interface Request extends Call {
  runtime: Runtime;
  scope: Scope;
  caller: Caller;
}

/** Checks a call before it runs, and returns the scope that it is granted. */
export function authorize(request: Request): Scope | Promise<Scope> {
  const { access = {} } = request;
  // Leaving the sandbox was approved for one call, and not for those that it makes.
  const scope = request.scope.unconfined ? { ...request.scope, unconfined: false } : request.scope;
  if (!needsSandbox(scope.settings)) return check({ ...request, scope });
  return import("./file_guard.ts").then(async ({ FileGuard, learnSecrets }) => {
    await learnSecrets(scope);
    const guard = new FileGuard(scope);
    const protectedFiles = guard.needingApproval(access.write);
    const granted = await check({ ...request, scope: guard.granting(protectedFiles), protectedFiles });
    guard.expect(protectedFiles);
    return granted;
  });
}

function check(request: Request): Scope | Promise<Scope> {
  const { scope, access = {} } = request;
  // A link may be moved or removed wherever it points. `context.files` checks its target when it is followed.
  for (const path of access.read ?? []) scope.permissions.resolveEntry(path, "read");
  for (const path of access.write ?? []) scope.permissions.resolveEntry(path, "write");
  const { rules, approval_policy } = scope.settings;
  const needsFindings = rules || approval_policy === "untrusted" || access.calls?.length ||
    request.protectedFiles?.length ||
    (access.commands?.length && isConfined(scope));
  if (!needsFindings && decide(scope, access).verdict === "allow") return scope;
  return import("./review.ts").then(({ review }) => review(request));
}
