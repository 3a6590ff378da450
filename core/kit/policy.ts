// Deciding which paths may be touched.
import { hidesFiles } from "../config/settings.ts";
import type { Scope } from "../policy/scope.ts";

export { PermissionManager } from "../policy/permission_manager.ts";

/** The scope as a call will have it, with what `guard` and `deny_read` hide. For a tool whose `access` reads files. */
export async function withHiddenPaths(scope: Scope): Promise<Scope> {
  if (!hidesFiles(scope.settings)) return scope;
  return new (await import("../call/file_guard.ts")).FileGuard(scope).granting([]);
}
