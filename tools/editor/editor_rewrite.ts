import * as z from "zod";
import { type Change, editOfUnchanged } from "../../core/kit/files.ts";
import { applySplices, Lines, parsing, refuseFault } from "../../core/kit/syntax.ts";
import { counted, defineTool, diffResult, ToolError } from "../../core/kit/tool.ts";
import { checkReplacement, Rewriter } from "./rewriter.ts";
import { search, searchInput } from "./search.ts";
import { Sources } from "./sources.ts";
import { OVERRULE, writeInput } from "./write_input.ts";

const LEFT = "Check these lines by hand. A possible match was left there, since the code around it does not parse";

/** The `editor_rewrite` tool: rewrite every match of a structural pattern, in all files or in none. */
export const EditorRewriteTool = defineTool({
  name: "editor_rewrite",
  description: "Rewrite every match of a structural pattern, in all files or in none. " +
    "It knows syntax and not scope, so rename with refactor_rename. Returns the diff. undo takes it back.",
  effect: "write",
  title: "Rewrite by syntax",
  keywords: "codemod, structural replace, AST, migrate, convert, transform, all calls, every call, " +
    "change calls, replace a pattern, update call sites, mass refactor, upgrade, deprecated",
  joinsKeeper: true,
  timeout: 300,
  input: z.strictObject({
    ...searchInput,
    replacement: z.string().max(100_000).describe(
      "The new code, which may use the pattern's names. \\$ is a dollar sign.",
    ),
    ...writeInput,
  }),
  cli: {
    positionals: ["pattern", "replacement", "path"],
    aliases: { l: "language", g: "glob" },
    examples: ["hanzo editor rewrite 'assertEqual($A, $B)' 'expect($A).toBe($B)' tests --preview"],
  },
  access: (given) =>
    given.preview ? { read: [given.path] } : { write: [given.path], previewInput: { ...given, preview: true } },
  async call(context, { pattern, replacement, preview, allow_syntax_errors, ...selection }) {
    const sources = new Sources(context, selection);
    const changes: Change[] = [];
    const left = new Set<string>();
    let replacements = 0;
    for await (const found of search(sources, pattern, { extent: "described" })) {
      const { path, real, text, language, matches, disputed } = found;
      checkReplacement(replacement, found.pattern);
      if (disputed.length) {
        const lines = new Lines(text);
        for (const { start } of disputed) left.add(`${path}:${lines.lineAt(start) + 1}`);
      }
      if (!matches.length) continue;
      const rewriter = new Rewriter(text, matches, language, replacement);
      const splices = rewriter.splices();
      if (!allow_syntax_errors) {
        refuseFault(path, await parsing.newFault(context, path, text, applySplices(text, splices), language), OVERRULE);
      }
      changes.push(editOfUnchanged(real, text, splices));
      replacements += rewriter.count;
    }
    if (!changes.length) await sources.countExcluded();
    const notes = [...left.size ? [`[${LEFT}: ${[...left].join(", ")}.]`] : [], ...sources.notes];
    if (!changes.length) {
      const cause = `The pattern matches nothing${left.size ? " for certain" : ""} in ${selection.path}.`;
      throw new ToolError("no_match", cause, { text: notes.join("\n"), data: sources.omissions });
    }
    const changed = await context.files.change(changes, { preview });
    changed.notes.unshift(...notes);
    const summary = `Rewrote ${counted(replacements, "match", "matches")} in ${counted(changes.length, "file")}`;
    return diffResult(changed, summary, { replacements, ...sources.omissions, left: [...left] }, preview);
  },
});
