// A scope as plain JSON, for a call that another process makes.
import { realPath } from "../os/paths.ts";
import { outputFolder } from "../os/state.ts";
import { PermissionManager } from "./permission_manager.ts";
import { createScope, type Scope } from "./scope.ts";

export type PortableScope = Omit<Scope, "permissions" | "tools" | "approved"> & {
  allowedPaths: readonly string[];
  denyPatterns: readonly string[];
  tools?: string[];
  approved?: string[];
};

export function packScope(
  { permissions: { allowedPaths, denyPatterns }, tools, approved, ...plain }: Scope,
): PortableScope {
  // The other process may be in another folder.
  const configFile = plain.configFile && realPath(plain.configFile, Deno.cwd());
  const sets = { tools: tools && [...tools], approved: approved && [...approved] };
  return { ...plain, configFile, allowedPaths, denyPatterns, ...sets };
}

export function unpackScope({ allowedPaths, denyPatterns, tools, approved, ...plain }: PortableScope): Scope {
  const readablePaths = [outputFolder(plain.home, plain.workspace).path];
  // These were real paths. One that no longer is has been swapped for a link.
  allowedPaths = allowedPaths.filter((path) => realPath(path, "/") === path);
  const given = new PermissionManager({ base: plain.workspace, allowedPaths, denyPatterns, readablePaths });
  // This adds the guard that a model's file tools work under.
  const { permissions } = createScope({ ...plain, permissions: given });
  return { ...plain, permissions, tools: tools && new Set(tools), approved: approved && new Set(approved) };
}
