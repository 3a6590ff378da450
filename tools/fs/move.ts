import { changeResult, defineTool } from "../../core/kit/tool.ts";
import { accessFor, describeFile, transferOf } from "./changing.ts";
import { transfer } from "./fields.ts";

/** The `move` tool: move or rename a file, link or folder. */
export const MoveTool = defineTool({
  name: "move",
  description: "Move or rename a file, link or folder. Returns the new path.",
  effect: "write",
  title: "Move file",
  keywords: "mv, rename a file, relocate, move a file, move into a folder",
  timeout: 600,
  input: transfer,
  cli: { positionals: ["path", "destination"], examples: ["hanzo fs move draft.md docs/guide.md"] },
  access: (input, scope) => accessFor([transferOf("move", input)], scope),
  async call({ files }, input) {
    const changed = await files.change([transferOf("move", input)]);
    const moved = changed.files.at(-1)!;
    return changeResult(changed, describeFile(moved), moved);
  },
});
