import { createHash } from "node:crypto";

/** Runs a build step, and throws what it printed if it fails. */
export async function step(program: string, args: string[]): Promise<void> {
  const env = { NO_COLOR: "1", COPYFILE_DISABLE: "1" };
  const { success, stderr } = await new Deno.Command(program, { args, env }).output();
  if (!success) throw new Error(new TextDecoder().decode(stderr).trim());
}

export function shortHash(...parts: (string | Uint8Array)[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex").slice(0, 16);
}
