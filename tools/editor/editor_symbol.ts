import * as z from "zod";
import { type CodeSymbol, dotted, Lines, soleSymbol, symbolsNamed } from "../../core/kit/syntax.ts";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { Sources, type SourceText } from "./sources.ts";

/** The `editor_symbol` tool: read one function, class or other symbol by name, in place of its whole file. */
export const EditorSymbolTool = defineTool({
  name: "editor_symbol",
  description: "Read one function, class or other symbol by name, in place of its whole file. " +
    "Returns its numbered lines, with its doc comment and decorators.",
  effect: "read",
  title: "Read symbol",
  keywords: "show a function, method, class, source, body, implementation, code of a function, " +
    "code of a method, read a function, see a function, one function, single",
  input: z.strictObject({
    path: z.string().describe("A source file, or a folder to look through."),
    symbol: z.string().trim().min(1).max(1000).describe("Its name, such as push or Stack.push, or a Markdown heading."),
    line: z.int().min(1).optional().describe("A line of the symbol, when several have the name."),
  }),
  cli: {
    positionals: ["path", "symbol"],
    examples: ["hanzo editor symbol src/cart.ts Cart.total", "hanzo editor symbol . parseConfig"],
    render: ({ data }) => `${data.content}\n`,
  },
  access: ({ path }) => ({ read: [path] }),
  async call(context, { path, symbol: name, line }) {
    const sources = new Sources(context, { path });
    const symbols: (CodeSymbol & SourceText)[] = [];
    const add = async (paths: string[]): Promise<void> => {
      for await (const { symbols: found, ...source } of sources.outline(paths)) {
        for (const symbol of found) symbols.push({ ...symbol, ...source });
      }
    };
    const word = dotted(name).match(/\w+/g)?.at(-1);
    await add(await sources.list(word));
    // The docs often have a heading for a symbol, which must not make its name ambiguous.
    if (!symbolsNamed(symbols, name, line).length) await add(sources.documents);
    let found: typeof symbols[number];
    try {
      found = soleSymbol(symbols, name, path, line);
    } catch (error) {
      if (!(error instanceof ToolError) || error.code !== "symbol_not_found" || !sources.notes.length) throw error;
      throw new ToolError(error.code, error.message, { text: sources.notes.join("\n"), data: sources.omissions });
    }
    const { qualifiedName: symbol, kind, signature, startLine: start_line, endLine: end_line } = found;
    const lines = new Lines(found.text);
    // Other code may share its first or its last line.
    const content = lines.indentAt(found.start) + found.text.slice(found.start, found.end);
    const numbered = content.split(/\r\n?|\n/).map((text, index) => `${start_line + index}\t${text}`);
    return {
      text: [`${found.path}: ${kind} ${symbol}`, ...numbered, ...sources.notes].join("\n"),
      data: { path: found.path, symbol, kind, signature, start_line, end_line, content },
    };
  },
});
