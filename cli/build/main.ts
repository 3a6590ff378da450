// Builds dist/hanzo. HANZO_FORM=compiled or packed insists on one form, and HANZO_PERMISSIONS names a permission set.
import { mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { createToolSet } from "../../tools/catalog.ts";
import { stageAssets } from "./assets.ts";
import { bundle } from "./bundle.ts";
import { compile } from "./compile.ts";
import { pack } from "./pack.ts";
import { STAGE } from "./steps.ts";

const output = "dist/hanzo";
const form = Deno.env.get("HANZO_FORM") || undefined;
if (form && form !== "compiled" && form !== "packed") throw new Error("HANZO_FORM must be compiled or packed.");

const permissions = permissionFlags(Deno.env.get("HANZO_PERMISSIONS") || "full");

const app = `${STAGE}/app`;
const assets = stageAssets();
const [declarations] = await Promise.all([createToolSet().declarations(), bundle(app)]);
Deno.writeTextFileSync(`${app}/manifest.json`, JSON.stringify({ assets, declarations, permissions }));

mkdirSync("dist", { recursive: true });
const draft = `${output}.draft`;
rmSync(draft, { force: true });
const problem = form === "packed" ? "HANZO_FORM=packed" : await compile(assets, draft);
if (problem && form === "compiled") throw new Error(`deno compile failed: ${problem}`);
if (problem) {
  console.log(`Not using deno compile (${problem}). Packing the same bundle with Deno into one file instead.`);
  await pack(assets, draft);
}
renameSync(draft, output);
console.log(`Built ${output} (${problem ? "packed" : "compiled"}, ${Math.round(statSync(output).size / 1e6)} MB)`);

/** The flags for a permission set in deno.json. The executable runs with no config file, so it cannot name the set. */
function permissionFlags(name: string): string[] {
  const sets: Record<string, Record<string, unknown>> = JSON.parse(Deno.readTextFileSync("deno.json")).permissions;
  if (!Object.hasOwn(sets, name)) throw new Error(`PERMISSIONS must be one of: ${Object.keys(sets).join(", ")}.`);
  return Object.entries(sets[name]).filter(([, granted]) => granted !== false).map(([kind, granted]) => {
    if (granted !== true) throw new Error(`permissions.${name}.${kind} in deno.json must be true or false.`);
    return `--allow-${kind}`;
  });
}
