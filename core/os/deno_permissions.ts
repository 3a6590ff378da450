// Deno's permissions are the outermost layer. They hold whole kinds only, since Deno's path rules follow links.

export const PERMISSION_KINDS = ["write", "net", "run", "ffi"] as const;
export type PermissionKind = typeof PERMISSION_KINDS[number];

export function holds(name: "read" | PermissionKind): boolean {
  return Deno.permissions.querySync({ name }).state === "granted";
}

export function heldPermissions(): ("read" | PermissionKind)[] {
  return (["read", ...PERMISSION_KINDS] as const).filter(holds);
}

/** Gives up every other kind for the life of this process. Deno then also closes /proc and most of /dev. */
export function keepOnly(needed: ReadonlySet<PermissionKind>): void {
  for (const name of PERMISSION_KINDS) if (!needed.has(name)) Deno.permissions.revokeSync({ name });
}
