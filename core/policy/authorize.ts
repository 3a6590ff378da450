import type { Caller } from "../call/caller.ts";
import type { Declaration } from "../tool/declaration.ts";
import { ToolError } from "../tool/error.ts";
import type { Access } from "./access.ts";
import { decide } from "./decision.ts";
import type { Scope } from "./scope.ts";

export interface Request {
  tool: Declaration;
  input: unknown;
  access: Access;
  scope: Scope;
  caller: Caller;
}

/** Checks a call before it runs, and returns the scope that it is granted. */
export function authorize({ tool, access, scope }: Request): Scope | Promise<Scope> {
  // A link may be moved or removed wherever it points. `context.files` checks its target when it is followed.
  for (const path of access.read ?? []) scope.permissions.resolveEntry(path, "read");
  for (const path of access.write ?? []) scope.permissions.resolveEntry(path, "write");
  const decision = decide(scope, access);
  if (decision.verdict === "allow") return scope;
  const code = decision.verdict === "ask" ? "approval_required" : "permission_denied";
  throw new ToolError(code, `${tool.name} was not run: ${decision.reason}`);
}
