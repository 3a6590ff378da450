// What the map needs of each file, kept between calls.
import { codeOf, Lines } from "../../core/kit/syntax.ts";
import { isWithin, statIfPresent } from "../../core/kit/system.ts";
import { Pace, sleep } from "../../core/kit/tool.ts";
import type { Outlined, Sources } from "./sources.ts";

/** `parent` is an index among the file's symbols, or -1. */
export type MapSymbol = [name: string, kind: string, line: number, signature: string, parent: number];

export interface MapFile {
  /** Changes whenever the file does. */
  key: string;
  language: string;
  symbols: MapSymbol[];
  /** The names in its code, each once, with spaces between. One that follows a dot keeps the dot. */
  words: string;
}

type Shard = { files: Record<string, MapFile> };

const VERSION = 1;
/** An edit rewrites one part of the cache, and reading one holds up no other call. */
const SHARDS = 16;
/** Clocks are coarse, so a file this new could change again and keep its size and times. */
const UNSETTLED_MS = 50;
const MAX_SIGNATURE = 140;
/** Anything larger is taken for generated. */
export const MAX_MAPPED_BYTES = 1024 * 1024;
const HOLDERS = ["class", "struct", "interface", "trait", "impl", "extension", "enum", "namespace", "module"];

// Near enough for counting, and far quicker than visiting each name in the tree.
const STRING = String.raw`"(?:\\.|[^"\\\n]){0,500}"|'(?:\\.|[^'\\\n]){0,500}'`;
const PROSE = {
  slashes: new RegExp(String.raw`//.*|/\*[^]*?(?:\*/|$)|${STRING}`, "g"),
  hashes: new RegExp(String.raw`#.*|"""[^]*?(?:"""|$)|${STRING}`, "g"),
};
const WORD = /(?:(?<!\.)\.|->|::)?[\p{ID_Start}_][\p{ID_Continue}]*/gu;

/** By real path, in order. Only the files that have changed since the last call are parsed. */
export async function indexFiles(sources: Sources, paths: string[]): Promise<Map<string, MapFile>> {
  const { context } = sources;
  const folder = context.state.folder("map").forWorkspace(context.workspace);
  const pace = new Pace(context.signal);
  const shards = await pace.map(
    Array(SHARDS).keys(),
    (number) => folder.readCache<Shard>(`${number}.json`, VERSION, { files: "object" })?.files ?? {},
  );
  const changed = new Set<number>();
  const keys = new Map<string, string>();
  const stale: string[] = [];
  for (const path of paths) {
    if (pace.due) await pace.rest();
    const { ino, size = 0, mtime, ctime } = statIfPresent(path) ?? {};
    if (size > MAX_MAPPED_BYTES) {
      sources.skipped.push(context.files.display(path));
      continue;
    }
    const isSettled = Math.abs(Date.now() - Number(ctime)) > UNSETTLED_MS;
    keys.set(path, isSettled ? `${ino}:${size}:${Number(mtime)}:${Number(ctime)}` : crypto.randomUUID());
    if (!isCurrent(shards[shardOf(path)][path], keys.get(path))) stale.push(path);
  }
  try {
    for await (const file of sources.outline(stale)) {
      shards[shardOf(file.real)][file.real] = summarize(file, keys.get(file.real)!);
      changed.add(shardOf(file.real));
    }
  } finally {
    // Also after a timeout, so that the next call gets further.
    const searched = context.files.scope.permissions.resolve(sources.selection.path, "read");
    for (const [number, files] of shards.entries()) {
      for (const path in files) {
        if (!keys.has(path) && isWithin(searched, path) && delete files[path]) changed.add(number);
      }
      if (!changed.has(number)) continue;
      folder.writeCache(`${number}.json`, VERSION, { files }, "The next map parses every file again.");
      await sleep(0);
    }
  }
  return new Map([...keys].flatMap(([path, key]) => {
    const file = shards[shardOf(path)][path];
    return isCurrent(file, key) ? [[path, file] as const] : [];
  }));
}

function isCurrent(file: MapFile | undefined, key?: string): boolean {
  return file?.key === key && typeof file?.words === "string" && Array.isArray(file.symbols);
}

function shardOf(path: string): number {
  let sum = 0;
  for (let at = 0; at < path.length; at++) sum += path.charCodeAt(at);
  return sum % SHARDS;
}

function summarize({ real, text, language, symbols: all }: Outlined, key: string): MapFile {
  const symbols: MapSymbol[] = [];
  const lines = new Lines(text);
  // By depth: the index of what holds the symbols there, or nothing where they are out of other files' reach.
  const holders: (number | undefined)[] = [-1];
  for (const symbol of all) {
    const { name, kind, depth, signature, nameStart } = symbol;
    const parent = holders[depth];
    holders[depth + 1] = parent !== undefined && HOLDERS.includes(kind) ? symbols.length : undefined;
    if (parent === undefined) continue;
    const brief = signature.length > MAX_SIGNATURE ? `${signature.slice(0, MAX_SIGNATURE).toWellFormed()}…` : signature;
    symbols.push([parent === -1 ? symbol.qualifiedName : name, kind, lines.lineAt(nameStart) + 1, brief, parent]);
  }
  const prose = ["python", "ruby", "bash"].includes(language) ? PROSE.hashes : PROSE.slashes;
  // A string that looks like a path may be an import, which tells whose symbols the file uses.
  const code = codeOf(real, text).replace(
    prose,
    (it) => /^["'][\w@~.-]*[./][\w./-]+["']$/.test(it) ? it.replaceAll(".", " ") : " ",
  );
  const words = new Set([...new Set(code.match(WORD))].map((word) => word.replace(/^(->|::)/, ".")));
  return { key, language, symbols, words: [...words].join(" ") };
}
