import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { actionsAt, addAction, editsOfCommand } from "./actions.ts";
import { accessOf, carryOut, commonInput, REFACTORING } from "./refactoring.ts";

const KIND = "source.organizeImports";

/** The `refactor_organize_imports` tool: sort a file's imports through the language server. */
export const RefactorOrganizeImportsTool = defineTool({
  ...REFACTORING,
  name: "refactor_organize_imports",
  title: "Organize imports",
  keywords: "unused, sort, tidy, clean up",
  description: "Sort a file's imports through the language server. Most servers also drop the unused ones. " +
    "Returns the diff. undo takes it back.",
  input: z.strictObject(commonInput),
  cli: { positionals: ["path"], examples: ["hanzo refactor organize-imports src/cart.ts"] },
  access: accessOf,
  call: (context, given) =>
    carryOut(context, given, async (draft, document) => {
      const { inquiry } = draft;
      const { spec: { organizeCommand: command }, abilities: { codeActionProvider: provider } } = inquiry.session;
      const offered = await actionsAt(inquiry, document, { start: 0, end: document.lines.text.length }, KIND);
      const action = offered.find(({ kind, disabled }) => kind?.startsWith(KIND) && !disabled);
      if (action) await addAction(draft, action, given.preview);
      else if (command) await draft.add(() => editsOfCommand(inquiry, { command, arguments: [document.uri] }));
      // A server that knows the action offers it only when there is something to do.
      else if (typeof provider !== "object" || !provider.codeActionKinds?.some((kind) => kind.startsWith(KIND))) {
        throw new ToolError("unsupported", `${inquiry.server} cannot organize imports, so nothing was changed.`);
      }
      return "Organized the imports";
    }),
});
