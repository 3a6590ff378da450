// Writes the release files for this platform into dist/, after `make build`.
import { createHash } from "node:crypto";
import { copyFileSync, cpSync, mkdirSync, rmSync, statSync } from "node:fs";
import { VERSION } from "../../core/base/version.ts";
import { PLATFORM } from "../../core/os/assets.ts";
import { thirdPartyLicences } from "./licences.ts";
import { mcpbBundle, registryEntry } from "./mcpb.ts";
import { pack } from "./pack.ts";
import { step } from "./steps.ts";
import { IS_MUSL, OUTPUT, TARGET } from "./target.ts";

const NAME = `hanzo-${VERSION}-${TARGET ?? PLATFORM}`;
const WORK = ".build/package";

/** npm puts Deno's package below this one in a global install, and beside it in a project. */
const FIND_DENO = `hanzo_self=$(readlink -f "$0")
for hanzo_deno in "\${hanzo_self%/*}"/node_modules/@deno/*/deno "\${hanzo_self%/*}"/../../@deno/*/deno ""; do
  [ -x "$hanzo_deno" ] && break
done
[ "$hanzo_deno" ] || { echo "error: npm did not install Deno. Install hanzo again, with optional dependencies." >&2; exit 1; }`;

const licences = thirdPartyLicences();

async function archive(folder: string, output: string, fill: (path: string) => void | Promise<void>): Promise<string> {
  const path = `${WORK}/${folder}`;
  mkdirSync(path, { recursive: true });
  for (const file of ["LICENSE", "README.md"]) copyFileSync(file, `${path}/${file}`);
  Deno.writeTextFileSync(`${path}/THIRD_PARTY_LICENSES.txt`, licences);
  await fill(path);
  await step("tar", ["-czf", `dist/${output}`, "-C", WORK, folder]);
  return sumOf(output);
}

/** Announces a finished file, and gives its line for the list of sums. */
function sumOf(output: string): string {
  console.log(`Wrote dist/${output} (${(statSync(`dist/${output}`).size / 1e6).toFixed(1)} MB)`);
  return `${createHash("sha256").update(Deno.readFileSync(`dist/${output}`)).digest("hex")}  ${output}\n`;
}

async function fillNpmPackage(path: string): Promise<void> {
  const [os, cpu] = PLATFORM.split("-");
  const { name, license } = JSON.parse(Deno.readTextFileSync("deno.json"));
  const about = { name, version: VERSION, license, private: true, os: [os], cpu: [cpu] };
  const manifest = { ...about, bin: { hanzo: "hanzo" }, dependencies: { deno: Deno.version.deno } };
  Deno.writeTextFileSync(`${path}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
  await pack(`${path}/hanzo`, FIND_DENO);
}

function bundle(): string {
  const output = `${NAME}.mcpb`;
  const texts = { LICENSE: Deno.readTextFileSync("LICENSE"), "THIRD_PARTY_LICENSES.txt": licences };
  Deno.writeFileSync(`dist/${output}`, mcpbBundle(Deno.readFileSync(OUTPUT), PLATFORM.split("-")[0], texts));
  const sum = sumOf(output);
  const repository = Deno.env.get("GITHUB_REPOSITORY") || "OWNER/hanzo";
  Deno.writeTextFileSync(`dist/${NAME}.server.json`, registryEntry(repository, output, sum.split(" ")[0]));
  return sum;
}

function fillArchive(path: string): void {
  copyFileSync(OUTPUT, `${path}/hanzo`);
  cpSync(".agents/skills", `${path}/skills`, { recursive: true });
}

rmSync(WORK, { recursive: true, force: true });
const sums = await Promise.all([
  archive(NAME, `${NAME}.tar.gz`, fillArchive),
  // npm has no Deno for musl.
  ...IS_MUSL ? [] : [archive("package", `${NAME}-npm.tgz`, fillNpmPackage)],
  bundle(),
]);
Deno.writeTextFileSync(`dist/${NAME}.sha256`, sums.join(""));
