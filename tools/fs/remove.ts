import * as z from "zod";
import { changeResult, defineTool, ToolError } from "../../core/kit/tool.ts";
import { accessFor, describeFile } from "./changing.ts";

/** The `remove` tool: remove a file, link or folder. */
export const RemoveTool = defineTool({
  name: "remove",
  description: "Remove a file, link or folder. Returns a change number for undo.",
  effect: "write",
  title: "Remove file",
  keywords: "rm, delete, directory, unlink, wipe, delete a file, delete a folder, clean out",
  timeout: 600,
  input: z.strictObject({
    path: z.string().describe("What to remove."),
    recursive: z.boolean().default(true).describe("false refuses a folder that is not empty."),
    permanent: z.boolean().optional().describe("Keep no copy for undo."),
  }),
  cli: { positionals: ["path"], aliases: { r: "recursive" }, examples: ["hanzo fs remove build"] },
  access: ({ path }, scope) => accessFor([{ kind: "remove", path }], scope),
  async call({ files }, { path, recursive, permanent }) {
    if (!recursive && files.statEntry(path)?.isDirectory && (await files.listLarge(path)).length > 0) {
      throw new ToolError("not_empty", `${path} is not empty, and recursive is false.`);
    }
    const changed = await (permanent ? files.removePermanently(path) : files.change([{ kind: "remove", path }]));
    const [removed] = changed.files;
    return changeResult(changed, describeFile(removed), removed);
  },
});
