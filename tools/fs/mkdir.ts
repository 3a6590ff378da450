import * as z from "zod";
import { changeResult } from "../../core/tool/change_result.ts";
import { defineTool } from "../../core/tool/tool.ts";
import { accessFor, describeFile } from "./changing.ts";

export const MkdirTool = defineTool({
  name: "mkdir",
  description: "Make a folder and its parents. Says whether it was new.",
  effect: "write",
  input: z.strictObject({ path: z.string().describe("The folder.") }),
  cli: { positionals: ["path"], examples: ["hanzo fs mkdir docs/images"] },
  access: ({ path }, scope) => accessFor([{ kind: "mkdir", path }], scope),
  async call({ files }, { path }) {
    const changed = await files.change([{ kind: "mkdir", path }]);
    const folder = changed.files[0] ?? { path: files.display(files.resolve(path)), operation: "unchanged" };
    return changeResult(changed, describeFile(folder), folder);
  },
});
