import type * as lsp from "vscode-languageserver-protocol";
import * as z from "zod";
import { defineTool, type ErrorCode, ToolError } from "../../core/kit/tool.ts";
import { answer } from "../lsp/answer.ts";
import type { Document } from "../lsp/documents.ts";
import type { Inquiry } from "../lsp/inquiry.ts";
import { inquireAbout } from "../lsp/pool.ts";
import { offsetAt } from "../lsp/positions.ts";
import { diagnose } from "../lsp/problems.ts";
import { actionsAt, addAction } from "./actions.ts";
import { accessOf, carryOut, commonInput, REFACTORING } from "./refactoring.ts";
import { selectedSpan, type Selection, selectionInput } from "./selection.ts";

/** The `refactor_action` tool. */
export const RefactorActionTool = defineTool({
  ...REFACTORING,
  name: "refactor_action",
  title: "Quick fix",
  keywords: "code action, autofix, add a missing import, suggestion, fix an error, suggested fix, " +
    "fix automatically, generate, implement missing",
  description: "List the quick fixes and refactorings that the language server offers for some code, or for a whole " +
    "file. Call it again with the same place and a title to apply one, which returns the diff.",
  input: z.strictObject({
    ...commonInput,
    title: z.string().min(1).optional().describe(
      "The action to apply: its title, a part that only it has, or its number.",
    ),
    ...selectionInput,
  }),
  cli: {
    positionals: ["path", "title"],
    examples: ["hanzo refactor action src/cart.ts --line 3", "hanzo refactor action src/cart.ts 'Add import' --line 3"],
  },
  access: (given) => given.title === undefined ? { read: [given.path] } : accessOf(given),
  call(context, given) {
    const { path, title, preview } = given;
    if (title === undefined) {
      return inquireAbout(context, path, async (inquiry, document) => {
        const actions = (await available(inquiry, document, given)).map(({ title, kind }) => ({ title, kind }));
        const text = listed(actions) || `${inquiry.server} offers no action there.`;
        return answer([text], { server: inquiry.server, actions }, inquiry.caveats);
      });
    }
    return carryOut(context, given, async (draft, document) => {
      const action = chosen(await available(draft.inquiry, document, given), title);
      await addAction(draft, action, preview);
      return `Applied "${action.title}"`;
    });
  },
});

async function available(inquiry: Inquiry, document: Document, selection: Selection): Promise<lsp.CodeAction[]> {
  const { lines } = document;
  const span = selectedSpan(lines, selection);
  const [diagnostics] = await diagnose(inquiry, [document]);
  const touching = diagnostics.filter(({ range }) =>
    offsetAt(lines, range.start) <= span.end && offsetAt(lines, range.end) >= span.start
  );
  // Some servers name their whole-file actions only when they are asked for just those.
  const all = [
    ...await actionsAt(inquiry, document, span, undefined, touching),
    ...await actionsAt(inquiry, document, span, "source"),
  ];
  return [...new Map(all.filter((it) => !it.disabled).map((it) => [JSON.stringify([it.title, it.edit]), it])).values()];
}

function listed(actions: lsp.CodeAction[]): string {
  return actions.map(({ title, kind }, index) => `${index + 1}. ${title}${kind ? ` [${kind}]` : ""}`).join("\n");
}

function chosen(actions: lsp.CodeAction[], title: string): lsp.CodeAction {
  const exact = actions.filter((it, index) => it.title === title || String(index + 1) === title);
  const fitting = exact.length || /^\d+$/.test(title)
    ? exact
    : actions.filter((it) => it.title.toLowerCase().includes(title.toLowerCase()));
  if (fitting.length === 1) return fitting[0];
  const [code, problem]: [ErrorCode, string] = fitting.length
    ? ["ambiguous_match", `${fitting.length} actions fit`]
    : ["no_match", "No action fits"];
  throw new ToolError(code, `${problem} "${title}" there. Give a title or a number from the list.`, {
    text: listed(actions),
  });
}
