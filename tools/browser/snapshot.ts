import * as z from "zod";
import { matchInTime } from "../../core/kit/regex.ts";
import { defineTool } from "../../core/kit/tool.ts";
import { withBrowser } from "./engine/session.ts";
import { formatLines, type Line } from "./page/outline.ts";
import { pageOfLines, pagingFields, withContinuation } from "./page/paging.ts";
import { patternOf, patternSchema } from "./page/pattern.ts";
import { completeLog, headingOf, linesOf, placeOf } from "./page/report.ts";
import { locateIfNamed, patienceOf, targetFields } from "./page/targets.ts";

/** How many lines from inside a match are shown with it. */
const LINES_WITHIN = 8;

/** The `browser_snapshot` tool: outline the current page, frames included, to find an element to act on. */
export const BrowserSnapshotTool = defineTool({
  name: "browser_snapshot",
  description: "Outline the current page, frames included, to find an element to act on. " +
    "Returns each element's role, name, state and ref. On a large page use find, or scope it with ref or selector.",
  effect: "read",
  title: "Outline page",
  keywords: "elements, buttons, links, inputs, accessibility tree, DOM, what is on the page, find an element, " +
    "find a link, find a button, page structure, selector, clickable",
  timeout: 300,
  stateful: true,
  input: z.strictObject({
    find: patternSchema.optional().describe("Only lines with this text or /regex/, and those around and within them."),
    ...targetFields,
    depth: z.int().min(1).optional().describe("How many levels to show."),
    boxes: z.boolean().optional().describe("Add each element's x, y, width and height."),
    full: z.boolean().optional().describe("Also list wrappers, table cells, long texts and every option."),
    ...pagingFields,
  }),
  cli: { positionals: ["selector"], examples: ["hanzo browser snapshot", "hanzo browser snapshot --find checkout"] },
  call: (context, { find, depth = Infinity, boxes, full, offset, limit, ...target }) =>
    withBrowser(context, async (instance) => {
      const tab = await instance.tab();
      await tab.requireAnswer();
      const within = await tab.withoutDialog(locateIfNamed(tab, target, patienceOf(context)));
      const all = await tab.withoutDialog(linesOf(context, tab, { within, boxes, full, uncut: find !== undefined }));
      await completeLog(context, tab, true);
      const place = await placeOf(tab);
      const heading = headingOf(place);
      if (!within && !boxes && !full && !find) tab.told = { heading, lines: all };
      const lines = (find ? matchInTime("The regex", () => around(all, patternOf(find))) : all).filter((line) =>
        line.depth < depth
      );
      const page = pageOfLines(context, formatLines(lines), { offset, limit });
      const body = withContinuation(page) || (find ? `No line matches ${find}.` : "It shows nothing.");
      return {
        text: [...instance.notes.take(), heading, body].join("\n"),
        data: { ...place, snapshot: page.text, next_offset: page.next ?? null, truncated: page.rest > 0 },
      };
    }),
});

/** The matching lines, each under those that enclose it and above the first few that it encloses. */
function around(lines: readonly Line[], matches: (text: string) => boolean): Line[] {
  const kept = new Set<Line>();
  const enclosing: Line[] = [];
  lines.forEach((line, index) => {
    enclosing.splice(line.depth, Infinity, line);
    if (!matches(line.text)) return;
    for (const outer of enclosing) kept.add(outer);
    for (const inner of lines.slice(index + 1, index + 1 + LINES_WITHIN)) {
      if (inner.depth <= line.depth) break;
      kept.add(inner);
    }
  });
  return lines.filter((line) => kept.has(line));
}
