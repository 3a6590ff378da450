import * as z from "zod";
import type { Files } from "../../core/kit/files.ts";
import { childOf, parentOf } from "../../core/kit/system.ts";
import { counted, defineTool, Pace, toToolError } from "../../core/kit/tool.ts";
import { IgnoreRules } from "../../core/kit/tree.ts";
import { includeIgnored, paging } from "./fields.ts";
import { Page, printable } from "./page.ts";

const DEFAULT_LIMIT = 500;

type Lister = (folder: string) => Promise<Deno.DirEntry[]>;

interface Entry {
  real: string;
  /** How results name it. A folder's ends with a slash. */
  path: string;
  level: number;
  line: string;
}

/** The `ls` tool: list a folder as an indented tree. */
export const LsTool = defineTool({
  name: "ls",
  description: "List a folder as an indented tree. Folders end with /. Ignored folders are named but not entered.",
  effect: "read",
  title: "List folder",
  keywords: "directory, contents, tree, layout, structure, what files, list files, in a folder, browse files",
  input: z.strictObject({
    path: z.string().optional().describe("The workspace by default."),
    depth: z.int().min(1).max(100).default(1).describe("How many levels."),
    include_ignored: includeIgnored,
    ...paging,
  }),
  cli: { positionals: ["path"], examples: ["hanzo fs ls", "hanzo fs ls src --depth 3"] },
  access: ({ path = "." }) => ({ read: [path] }),
  async call(context, { path = ".", depth, include_ignored, ...paging }) {
    const { files } = context;
    const top = files.folder(path);
    const rules = new IgnoreRules(top);
    const takesAll = include_ignored || rules.hiddenFromAbove || (rules.hidesItself && top !== context.workspace);
    const page = new Page<Entry>(context, paging, DEFAULT_LIMIT);
    const pace = new Pace(context.signal);
    let [denied, passed] = [0, 0];
    const list: Lister = async (folder) =>
      await pace.sort(await files.listLarge(folder, () => void denied++), (a, b) => a.name < b.name ? -1 : 1);
    for await (const entry of walk(files, list, top, await list(top), 0, depth, takesAll ? undefined : rules)) {
      if (pace.due) await pace.rest();
      if (passed++ < page.offset) continue;
      if (!page.add(entry, entry.line.length > entry.path.length ? entry.line : entry.path)) break;
    }
    const [first] = page.items;
    const notes = !first
      ? ["No entries.", ...denied ? [`Skipped ${counted(denied, "denied path")}.`] : []]
      : first.level > 0
      ? [`This page starts inside ${files.display(parentOf(first.real))}/.`]
      : [];
    const data = { entries: page.items.map(({ path }) => path), skipped: denied ? { denied } : undefined };
    return page.result(page.items.map(({ line }) => line), data, notes);
  },
});

async function* walk(
  files: Files,
  list: Lister,
  folder: string,
  entries: Deno.DirEntry[],
  level: number,
  depth: number,
  rules?: IgnoreRules,
): AsyncGenerator<Entry> {
  for (const { name, isDirectory, isSymlink } of entries) {
    const real = childOf(folder, name);
    const slash = isDirectory ? "/" : "";
    const enters = isDirectory && level + 1 < depth;
    const inner = enters && rules ? new IgnoreRules(real, rules) : undefined;
    const inside = !enters
      ? []
      : inner && (rules!.ignores(real, true) || inner.hidesItself)
      ? " (ignored)"
      : await listOrExplain(list, real);
    const remark = typeof inside === "string" ? inside : isSymlink ? describeLink(files, real) : "";
    yield {
      real,
      path: files.display(real) + slash,
      level,
      line: "  ".repeat(level) + printable(name) + slash + remark,
    };
    if (typeof inside !== "string") yield* walk(files, list, real, inside, level + 1, depth, inner);
  }
}

async function listOrExplain(list: Lister, folder: string): Promise<Deno.DirEntry[] | string> {
  try {
    return await list(folder);
  } catch (error) {
    if (!["filesystem_error", "path_not_found"].includes(toToolError(error).code)) throw error;
    return " (unreadable)";
  }
}

function describeLink(files: Files, link: string): string {
  return files.scope.permissions.isPathAllowed(link)
    ? ` -> ${printable(files.display(files.resolve(link)))}`
    : " (link, not allowed)";
}
