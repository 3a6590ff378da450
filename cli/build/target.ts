// What is being built: this machine's platform, or the one that `make build TARGET=…` names.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Asset, assetPackage, PLATFORM } from "../../core/os/assets.ts";
import { step } from "./steps.ts";

const TARGETS = ["linux-arm64", "linux-x64-musl"];

/** `undefined` for the usual build. */
export const TARGET = Deno.env.get("HANZO_TARGET") || undefined;
if (TARGET && !TARGETS.includes(TARGET)) throw new Error(`TARGET must be ${TARGETS.join(" or ")}, or left out.`);

export const OUTPUT = TARGET ? `dist/hanzo-${TARGET}` : "dist/hanzo";
export const BUILD = TARGET ? `.build/${TARGET}` : ".build";
/** Holds `app/` and `assets/` side by side, as the compiled form does. */
export const STAGE = `${BUILD}/stage`;
export const ARCHIVES = `${BUILD}/archives`;

/** Whether the build is for another system or processor, whose programs cannot run here. */
export const IS_FOREIGN = PLATFORM !== `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;
export const IS_MUSL = TARGET === "linux-x64-musl";

const DENO_PACKAGE = `@deno/${PLATFORM}-glibc`;

/** The Deno that the packed form carries. */
export const DENO_PROGRAM = IS_FOREIGN ? `${BUILD}/node_modules/${DENO_PACKAGE}/deno` : Deno.execPath();

/** The folder of the package that holds an asset's files. */
export function packageOf(asset: Asset): string {
  return IS_FOREIGN && asset.package ? resolve(`${BUILD}/node_modules/${asset.package}`) : assetPackage(asset);
}

/** Fetches Deno and the assets' packages for another platform, at the versions that the installed packages name. */
export async function installForeignPackages(assets: readonly Asset[]): Promise<void> {
  const about = (folder: string) => JSON.parse(Deno.readTextFileSync(`${folder}/package.json`));
  const versions = new Map([[DENO_PACKAGE, Deno.version.deno]]);
  for (const asset of assets.filter((it) => it.package)) {
    const { dependencies, optionalDependencies } = about(assetPackage({ ...asset, package: undefined }));
    versions.set(asset.package!, { ...dependencies, ...optionalDependencies }[asset.package!]);
  }
  const isInstalled = ([name, version]: [string, string]): boolean =>
    existsSync(`${BUILD}/node_modules/${name}`) && about(`${BUILD}/node_modules/${name}`).version === version;
  if ([...versions].every(isInstalled)) return;
  // --force, since npm refuses a package for another platform.
  const flags = ["--prefix", BUILD, "--force", "--no-save", "--no-audit", "--no-fund", "--ignore-scripts"];
  await step("npm", ["install", ...flags, ...[...versions].map(([name, version]) => `${name}@${version}`)]);
}
