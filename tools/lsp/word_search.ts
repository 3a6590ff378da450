// The plain search that a server's answer is compared with.
import { extensionOf, languageOf, Lines } from "../../core/kit/syntax.ts";
import { isWithin } from "../../core/kit/system.ts";
import { FileTree, withoutDot } from "../../core/kit/tree.ts";
import type { Inquiry } from "./inquiry.ts";
import { serves } from "./servers.ts";
import { sourceIfReadable } from "./source.ts";

export const LIBRARY = /\/(node_modules|site-packages|dist-packages)\//;
const LEFT_OUT = ["node_modules", "site-packages", "dist-packages"].map((name) => `--glob=!${name}`);
/** What a build wrote, in a project that does not ignore it. */
const BUILT = /(^|\/)(\.next|\.nuxt|\.svelte-kit|target\/(debug|release))\/|\.min\.js$/;

/** The workspace, or the server's root if that lies elsewhere. */
export function searchedFolder({ context: { workspace }, session: { root } }: Inquiry): string {
  return workspace !== "/" && isWithin(workspace, root) ? workspace : root;
}

/** The files that hold any of the words, in order, with how often. Ignored and denied files are left out. */
export async function filesHolding(
  inquiry: Inquiry,
  words: string[],
  flags = ["--fixed-strings", "--word-regexp"],
): Promise<Map<string, number>> {
  const tree = new FileTree(inquiry.context, { path: searchedFolder(inquiry) });
  const printed = await tree.run([
    "--count-matches",
    "--null",
    ...flags,
    ...LEFT_OUT,
    ...words.map((it) => `--regexp=${it}`),
  ]);
  if (tree.incomplete) inquiry.caveats.add("Some files of the workspace could not be read.");
  const found = [...printed.matchAll(/([^\0]+)\0(\d+)\n/g)].map(([, name, count]) =>
    [withoutDot(name), Number(count)] as const
  );
  return new Map(
    found.filter(([name]) => tree.allows(name)).sort(([a], [b]) => a < b ? -1 : 1).map((
      [name, count],
    ) => [tree.realPath(name), count]),
  );
}

/** The real paths of the searched folder's files. */
export async function allFiles(inquiry: Inquiry): Promise<string[]> {
  const tree = new FileTree(inquiry.context, { path: searchedFolder(inquiry) });
  return (await tree.list(undefined, LEFT_OUT)).map((name) => tree.realPath(name));
}

/** The file as the server has it, or else as it is on disk. */
export async function linesOf({ context, session }: Inquiry, path: string): Promise<Lines | undefined> {
  const open = session.documents.get(path)?.lines;
  const text = open ? undefined : await sourceIfReadable(context.files, path);
  return text === undefined ? open : new Lines(text);
}

/** Whether code in the file could use this server's symbols. */
export async function isRelated(inquiry: Inquiry, path: string): Promise<boolean> {
  const { spec } = inquiry.session;
  const name = path.slice(searchedFolder(inquiry).length);
  // In other languages, `dist` is a package's name like any other.
  if (BUILT.test(name) || (serves(spec, "a.ts") && name.includes("/dist/"))) return false;
  if (extensionOf(path)) return serves(spec, path) || (spec.usedBy?.includes(extensionOf(path)) ?? false);
  return standInFor(inquiry, path, (await linesOf(inquiry, path))?.text ?? "") !== undefined;
}

/** A name under which the server would take a component's scripts, or a script that has no extension. */
export function standInFor({ session: { spec } }: Inquiry, path: string, text: string): string | undefined {
  const extension = spec.extensions.find((it) => languageOf(`a.${it}`) === (languageOf(path, text) ?? ""));
  return extension && `${path}.stand-in.${extension}`;
}
