import { readdirSync } from "node:fs";
import { type Asset, assetSource } from "../../core/host/assets.ts";

/** Where `bundle` lists the installed packages whose code it took. */
export const BUNDLED_PACKAGES = ".build/bundled_packages.json";

const PACKAGE_FOLDER = /node_modules\/\.deno\/[^/]+\/node_modules\/(?:@[^/]+\/)?[^/]+/;
const DENO_NOTICE = `Deno ${Deno.version.deno} (MIT)
Copyright the Deno authors. It holds V8 and Rust crates under their own licences.
Source and licence: https://github.com/denoland/deno/tree/v${Deno.version.deno}`;

/** Notes the packages in an unminified bundle, which names each module's file in a comment. */
export function recordPackages(files: string[]): void {
  const comments = files.flatMap((file) => Deno.readTextFileSync(file).match(/^\/\/ .*node_modules.*$/gm) ?? []);
  const folders = comments.map((comment) => comment.match(PACKAGE_FOLDER)?.[0]).filter((folder) => folder);
  Deno.writeTextFileSync(BUNDLED_PACKAGES, JSON.stringify([...new Set(folders)]));
}

/** The licence of every package that the executable holds, as code or as an asset. */
export function thirdPartyLicences(assets: readonly Asset[]): string {
  const bundled: string[] = JSON.parse(Deno.readTextFileSync(BUNDLED_PACKAGES));
  // A package for one platform often leaves its licence to the package that chooses it.
  const embedded = assets.flatMap((asset) => [asset, { ...asset, package: undefined }])
    .map((asset) => assetSource(asset).match(PACKAGE_FOLDER)![0]);
  const notices = [...new Set([...bundled, ...embedded])].map(noticeOf).sort();
  return `${[DENO_NOTICE, ...notices].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

function noticeOf(folder: string): string {
  const { name, version, license = "see below" } = JSON.parse(Deno.readTextFileSync(`${folder}/package.json`));
  const files = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice|thirdparty)/i.test(entry.name));
  const texts = files.map((entry) => Deno.readTextFileSync(`${folder}/${entry.name}`).trim());
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}
