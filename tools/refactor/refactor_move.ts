import * as z from "zod";
import { childOf, nameOf, parentOf } from "../../core/kit/system.ts";
import { defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { Pool } from "../lsp/pool.ts";
import { uriOf } from "../lsp/positions.ts";
import { importEdits, updatesImports } from "./import_edits.ts";
import { stemOf, surveyMove } from "./moved_imports.ts";
import { accessOf, allowIncomplete, carryOut, commonInput, REFACTORING } from "./refactoring.ts";

/** The `refactor_move` tool. */
export const RefactorMoveTool = defineTool({
  ...REFACTORING,
  name: "refactor_move",
  title: "Move module",
  keywords: "relocate, fix imports, reorganize, import paths, move a module, update imports, " +
    "move a source file, another package",
  description: "Move or rename a source file or folder, and update every import through the language server. " +
    "Returns the diff. undo takes it back.",
  input: z.strictObject({
    ...commonInput,
    path: z.string().describe("A source file, or a folder of them."),
    destination: z.string().min(1).describe("Its new path. A trailing / means inside that folder."),
    allow_incomplete: allowIncomplete,
  }),
  cli: { positionals: ["path", "destination"], examples: ["hanzo refactor move src/cart.ts src/shop/basket.ts"] },
  access: accessOf,
  async call(context, { path, destination, ...options }) {
    const { files } = context;
    if (files.statEntry(path)?.isSymlink) {
      throw new ToolError("unsupported", `${path} is a link. Name the file that it leads to, or use move.`);
    }
    const from = files.resolve(path);
    const to = destination.endsWith("/")
      ? childOf(files.resolve(destination), nameOf(from))
      : files.resolve(destination);
    // This finds a missing source or a taken destination before any server starts.
    await files.change([{ kind: "move", path: from, destination: to }], { preview: true });
    const served = await representative(context, from);
    return Pool.of(context).acrossRoots(
      context,
      served,
      () =>
        carryOut(context, { path: served, ...options }, async (draft) => {
          const { inquiry } = draft;
          if (!updatesImports(inquiry)) {
            throw new ToolError(
              "unsupported",
              `${inquiry.server} cannot update imports, so nothing was moved. move moves it as it is.`,
            );
          }
          if (inquiry.session.spec.movesInPlace && parentOf(from) !== parentOf(to)) {
            throw new ToolError(
              "unsupported",
              `${inquiry.server} updates imports only within one folder, so nothing was moved.`,
            );
          }
          const stem = stemOf(from);
          await inquiry.widen(stem, ...stem === "index" ? [nameOf(parentOf(from))] : []);
          const params = { files: [{ oldUri: uriOf(from), newUri: uriOf(to) }] };
          // The second round is for the files that the first has shown the server.
          for (let round = 0; round === 0 || (round === 1 && draft.survey!.unjudged.length); round++) {
            draft.clear();
            await draft.add(async () => [await importEdits(inquiry, params)]);
            draft.survey = await surveyMove(draft, { from, to });
          }
          draft.move(from, to);
          return `Moved ${files.display(from)} to ${files.display(to)}`;
        }),
    );
  },
});

/** The file whose server speaks for the path. */
async function representative(context: ToolContext, path: string): Promise<string> {
  const { files } = context;
  if (!files.stat(path)?.isDirectory) return path;
  const groups = Pool.of(context).group(context, await files.find({ path }));
  if (groups.length === 1) return groups[0][0];
  const problem = groups.length
    ? "holds files of several language servers. Move them apart"
    : "holds no source files. Use move";
  throw new ToolError("unsupported", `${files.display(path)} ${problem}.`);
}
