import { globSync, mkdirSync, rmSync } from "node:fs";
import { basename, resolve } from "node:path";
import { recordPackages } from "./licences.ts";
import { mergeStartupChunks } from "./merge_startup.ts";
import { minifyAll, PRIVATE_COPIES } from "./minify.ts";
import { patchAll, SDK_SHIMS } from "./patches.ts";
import { step } from "./steps.ts";
import { BUILD } from "./target.ts";

const ENTRIES = `${BUILD}/entries`;

/** Writes the minified, code-split bundle. All its files lie in one folder. */
export async function bundle(folder: string): Promise<void> {
  for (const old of [folder, ENTRIES]) rmSync(old, { recursive: true, force: true });
  mkdirSync(ENTRIES, { recursive: true });
  const sources = ["cli/main.ts", "cli/build/sdk_shims.ts", ...globSync("{cli,core,tools}/**/*.entry.ts")];
  const entries = sources.map((source) => {
    const entry = `${ENTRIES}/${basename(source)}`;
    Deno.writeTextFileSync(entry, `export * from ${JSON.stringify(resolve(source))};\n`, { createNew: true });
    return entry;
  });
  const external = [SDK_SHIMS, ...PRIVATE_COPIES].map((name) => `--external=${name}`);
  const flags = ["--config=deno.json", "--quiet", "--code-splitting", ...external, `--outdir=${folder}`];
  await step(Deno.execPath(), ["bundle", ...flags, ...entries]);
  const files = globSync(`${folder}/*.js`);
  recordPackages(files);
  patchAll(files);
  await minifyAll(await mergeStartupChunks(folder, files));
}
