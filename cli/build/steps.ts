import { createHash } from "node:crypto";
import type { Manifest } from "../../core/os/assets.ts";
import { DENO_FLAGS } from "../../core/os/self.ts";

/** Holds `app/` and `assets-HASH/` side by side, as both forms do. */
export const STAGE = ".build/stage";

/** Runs a build step, and throws what it printed if it fails. */
export async function step(program: string, args: string[]): Promise<void> {
  const env = { NO_COLOR: "1", COPYFILE_DISABLE: "1" };
  const { success, stderr } = await new Deno.Command(program, { args, env }).output();
  if (!success) throw new Error(new TextDecoder().decode(stderr).trim());
}

export function shortHash(...parts: (string | Uint8Array)[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex").slice(0, 16);
}

export function stagedManifest(): Manifest {
  return JSON.parse(Deno.readTextFileSync(`${STAGE}/app/manifest.json`));
}

/** The flags that the staged bundle runs with, in either form. */
export function runFlags(): string[] {
  return [...stagedManifest().permissions, ...DENO_FLAGS];
}
