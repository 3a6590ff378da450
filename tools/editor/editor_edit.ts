import * as z from "zod";
import type { Edit } from "../../core/kit/files.ts";
import { applySplices, parsing, refuseFault, soleSymbol } from "../../core/kit/syntax.ts";
import { defineTool, diffResult, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { MAX_SOURCE_BYTES, requireLanguage } from "./sources.ts";
import { POSITIONS, spliceFor } from "./symbol_change.ts";
import { OVERRULE, writeInput } from "./write_input.ts";

const VERBS = { replace: "Replaced", before: "Inserted before", after: "Inserted after", delete: "Deleted" };

const input = z.strictObject({
  path: z.string().describe("A source file."),
  symbol: z.string().min(1).max(1000).describe("Its name, such as push or Stack.push."),
  content: z.string().max(MAX_SOURCE_BYTES).optional().describe("The whole new definition, at any indentation."),
  position: z.enum(POSITIONS).default("replace").describe("What to do with the content, or delete."),
  line: z.int().min(1).optional().describe("A line of the symbol, when several have the name."),
  whole: z.boolean().optional().describe("Also drop the old doc comment and decorators when the content has none."),
  expected_sha256: z.string().optional().describe("Fail if the file no longer has this digest."),
  ...writeInput,
});

type Input = z.output<typeof input>;

/** The `editor_edit` tool. */
export const EditorEditTool = defineTool({
  name: "editor_edit",
  description: "Replace or delete a function, class or other symbol by name, or insert code before or after it. " +
    "It sets the indentation, keeps a doc comment or decorators that the content lacks, and refuses to add a syntax " +
    "error. Returns the diff. undo takes it back.",
  effect: "write",
  title: "Edit symbol",
  keywords: "rewrite a function, add, method, class, body, implementation, replace a function, " +
    "replace a method, delete a function, delete a method, insert, new function, reimplement",
  joinsKeeper: true,
  input,
  cli: {
    positionals: ["path", "symbol", "content"],
    examples: [
      "hanzo editor edit app.py Cart.total < total.py",
      "hanzo editor edit app.py old_helper --position delete",
    ],
    async prepare(given, _flags, terminal) {
      const piped = given.content === undefined && given.position !== "delete" && !terminal.stdinIsTerminal;
      return piped || given.content === "-" ? { ...given, content: await terminal.readText("-") } : given;
    },
  },
  access: (given) =>
    given.preview ? { read: [given.path] } : { write: [given.path], previewInput: { ...given, preview: true } },
  async call(context, given) {
    const outcome = { symbol: "", kept: [] as string[] };
    const changed = await context.files.change([editOf(context, given, outcome)], { preview: given.preview });
    const kept = outcome.kept.length ? `, and kept its ${outcome.kept.join(" and ")}` : "";
    const summary = `${VERBS[given.position]} ${outcome.symbol} in ${changed.files[0].path}${kept}`;
    return diffResult(changed, summary, { ...outcome, sha256: changed.files[0].sha256 }, given.preview);
  },
});

/** The symbol is found under the engine's lock, so that edits made at once cannot lose each other. */
function editOf(
  context: ToolContext,
  { path, symbol: name, content = "", position, line, whole, ...options }: Input,
  outcome: object,
): Edit {
  if ((position === "delete") !== (content.trim() === "")) {
    throw new ToolError("invalid_input", 'Give content, or else position "delete" with no content.');
  }
  const edit: Edit["edit"] = async (text) => {
    if (text.length > MAX_SOURCE_BYTES) {
      throw new ToolError("file_too_large", `${path} is too large to parse. Use edit.`);
    }
    const language = requireLanguage(path, text);
    const symbols = (await parsing.symbols(context, path, text))!.map((it) => ({ ...it, path }));
    const symbol = soleSymbol(symbols, name, path, line);
    if (symbol.shared) {
      throw new ToolError(
        "ambiguous_symbol",
        `Line ${symbol.endLine} defines ${name} along with other names. Use edit.`,
      );
    }
    const { kept, ...splice } = spliceFor(text, language, symbol, { position, content, whole });
    if (!options.allow_syntax_errors) {
      refuseFault(path, await parsing.newFault(context, path, text, applySplices(text, [splice])), OVERRULE);
    }
    Object.assign(outcome, { symbol: symbol.qualifiedName, kept });
    return [splice];
  };
  return { kind: "edit", path, expectedSha256: options.expected_sha256, edit };
}
