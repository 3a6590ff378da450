import * as z from "zod";
import { freeName } from "../../core/kit/files.ts";
import { defineTool } from "../../core/kit/tool.ts";
import { withPage } from "./engine/session.ts";
import { describeSaved, save } from "./page/transfers.ts";

const DEFAULT_NAME = "page.pdf";

/** The `browser_pdf` tool: print the current page to a PDF file. */
export const BrowserPdfTool = defineTool({
  name: "browser_pdf",
  description: "Print the current page to a PDF file. Returns the file's path and size.",
  effect: "write",
  title: "Print page",
  keywords: "save as PDF, export, website",
  timeout: 300,
  stateful: true,
  input: z.strictObject({
    path: z.string().optional().describe(`Where to save it. ${DEFAULT_NAME} by default.`),
    paper: z.enum(["letter", "legal", "tabloid", "a3", "a4", "a5"]).optional()
      .describe("By default, what the page's CSS asks for, or else letter."),
    landscape: z.boolean().optional().describe("Turn the paper on its side."),
    pages: z.string().regex(/^[\d, -]+$/).optional().describe("Such as 1-3,5."),
    background: z.boolean().default(true).describe("Print background colours and images."),
  }),
  cli: { positionals: ["path"], examples: ["hanzo browser pdf invoice.pdf --paper a4"] },
  access: ({ path = DEFAULT_NAME }) => ({ write: [path] }),
  call: (context, { path, paper, landscape, pages, background }) =>
    withPage(context, async ({ page }) => {
      const options = { format: paper, preferCSSPageSize: !paper, landscape, pageRanges: pages };
      const bytes = await page.pdf({ ...options, printBackground: background });
      const saved = await save(context, path ?? freeName(context.files, DEFAULT_NAME), bytes);
      return { text: describeSaved(saved), data: saved };
    }),
});
