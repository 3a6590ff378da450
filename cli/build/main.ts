// Builds dist/hanzo. HANZO_FORM=compiled or packed insists on one form, and HANZO_PERMISSIONS names a permission set.
import { mkdirSync, statSync } from "node:fs";
import { messageOf } from "../../core/base/error.ts";
import type { Manifest } from "../../core/os/assets.ts";
import { DENO_FLAGS } from "../../core/os/self.ts";
import { createToolSet } from "../../tools/catalog.ts";
import { ASSETS, stageAssets } from "./assets.ts";
import { bundle } from "./bundle.ts";
import { writeExecutable } from "./executable.ts";
import { pack, packedRuntime } from "./pack.ts";
import { step } from "./steps.ts";
import { BUILD, installForeignPackages, IS_FOREIGN, OUTPUT, STAGE, TARGET } from "./target.ts";
import { tryExecutable } from "./trial.ts";

const insisted = TARGET ? "packed" : Deno.env.get("HANZO_FORM") || undefined;
if (insisted !== undefined && insisted !== "compiled" && insisted !== "packed") {
  throw new Error("HANZO_FORM must be compiled or packed.");
}
const permissions = permissionFlags(Deno.env.get("HANZO_PERMISSIONS") || "full");
const runtime = packedRuntime();

if (IS_FOREIGN) await installForeignPackages(ASSETS);
const app = `${STAGE}/app`;
const [assets, declarations] = await Promise.all([stageAssets(), createToolSet().declarations(), bundle(app)]);
const manifest: Manifest = { ...runtime, assets, declarations, permissions };
Deno.writeTextFileSync(`${app}/manifest.json`, JSON.stringify(manifest));

mkdirSync("dist", { recursive: true });
const form = await writeExecutable(OUTPUT, { compile, pack, trial, say: console.log }, insisted);
const tried = IS_FOREIGN ? "not tried, since it cannot run here" : "tried";
console.log(`Built ${OUTPUT} (${form}, ${Math.round(statSync(OUTPUT).size / 1e6)} MB, ${tried})`);

async function compile(output: string): Promise<void> {
  const included = ["app", "assets"].map((folder) => `--include=${STAGE}/${folder}`);
  // A compiled program would keep its code cache in the temporary folder, where any command could replace it.
  const flags = ["--no-check", "--no-code-cache", ...permissions, ...DENO_FLAGS, ...included];
  await step(Deno.execPath(), ["compile", ...flags, `--output=${output}`, `${app}/main.js`]).catch((error) => {
    throw /denort/.test(messageOf(error)) ? new Error("its base, denort, could not be downloaded") : error;
  });
}

async function trial(path: string): Promise<string | undefined> {
  return IS_FOREIGN ? undefined : await tryExecutable(path, `${BUILD}/cache`, !permissions.includes("--allow-all"));
}

/** The flags for a permission set in deno.json. The executable runs with no config file, so it cannot name the set. */
function permissionFlags(name: string): string[] {
  const sets: Record<string, Record<string, unknown>> = JSON.parse(Deno.readTextFileSync("deno.json")).permissions;
  if (!Object.hasOwn(sets, name)) throw new Error(`PERMISSIONS must be one of: ${Object.keys(sets).join(", ")}.`);
  return Object.entries(sets[name]).filter(([, granted]) => granted !== false).map(([kind, granted]) => {
    if (granted !== true) throw new Error(`permissions.${name}.${kind} in deno.json must be true or false.`);
    return `--allow-${kind}`;
  });
}
