import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { inquireAtSource } from "../lsp/subject.ts";
import { definingSpot, requireTarget, targetInput } from "../lsp/target.ts";
import { accessOf, allowIncomplete, commonInput, planWith, REFACTORING, write } from "./refactoring.ts";
import { renameEverywhere } from "./rename_everywhere.ts";
import { nameInput, refuseCapture, requireDeclarations } from "./renaming.ts";

/** The `refactor_rename` tool: rename a symbol in every file that uses it, through the language server. */
export const RefactorRenameTool = defineTool({
  ...REFACTORING,
  name: "refactor_rename",
  title: "Rename symbol",
  keywords: "change the name, variable, function, class, method, identifier, everywhere, call something else, " +
    "new name, better name, parameter, property, field, safely",
  description: "Rename a symbol in every file that uses it, through the language server. " +
    "Strings and other symbols of the same name are left alone. It refuses if some code may use it and cannot be " +
    "judged. Returns the diff. undo takes it back.",
  input: z.strictObject({
    ...commonInput,
    ...targetInput,
    new_name: nameInput.describe("The new name, unqualified."),
    allow_conflicts: z.boolean().optional().describe("Rename even if the new name is taken in the same scope."),
    allow_incomplete: allowIncomplete,
  }),
  cli: {
    positionals: ["path", "symbol", "new_name"],
    examples: [
      "hanzo refactor rename src/cart.ts Cart.total sum",
      "hanzo refactor rename main.go count --line 12 --column 2 --preview",
    ],
  },
  access: accessOf,
  async call(context, given) {
    const { new_name, allow_conflicts } = given;
    requireTarget(given);
    const plan = await inquireAtSource(
      context,
      given,
      (inquiry, spot, subject) =>
        planWith(inquiry, given, async (draft) => {
          const { renamesAtDefinition, indexesOnCheck } = inquiry.session.spec;
          if (spot.word === new_name) throw new ToolError("invalid_input", `It is already named ${new_name}.`);
          // The caveat refuses it, with a better reason than the server would give.
          if (subject.isUntraced && !given.allow_incomplete) return "";
          await inquiry.widen(spot.word);
          await renameEverywhere(
            draft,
            renamesAtDefinition ? await definingSpot(inquiry, spot) : spot,
            subject,
            new_name,
          );
          if (indexesOnCheck) await requireDeclarations(draft, spot);
          if (!allow_conflicts) await refuseCapture(draft, new_name);
          return `Renamed ${spot.word} to ${new_name}`;
        }),
    );
    return await write(context, plan, given);
  },
});
