import { resolve } from "node:path";
import * as z from "zod";
import { dotted } from "../../core/kit/syntax.ts";
import { isWithin } from "../../core/kit/system.ts";
import { byteLength, counted, defineTool, Pace, type ToolContext } from "../../core/kit/tool.ts";
import { indexFiles, type MapFile, MAX_MAPPED_BYTES } from "./map_index.ts";
import { type Focus, rank, type Ranked } from "./map_rank.ts";
import { Sources } from "./sources.ts";

const MAX_FILES = 20_000;
/** After this many symbols that do not fit, the map is full. */
const MAX_MISFITS = 20;

/** The `editor_map` tool: the symbols of a repository that its other files use most, within a budget. */
export const EditorMapTool = defineTool({
  name: "editor_map",
  description: "Map a repository: the symbols that its other files use most, with signatures and lines, in a few " +
    "kilobytes. Use it first in code that you do not know, and with focus to see what a file or name depends on.",
  effect: "read",
  title: "Map repository",
  keywords: "overview, codebase, project, architecture, explore, orient, unfamiliar, important, organized, " +
    "main parts, big picture, high level, tour, onboarding, understand the codebase, repo map",
  timeout: 300,
  input: z.strictObject({
    path: z.string().default(".").describe("A folder."),
    focus: z.array(z.string().trim().min(1).max(1000)).max(100).optional().describe(
      "Files, folders or names of symbols to weight the map toward.",
    ),
    max_bytes: z.int().min(200).max(1_000_000).default(4000).describe("The most bytes of text."),
  }),
  cli: {
    positionals: ["path"],
    examples: ["hanzo editor map", "hanzo editor map src --focus src/cart.ts --focus Invoice --max-bytes 8000"],
  },
  access: ({ path }) => ({ read: [path] }),
  async call(context, { path, focus = [], max_bytes }) {
    const sources = new Sources(context, { path }, MAX_MAPPED_BYTES);
    const listed = await sources.list();
    const depthOf = (it: string): number => it.split("/").length;
    const paths = listed.length > MAX_FILES
      ? listed.toSorted((a, b) => depthOf(a) - depthOf(b)).slice(0, MAX_FILES)
      : listed;
    const index = await indexFiles(sources, paths);
    const files = new Map([...index].map(([real, file]) => [context.files.display(real), file]));
    const { ranked, unmatched } = await rank(
      files,
      focusOn(context, path, focus, [...index.keys()]),
      new Pace(context.signal),
    );
    const languages = Object.entries(Object.groupBy(files.values(), (it) => it.language))
      .map(([language, all]) => [language, all!.length] as const).sort((a, b) => b[1] - a[1]);
    const notes = [
      ...sources.notes,
      ...listed.length > MAX_FILES
        ? [`[Only the ${MAX_FILES} files nearest the top are mapped, of ${listed.length}.]`]
        : [],
      ...unmatched.length ? [`[No file or symbol is named ${unmatched.join(" or ")}.]`] : [],
    ];
    const heading = (shown: number): string =>
      files.size
        ? `${shown} of ${counted(ranked.length, "symbol")} in ${counted(files.size, "file")}: ${
          languages.slice(0, 5).map(([name, count]) => `${count} ${name}`).join(", ")
        }`
        : `${path} holds no source files.`;
    // However small the budget, half of it is for symbols.
    const frame = (shown: number): string[] =>
      byteLength([heading(ranked.length), ...notes].join("\n")) <= max_bytes / 2 ? [heading(shown), ...notes] : [
        `${shown} of ${ranked.length} symbols`,
        ...notes.length ? ["[A larger max_bytes shows what was left out.]"] : [],
      ];
    const chosen = choose(ranked, max_bytes - byteLength(frame(ranked.length).join("\n")));
    const mapped = [...chosen].map(([path, { file, users }]) => ({
      path,
      indexes: [...users.keys()].sort((a, b) => a - b),
      file,
      users,
    }));
    const shown = ranked.filter((it) => chosen.get(it.path)?.users.has(it.index)).length;
    const [first, ...last] = frame(shown);
    return {
      text: [
        first,
        ...mapped.flatMap(({ path, file, indexes }) => [path, ...indexes.map((it) => lineOf(file, it))]),
        ...last,
      ].join("\n"),
      data: {
        files: mapped.map(({ path, file, indexes, users }) => ({
          path,
          symbols: indexes.map((index) => {
            const [name, kind, line, signature] = file.symbols[index];
            return { name, kind, line, signature, depth: lineage(file, index).length - 1, used_by: users.get(index) };
          }),
        })),
        total_files: files.size,
        total_symbols: ranked.length,
        languages: Object.fromEntries(languages),
        truncated: shown < ranked.length,
        ...unmatched.length > 0 && { unmatched_focus: unmatched },
        ...sources.omissions,
      },
    };
  },
});

/** What names a file or a folder of the map, from the workspace, from the mapped folder or by its end, is no name. */
function focusOn({ files, workspace }: ToolContext, path: string, focus: string[], paths: string[]): Focus {
  const found: Focus = { files: new Set(), names: [] };
  for (const given of focus) {
    const folders = [workspace, files.resolve(path)].map((start) => resolve(start, given));
    const within = paths.filter((it) => folders.some((folder) => isWithin(folder, it)) || it.endsWith(`/${given}`));
    for (const it of within) found.files.add(files.display(it));
    if (!within.length) found.names.push(dotted(given));
  }
  return found;
}

/** The best symbols that fit, with what holds each. By file, the file with the best symbol first. */
function choose(ranked: Ranked[], budget: number): Map<string, { file: MapFile; users: Map<number, number> }> {
  const chosen: ReturnType<typeof choose> = new Map();
  let misfits = 0;
  for (const { path, file, index, users } of ranked) {
    const entry = chosen.get(path) ?? { file, users: new Map() };
    const added = lineage(file, index).filter((it) => !entry.users.has(it));
    const lines = [...chosen.has(path) ? [] : [path], ...added.map((it) => lineOf(file, it))];
    const cost = lines.reduce((sum, line) => sum + byteLength(line) + 1, 0);
    if (cost > budget) {
      if (++misfits > MAX_MISFITS) break;
      continue;
    }
    budget -= cost;
    for (const it of added) entry.users.set(it, 0);
    entry.users.set(index, Math.round(users));
    chosen.set(path, entry);
  }
  return chosen;
}

/** A symbol and what holds it. */
function lineage({ symbols }: MapFile, index: number): number[] {
  const all = [];
  for (let at = index; at >= 0; at = Math.min(symbols[at][4], at - 1)) all.push(at);
  return all;
}

function lineOf(file: MapFile, index: number): string {
  const [, , line, signature] = file.symbols[index];
  return `${"  ".repeat(lineage(file, index).length)}${line} ${signature}`;
}
