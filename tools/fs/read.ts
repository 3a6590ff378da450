// zod/mini, because the full zod would take half of this command's start-up allowance.
import * as z from "zod/mini";
import { decodeDocument } from "../../core/host/text.ts";
import { defineTool } from "../../core/tool/tool.ts";

export const ReadTool = defineTool({
  name: "read",
  description: "Read a text file. Returns numbered lines, a page at a time, and says how to go on.",
  effect: "read",
  timeout: 30,
  input: z.strictObject({
    path: z.string().check(z.describe("The file.")),
    offset: z.optional(z.int().check(z.gte(1))).check(z.describe("The first line, from 1.")),
    limit: z.optional(z.int().check(z.gte(1))).check(z.describe("How many lines.")),
  }),
  cli: { positionals: ["path"], examples: ["hanzo fs read README.md --limit 20"] },
  access: ({ path }) => ({ read: [path] }),
  call({ files, caller }, { path, offset = 1, limit }) {
    const bytes = files.readBytes(path);
    if (caller.output && offset === 1 && limit === undefined) {
      caller.output("stdout", bytes);
      return "";
    }
    const all = decodeDocument(bytes).split(/(?<=\n)/);
    const lines = all.slice(offset - 1, offset - 1 + (limit ?? 2000));
    const end = offset + lines.length - 1;
    const truncated = end < all.length;
    const content = lines.join("");
    const numbered = lines.map((line, index) => `${offset + index}\t${line}`).join("");
    return {
      text: caller.output ? content : numbered + (truncated ? `[More follows: use offset ${end + 1}.]` : ""),
      data: { content, start_line: offset, end_line: end, next_offset: truncated ? end + 1 : null, truncated },
    };
  },
});
