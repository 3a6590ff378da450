import { globSync, mkdirSync, rmSync } from "node:fs";
import { basename, resolve } from "node:path";
import { stop, transform } from "esbuild";
import { step } from "./steps.ts";

const ENTRIES = ".build/entries";
const SDK_SHIMS = "@modelcontextprotocol/server/_shims";

interface Patch {
  purpose: string;
  find: RegExp;
  replace: string;
}

/** `deno bundle` has no aliases or defines, so these edits follow it. Each keeps Node's layer out of start-up. */
const PATCHES: Patch[] = [
  {
    purpose: "give the MCP SDK its web shims",
    find: new RegExp(`"${SDK_SHIMS}"`, "g"),
    replace: '"./sdk_shims.js"',
  },
  {
    purpose: "keep `ignore` from touching `process` to look for Windows",
    find: /typeof process !== "undefined" && process\.platform === "win32"(?=\s*\) \{\s*setupWindows)/g,
    replace: "false",
  },
];

/** Stands in for the bundler's `require`, which would load `node:module` at every start. */
const LAZY_REQUIRE = '(name=>process.getBuiltinModule("node:module").createRequire(import.meta.url)(name))';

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
  const flags = ["--quiet", "--code-splitting", `--external=${SDK_SHIMS}`, `--outdir=${folder}`];
  await step(Deno.execPath(), ["bundle", "--config=deno.json", ...flags, ...entries]);
  const files = globSync(`${folder}/*.js`);
  patch(files);
  await Promise.all(files.map(minify));
  await stop();
}

/** Not `deno bundle --minify`: its older esbuild inlines a `using` variable that is used once, and so never disposes it. */
async function minify(file: string): Promise<void> {
  const { code } = await transform(Deno.readTextFileSync(file), { minify: true, format: "esm", legalComments: "eof" });
  Deno.writeTextFileSync(file, code);
}

function patch(files: string[]): void {
  const unused = new Set(PATCHES);
  for (const file of files) {
    let code = withLazyRequire(Deno.readTextFileSync(file));
    for (const patch of PATCHES) {
      if (code.search(patch.find) !== -1) unused.delete(patch);
      code = code.replace(patch.find, patch.replace);
    }
    Deno.writeTextFileSync(file, code);
  }
  for (const { purpose } of unused) {
    throw new Error(`The bundle has changed, and the edit to ${purpose} no longer fits.`);
  }
}

function withLazyRequire(code: string): string {
  return code
    .replace(/import ?\{ ?createRequire as __deno_internal_createRequire ?\} ?from ?"node:module";/, "")
    .replace("__deno_internal_createRequire(import.meta.url)", LAZY_REQUIRE);
}
