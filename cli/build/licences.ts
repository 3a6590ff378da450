import { readdirSync } from "node:fs";
import { ASSETS } from "./assets.ts";
import { glibcNotice } from "./glibc.ts";
import { BUILD, IS_MUSL, packageOf } from "./target.ts";

/** Where `bundle` lists the installed packages whose code it took. */
const BUNDLED_PACKAGES = `${BUILD}/bundled_packages.json`;

const PACKAGE_FOLDER = /node_modules\/\.deno\/[^/]+\/node_modules\/(?:@[^/]+\/)?[^/]+/;
const INTRODUCTION = `hanzo holds the software below. Where an entry gives no text, the package ships none: the
standard text of the licence that it names applies, and the entries here include those of MIT and Apache-2.0.

Some packages wrap other projects' compiled code, which keeps its own licence:
- @vscode/ripgrep: ripgrep (MIT or Unlicense), with PCRE2 (BSD-3-Clause) and Rust crates
- jq-wasm: jq (MIT), with Oniguruma (BSD-2-Clause)
- @ast-grep/napi, @ast-grep/cli and @ast-grep/lang-*: tree-sitter and its grammars (MIT), with Rust crates`;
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
export function thirdPartyLicences(): string {
  const bundled: string[] = JSON.parse(Deno.readTextFileSync(BUNDLED_PACKAGES));
  // A package for one platform often leaves its licence to the package that chooses it.
  const embedded = ASSETS.flatMap((asset) => [asset, { ...asset, package: undefined }]).map(packageOf);
  const notices = [...new Set([...bundled, ...embedded].map(noticeOf))].sort();
  if (IS_MUSL) notices.push(glibcNotice());
  return `${[INTRODUCTION, DENO_NOTICE, ...notices].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

function noticeOf(folder: string): string {
  const about = JSON.parse(Deno.readTextFileSync(`${folder}/package.json`));
  const { name, version, license = "see below", author, repository } = about;
  const credits = Object.entries({ Author: author?.name ?? author, Source: repository?.url ?? repository })
    .filter(([, value]) => typeof value === "string" && value).map(([label, value]) => `\n${label}: ${value}`);
  return [`${name} ${version} (${license})${credits.join("")}`, ...licenceTexts(folder)].join("\n\n");
}

/** A package with no licence file may have the text in its README. */
function licenceTexts(folder: string): string[] {
  const read = (names: RegExp): string[] =>
    readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile() && names.test(entry.name))
      .map((entry) => Deno.readTextFileSync(`${folder}/${entry.name}`).trim());
  const files = read(/^(licen[cs]e|copying|notice|third.?party)/i);
  return files.length
    ? files
    : read(/^readme/i).flatMap((text) => /^#+ licen[cs]e\s+([^]*?)(?=^#|$(?![^]))/im.exec(text)?.[1].trim() ?? []);
}
