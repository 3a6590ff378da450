// How the packages of a workspace reach each other: by name, and through the declarations that a build wrote.
import { parseJsonc } from "../../core/kit/input.ts";
import { childOf, isWithin, nameOf, parentOf, relativeWithin, statIfPresent } from "../../core/kit/system.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { FileTree, withoutDot } from "../../core/kit/tree.ts";
import type { Inquiry } from "./inquiry.ts";
import { SCRIPTS, serves } from "./servers.ts";
import { sourceIfReadable } from "./source.ts";
import { allFiles, LIBRARY, searchedFolder } from "./word_search.ts";

export const DECLARATIONS = /\.d\.[cm]?ts$/;
const DEPENDENCY_KEYS = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
const SOURCE_ENDINGS = { ".ts": ".js", ".tsx": ".js", ".mts": ".mjs", ".cts": ".cjs" };

type Manifest = { name?: string } & Record<string, Record<string, string> | undefined>;

/** The folder of the nearest package.json. */
export function packageFolder(path: string): string | undefined {
  for (let folder = parentOf(path); folder !== "/"; folder = parentOf(folder)) {
    if (statIfPresent(childOf(folder, "package.json"))) return folder;
  }
}

export async function manifestIn({ context }: Inquiry, folder: string | undefined): Promise<Manifest> {
  const text = folder && await sourceIfReadable(context.files, childOf(folder, "package.json"));
  try {
    return (text && parseJsonc(text, "package.json") || {}) as Manifest;
  } catch (error) {
    if (error instanceof ToolError) return {};
    throw error;
  }
}

/** The source file that a build made these declarations from: `src/a/b.ts` for `dist/esm/a/b.d.ts`. */
export function sourceOfDeclarations(path: string): string | undefined {
  const folder = packageFolder(path);
  if (!folder || !DECLARATIONS.test(path) || LIBRARY.test(path)) return undefined;
  const parts = relativeWithin(folder, path).replace(DECLARATIONS, "").split("/");
  const stems = parts.flatMap((_, from) =>
    ["src/", "source/", "lib/", ""].map((it) => it + parts.slice(from).join("/"))
  );
  return stems.flatMap((stem) => Object.keys(SOURCE_ENDINGS).map((ending) => `${folder}/${stem}${ending}`))
    .find((source) => statIfPresent(source)?.isFile);
}

/**
 * Shows the server a package's built declarations as re-exports of their sources, until the turn ends. The packages
 * that import it then use the very symbols that its sources define. Says whether any file could be shown so.
 */
export async function bridgeDeclarations(inquiry: Inquiry, folder: string, word: string): Promise<boolean> {
  const { context } = inquiry;
  if (!isWithin(searchedFolder(inquiry), folder) || !serves(inquiry.session.spec, "a.ts")) return false;
  const tree = new FileTree(context, { path: folder, includeIgnored: true });
  const flags = [
    "--files-with-matches",
    "--null",
    "--fixed-strings",
    "--glob=*.d.{ts,mts,cts}",
    "--glob=!node_modules",
  ];
  let bridged = false;
  for (const name of (await tree.run([...flags, `--regexp=${word}`])).split("\0").slice(0, -1).map(withoutDot)) {
    const path = tree.realPath(name);
    const source = packageFolder(path) === folder && sourceOfDeclarations(path);
    const text = source && await sourceIfReadable(context.files, path);
    if (!source || !text) continue;
    const target = relativeWithin(folder, source).replace(/\.\w+$/, (it) => SOURCE_ENDINGS[it as ".ts"]);
    const from = JSON.stringify(`./${"../".repeat(name.split("/").length - 1)}${target}`);
    const defaults = /\b(export|as) default\b/.test(text) ? `export { default } from ${from};\n` : "";
    inquiry.pretend(path, `export * from ${from};\n${defaults}`);
    bridged = true;
  }
  return bridged;
}

/** Tells a library that is not installed from a part of the workspace that a server cannot find. */
export class Modules {
  #libraries?: Promise<(module: string) => boolean>;

  constructor(readonly inquiry: Inquiry) {}

  async isLibrary(module: string | undefined): Promise<boolean> {
    if (!module || /^[./]/.test(module)) return false;
    const { spec } = this.inquiry.session;
    if (SCRIPTS.includes(spec.extensions[0])) return (await (this.#libraries ??= this.#dependencies()))(module);
    return serves(spec, "a.py") && (await (this.#libraries ??= this.#absentModules()))(module);
  }

  async #dependencies(): Promise<(module: string) => boolean> {
    const { isBuiltin } = await import("node:module");
    const [own, declared] = [new Set<string>(), new Set<string>()];
    for (const path of (await allFiles(this.inquiry)).filter((it) => nameOf(it) === "package.json")) {
      const manifest = await manifestIn(this.inquiry, parentOf(path));
      own.add(manifest.name ?? "");
      for (const [name, version] of DEPENDENCY_KEYS.flatMap((key) => Object.entries(manifest[key] ?? {}))) {
        (/^(workspace|file|link|portal):/.test(version) ? own : declared).add(name);
      }
    }
    return (module) => {
      const name = /^(@[^/]*\/)?[^/]*/.exec(module)![0];
      return !own.has(name) && (declared.has(name) || isBuiltin(module) || /^(npm|jsr|https?|bun):/.test(module));
    };
  }

  async #absentModules(): Promise<(module: string) => boolean> {
    const sources = (await allFiles(this.inquiry)).filter((it) => serves(this.inquiry.session.spec, it));
    const names = new Set(sources.flatMap((path) => path.replace(/\.\w+$/, "").split("/")));
    return (module) => !names.has(module.split(".")[0]);
  }
}
