// zod/mini, because the full zod would take half of this command's start-up allowance.
import * as z from "zod/mini";
import { defineTool, runToEnd, type ToolContext, type ToolReturn } from "../../core/kit/tool.ts";

const COPY_BYTES = 256 * 1024;

const input = z.strictObject({
  path: z.string().register(z.globalRegistry, { description: "The file." }),
  offset: z.optional(z.int()).register(z.globalRegistry, {
    description: "The first line, from 1. -50 gives the last 50.",
  }),
  limit: z.optional(z.int().check(z.gte(1))).register(z.globalRegistry, { description: "How many lines." }),
  column: z.optional(z.int().check(z.gte(1))).register(z.globalRegistry, {
    description: "Where to go on in a long line.",
  }),
  encoding: z.optional(z.string()).register(z.globalRegistry, {
    description: "Such as shift_jis, if detection is wrong.",
  }),
  pages: z.optional(z.string()).register(z.globalRegistry, { description: "Of a PDF, such as 2-5." }),
  sheet: z.optional(z.string()).register(z.globalRegistry, { description: "Of an XLSX." }),
});

export type ReadInput = z.output<typeof input>;

/** Kept, since even a cached `import()` costs as much as reading a small file. */
let pages: Promise<typeof import("./read_page.ts")> | undefined;

/** The `read` tool: read a text file of any size or encoding, an image, PDF, DOCX or XLSX. */
export const ReadTool = defineTool({
  name: "read",
  description:
    "Read a text file of any size or encoding, an image, PDF, DOCX or XLSX. Returns a page of up to 2000 lines, each after " +
    "its number and a tab, then the file's sha256 and how to go on.",
  effect: "read",
  title: "Read file",
  keywords: "view, show, cat, head, tail, open a file, contents, lines, log, image, picture, document, Word, " +
    "Excel, spreadsheet, print a file, first lines, last lines, CSV, PDF, text of a file, look at a file",
  timeout: 30,
  input,
  cli: {
    positionals: ["path"],
    flags: { number: { type: "boolean", description: "Number the lines." } },
    aliases: { n: "number" },
    examples: [
      "hanzo fs read README.md",
      "hanzo fs read build.log --offset -50 -n",
      "hanzo fs read spec.pdf --pages 2-5",
    ],
  },
  access: ({ path }) => ({ read: [path] }),
  call: read,
});

/** It returns no promise for a plain copy, which then needs no timer and no signal handler. */
function read(context: ToolContext, input: ReadInput): ToolReturn | Promise<ToolReturn> {
  const { output, flags } = context.caller;
  const { path, ...selection } = input;
  if (!output || flags?.number || Object.keys(selection).length > 0) {
    return (pages ??= import("./read_page.ts")).then(({ readPage }) => readPage(context, input));
  }
  return runToEnd(copy(context, path));
}

function* copy(context: ToolContext, path: string): Generator<Promise<unknown>, string> {
  using file = context.files.open(path);
  const info = file.statSync();
  const settling = context.files.settle(info);
  if (settling) {
    yield settling;
    return yield* copy(context, path);
  }
  const buffer = new Uint8Array(Math.min(COPY_BYTES, info.size + 4096));
  // Stopping at the size that it had keeps `hanzo fs read f >> f` from filling the disk.
  for (let count, left = info.size || Infinity; left > 0 && (count = file.readSync(buffer)); left -= count) {
    context.caller.output!("stdout", buffer.slice(0, Math.min(count, left)));
    context.signal.throwIfAborted();
    const behind = context.drain();
    if (behind) yield behind;
  }
  return "";
}
