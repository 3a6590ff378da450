import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { definingSpot, findSpot, requireTarget, targetInput } from "../lsp/target.ts";
import { accessOf, carryOut, commonInput, REFACTORING } from "./refactoring.ts";
import { addRename, nameInput, refuseCapture, requireDeclarations } from "./renaming.ts";

/** The `refactor_rename` tool: rename a symbol in every file that uses it, through the language server. */
export const RefactorRenameTool = defineTool({
  ...REFACTORING,
  name: "refactor_rename",
  title: "Rename symbol",
  keywords: "change the name, variable, function, class, method, identifier, everywhere",
  description: "Rename a symbol in every file that uses it, through the language server. " +
    "Strings and other symbols of the same name are left alone. Returns the diff. undo takes it back.",
  input: z.strictObject({
    ...commonInput,
    ...targetInput,
    new_name: nameInput.describe("The new name, unqualified."),
    allow_conflicts: z.boolean().optional().describe("Rename even if the new name is taken in the same scope."),
  }),
  cli: {
    positionals: ["path", "symbol", "new_name"],
    examples: [
      "hanzo refactor rename src/cart.ts Cart.total sum",
      "hanzo refactor rename main.go count --line 12 --column 2 --preview",
    ],
  },
  access: accessOf,
  call(context, given) {
    const { new_name, allow_conflicts } = given;
    requireTarget(given);
    return carryOut(context, given, async (draft, document) => {
      const { inquiry } = draft;
      const { renamesAtDefinition, indexesOnCheck } = inquiry.session.spec;
      const spot = await findSpot(inquiry, document, given);
      if (spot.word === new_name) throw new ToolError("invalid_input", `It is already named ${new_name}.`);
      await inquiry.widen(spot.word);
      await addRename(draft, renamesAtDefinition ? await definingSpot(inquiry, spot) : spot, new_name);
      if (indexesOnCheck) await requireDeclarations(draft, spot);
      if (!allow_conflicts) await refuseCapture(draft, new_name);
      return `Renamed ${spot.word} to ${new_name}`;
    });
  },
});
