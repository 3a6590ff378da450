/** The flags for a permission set in deno.json. The executable runs with no config file, so it cannot name the set. */
export function permissionFlags(name: string): string[] {
  const sets: Record<string, Record<string, unknown>> = JSON.parse(Deno.readTextFileSync("deno.json")).permissions;
  if (!Object.hasOwn(sets, name)) throw new Error(`PERMISSIONS must be one of: ${Object.keys(sets).join(", ")}.`);
  return Object.entries(sets[name]).filter(([, granted]) => granted !== false).map(([kind, granted]) => {
    if (granted !== true) throw new Error(`permissions.${name}.${kind} in deno.json must be true or false.`);
    return `--allow-${kind}`;
  });
}
