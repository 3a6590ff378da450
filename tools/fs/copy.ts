import { changeResult, defineTool } from "../../core/kit/tool.ts";
import { accessFor, transferOf } from "./changing.ts";
import { transfer } from "./fields.ts";
import { printable } from "./page.ts";

/** The `copy` tool: copy a file or a whole folder. */
export const CopyTool = defineTool({
  name: "copy",
  description: "Copy a file or a whole folder. Returns the new path.",
  effect: "write",
  title: "Copy file",
  keywords: "cp, duplicate, clone, back up a file",
  timeout: 600,
  input: transfer,
  cli: { positionals: ["path", "destination"], examples: ["hanzo fs copy template new-service"] },
  access: (input, scope) => accessFor([transferOf("copy", input)], scope),
  async call({ files }, input) {
    const changed = await files.change([transferOf("copy", input)]);
    const { path: destination, ...copy } = changed.files.at(-1)!;
    const summary = `Copied ${printable(input.path)} to ${printable(destination)}`;
    return changeResult(changed, summary, { path: input.path, destination, ...copy });
  },
});
