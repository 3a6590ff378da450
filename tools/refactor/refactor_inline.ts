import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { findSpot, requireTarget, targetInput } from "../lsp/target.ts";
import { actionsAt, addAction, notOffered } from "./actions.ts";
import { accessOf, carryOut, commonInput, REFACTORING } from "./refactoring.ts";

/** The `refactor_inline` tool. */
export const RefactorInlineTool = defineTool({
  ...REFACTORING,
  name: "refactor_inline",
  title: "Inline symbol",
  keywords: "eliminate a variable, temporary, wrapper, indirection, replace with its value, fold, unwrap",
  description: "Put a variable's value or a function's body in place of its use, through the language server. " +
    "For a function, point at the call with symbol and line. Returns the diff. undo takes it back.",
  input: z.strictObject({ ...commonInput, ...targetInput }),
  cli: { positionals: ["path", "symbol"], examples: ["hanzo refactor inline src/cart.ts subtotal --line 14"] },
  access: accessOf,
  call(context, given) {
    requireTarget(given);
    return carryOut(context, given, async (draft, document) => {
      const { offset, word } = await findSpot(draft.inquiry, document, given);
      const offered = await actionsAt(draft.inquiry, document, { start: offset, end: offset }, "refactor");
      const inlining = offered.filter(({ kind, title }) =>
        kind?.startsWith("refactor.inline") || /^inline\b/i.test(title)
      );
      // An argument lies inside a call, which the server may offer to inline as well.
      const fitting = inlining.filter(({ title }) => !/\bcall to /.test(title) || title.endsWith(word));
      const action = fitting.find((it) => !it.disabled);
      if (!action) throw notOffered(draft.inquiry, `inline "${word}"`, offered, fitting);
      await addAction(draft, action, given.preview);
      return `Inlined ${word}`;
    });
  },
});
