import * as z from "zod";
import { changeResult, defineTool } from "../../core/kit/tool.ts";
import { accessFor, describeFile } from "./changing.ts";

/** The `mkdir` tool: make a folder and its parents. */
export const MkdirTool = defineTool({
  name: "mkdir",
  description: "Make a folder and its parents. Says whether it was new.",
  effect: "write",
  title: "Make folder",
  keywords: "create a new directory",
  input: z.strictObject({ path: z.string().describe("The folder.") }),
  cli: { positionals: ["path"], examples: ["hanzo fs mkdir docs/images"] },
  access: ({ path }, scope) => accessFor([{ kind: "mkdir", path }], scope),
  async call({ files }, { path }) {
    const changed = await files.change([{ kind: "mkdir", path }]);
    const folder = changed.files[0] ?? { path: files.display(files.resolve(path)), operation: "unchanged" };
    return changeResult(changed, describeFile(folder), folder);
  },
});
