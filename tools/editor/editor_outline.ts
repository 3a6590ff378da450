import * as z from "zod";
import type { CodeSymbol } from "../../core/kit/syntax.ts";
import { defineTool } from "../../core/kit/tool.ts";
import { Sources } from "./sources.ts";

/** Languages in which the top level of a file is often just its namespace. */
const IN_NAMESPACES = ["csharp", "ruby", "php"];

/** The `editor_outline` tool. */
export const EditorOutlineTool = defineTool({
  name: "editor_outline",
  description: "List the functions, classes and other symbols of a source file or folder, with signatures and line " +
    "ranges. Use it to learn a file cheaply before editor_symbol or editor_edit. " +
    "For TypeScript, JavaScript, Python, Go, Rust, Java, C, C++, C#, Ruby, PHP, Kotlin, Swift, Bash, Vue, Svelte and " +
    "Markdown.",
  effect: "read",
  title: "Outline code",
  keywords: "functions in a file, methods, classes, exports, structure, skeleton, defined, table of contents, " +
    "list functions, list methods, list classes, list symbols, what is in a module, signatures, " +
    "summary of a file",
  input: z.strictObject({
    path: z.string().default(".").describe("A source file or a folder."),
    depth: z.int().min(1).optional().describe(
      "How many levels: 1 is the top level. All for a file, and 1 for a folder.",
    ),
    glob: z.array(z.string()).optional().describe("Only files that fit these globs. A leading ! leaves files out."),
    limit: z.int().min(1).max(100_000).default(100).describe("The most files."),
    offset: z.int().min(0).default(0).describe("How many files to skip."),
  }),
  cli: {
    positionals: ["path"],
    aliases: { g: "glob" },
    examples: ["hanzo editor outline src/cart.ts", "hanzo editor outline src --depth 2"],
  },
  access: ({ path }) => ({ read: [path] }),
  async call(context, { path, glob, limit, offset, ...given }) {
    const sources = new Sources(context, { path, glob });
    const depth = given.depth ?? (sources.isOneFile ? Infinity : 1);
    const code = await sources.list();
    // Among code, documents would only crowd the page.
    const paths = glob || !code.length ? [...code, ...sources.documents].sort() : code;
    const [files, lines] = [[] as object[], [] as string[]];
    for await (const { language, path, symbols: all } of sources.outline(paths.slice(offset, offset + limit))) {
      const symbols = given.depth || !IN_NAMESPACES.includes(language)
        ? all.filter((it) => it.depth < depth)
        : withinNamespaces(all, depth);
      files.push({ path, language, symbols: symbols.map(publicForm) });
      lines.push(symbols.length ? [path, ...symbols.map(describe)].join("\n") : `${path}: no symbols`);
    }
    const truncated = offset + limit < paths.length;
    if (truncated) lines.push(`[${paths.length} files in all. Use offset ${offset + limit} for more.]`);
    const none = paths.length ? `There are no files past offset ${offset}.` : `${path} holds no source files.`;
    return {
      text: [...lines, ...sources.notes].join("\n") || none,
      data: { files, truncated, ...sources.omissions },
    };
  },
});

/** The symbols down to a depth at which namespaces do not count. */
function withinNamespaces(symbols: CodeSymbol[], depth: number): CodeSymbol[] {
  const levels = [0];
  return symbols.filter((it) => {
    levels[it.depth + 1] = levels[it.depth] + Number(it.kind !== "namespace" && it.kind !== "module");
    return levels[it.depth] < depth;
  });
}

function publicForm({ name, qualifiedName, kind, signature, depth, startLine, endLine }: CodeSymbol): object {
  return { name, qualified_name: qualifiedName, kind, signature, depth, start_line: startLine, end_line: endLine };
}

function describe({ depth, startLine, endLine, signature }: CodeSymbol): string {
  return `${"  ".repeat(depth + 1)}${startLine}${endLine > startLine ? `-${endLine}` : ""} ${signature}`;
}
