import type { Frame, Locator } from "playwright-core";
import * as z from "zod";
import { pageAsMarkdown } from "../../core/kit/markdown.ts";
import { defineTool, type ToolContext } from "../../core/kit/tool.ts";
import { withBrowser, withPage } from "./engine/session.ts";
import { pageOfText } from "./page/paging.ts";
import { pdfIn, pdfLines, textOfPdf, VIEWER_URL } from "./page/pdf_document.ts";
import { placeOf } from "./page/report.ts";
import { isHtmlDocument, outerHtml, visibleHtml, visibleText } from "./page/scripts.ts";
import type { Tab } from "./page/tab.ts";
import { framesOf, locateIfNamed, patienceOf, targetFields } from "./page/targets.ts";

type Format = "markdown" | "text" | "html";

/** The `browser_read` tool: read the current page, or one element, as it is now rendered. */
export const BrowserReadTool = defineTool({
  name: "browser_read",
  description: "Read the current page, or one element, as it is now rendered. Returns Markdown or text of what is " +
    "visible, frames included, or the HTML, or the cookies. Long content comes a page at a time.",
  effect: "read",
  title: "Read page",
  keywords: "scrape, extract text, article, content, HTML, website, text of the page, page content, page say, " +
    "page source, markdown, rendered",
  timeout: 300,
  stateful: true,
  input: z.strictObject({
    format: z.enum(["markdown", "text", "html", "cookies"]).default("markdown").describe("What to return."),
    ...targetFields,
    offset: z.int().min(1).default(1).describe("The first character, from 1."),
  }),
  cli: { positionals: ["selector"], examples: ["hanzo browser read", "hanzo browser read main --format text"] },
  call(context, { format, offset, ...target }) {
    if (format === "cookies") {
      return withBrowser(context, async (instance) => {
        const cookies = await (await instance.tab()).profile.context.cookies();
        const lines = cookies.map(({ name, value, domain, path }) => `${name}=${value} (${domain}${path})`);
        return { text: pageOfText(context, lines.join("\n") || "No cookies.", offset).text, data: { cookies } };
      });
    }
    return withPage(context, async (tab) => {
      const element = await locateIfNamed(tab, target, patienceOf(context));
      const whole = element ? await readElement(context, element, format) : await readPage(context, tab, format);
      const { text, content, next } = pageOfText(context, whole, offset);
      return {
        text,
        data: { ...await placeOf(tab), content, next_offset: next ?? null, truncated: next !== undefined },
      };
    });
  },
});

async function readPage(context: ToolContext, tab: Tab, format: Format): Promise<string> {
  const pdf = await pdfIn(context, tab);
  if (pdf) return await textOfPdf(context, pdf);
  if (format === "html") return await tab.page.content();
  const parts: string[] = [];
  for (const frame of framesOf(tab)) {
    if (VIEWER_URL.test(frame.url()) || VIEWER_URL.test(frame.parentFrame()?.url() ?? "") || !await isShown(frame)) {
      continue;
    }
    const embedded = frame.parentFrame() && await pdfLines(context, tab, frame);
    const content = embedded?.map(({ text }) => text).join("\n") ??
      await readElement(context, frame.locator(":root"), format);
    if (content) parts.push(frame.parentFrame() ? `[Frame: ${frame.url().slice(0, 200)}]\n\n${content}` : content);
  }
  return parts.join("\n\n");
}

async function isShown(frame: Frame): Promise<boolean> {
  if (!frame.parentFrame()) return true;
  if (frame.isDetached()) return false;
  await using element = await frame.frameElement();
  return await element.isVisible();
}

async function readElement(context: ToolContext, element: Locator, format: Format): Promise<string> {
  if (format === "html") return await element.evaluate(outerHtml);
  if (format === "text" || !await element.evaluate(isHtmlDocument)) return await element.evaluate(visibleText);
  const { html, base } = await element.evaluate(visibleHtml);
  return await pageAsMarkdown(context, html, base);
}
