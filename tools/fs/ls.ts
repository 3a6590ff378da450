import * as z from "zod";
import type { Files } from "../../core/kit/files.ts";
import { childOf, isLargeFolder, parentOf } from "../../core/kit/system.ts";
import { counted, defineTool, Pace, runToEnd, type ToolContext, toToolError } from "../../core/kit/tool.ts";
import { IgnoreRules } from "../../core/kit/tree.ts";
import { includeIgnored, paging } from "./fields.ts";
import { Page, printable } from "./page.ts";

const DEFAULT_LIMIT = 500;

/** Work that yields what it has to wait for, which in a small tree is nothing. */
type Steps<T> = Generator<Promise<unknown>, T>;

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
  call: (context, { path = ".", depth, include_ignored, ...paging }) =>
    runToEnd(function* () {
      const { files } = context;
      const top = files.folder(path);
      const rules = new IgnoreRules(top);
      const takesAll = include_ignored || rules.hiddenFromAbove || (rules.hidesItself && top !== context.workspace);
      const page = new Page<Entry>(context, paging, DEFAULT_LIMIT);
      const walk = new Walk(context, depth, page);
      yield* walk.through(top, yield* walk.list(top), 0, takesAll ? undefined : rules);
      const { denied } = walk;
      const [first] = page.items;
      const notes = !first
        ? ["No entries.", ...denied ? [`Skipped ${counted(denied, "denied path")}.`] : []]
        : first.level > 0
        ? [`This page starts inside ${files.display(parentOf(first.real))}/.`]
        : [];
      const data = { entries: page.items.map(({ path }) => path), skipped: denied ? { denied } : undefined };
      return page.result(page.items.map(({ line }) => line), data, notes);
    }()),
});

/** Fills a page with a tree's entries. */
class Walk {
  denied = 0;
  readonly #pace: Pace;
  #passed = 0;

  constructor(readonly context: ToolContext, readonly depth: number, readonly page: Page<Entry>) {
    this.#pace = new Pace(context.signal);
  }

  /** Says whether the page has room for more. */
  *through(folder: string, entries: Deno.DirEntry[], level: number, rules?: IgnoreRules): Steps<boolean> {
    const { context: { files }, page } = this;
    for (const { name, isDirectory, isSymlink } of entries) {
      if (this.#pace.due) yield this.#pace.rest();
      const real = childOf(folder, name);
      const slash = isDirectory ? "/" : "";
      const enters = isDirectory && level + 1 < this.depth;
      const inner = enters && rules ? new IgnoreRules(real, rules) : undefined;
      const inside = !enters
        ? []
        : inner && (rules!.ignores(real, true) || inner.hidesItself)
        ? " (ignored)"
        : yield* this.#listOrExplain(real);
      if (this.#passed++ >= page.offset) {
        const remark = typeof inside === "string" ? inside : isSymlink ? describeLink(files, real) : "";
        const [path, line] = [files.display(real) + slash, "  ".repeat(level) + printable(name) + slash + remark];
        if (!page.add({ real, path, level, line }, line.length > path.length ? line : path)) return false;
      }
      if (typeof inside !== "string" && !(yield* this.through(real, inside, level + 1, inner))) return false;
    }
    return true;
  }

  *list(folder: string): Steps<Deno.DirEntry[]> {
    const { files } = this.context;
    const onDenied = (): undefined => void this.denied++;
    const byName = (a: Deno.DirEntry, b: Deno.DirEntry): number => a.name < b.name ? -1 : 1;
    if (!isLargeFolder(folder)) return files.list(folder, onDenied).sort(byName);
    let sorted!: Deno.DirEntry[];
    yield files.listLarge(folder, onDenied).then(async (all) => sorted = await this.#pace.sort(all, byName));
    return sorted;
  }

  *#listOrExplain(folder: string): Steps<Deno.DirEntry[] | string> {
    try {
      return yield* this.list(folder);
    } catch (error) {
      if (!["filesystem_error", "path_not_found"].includes(toToolError(error).code)) throw error;
      return " (unreadable)";
    }
  }
}

function describeLink(files: Files, link: string): string {
  return files.scope.permissions.isPathAllowed(link)
    ? ` -> ${printable(files.display(files.resolve(link)))}`
    : " (link, not allowed)";
}
