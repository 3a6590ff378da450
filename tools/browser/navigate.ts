import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { accessTo } from "./engine/addresses.ts";
import { withBrowser } from "./engine/session.ts";
import { go } from "./page/go.ts";
import { report } from "./page/report.ts";
import { secondsSchema } from "./page/targets.ts";

/** The `browser_navigate` tool: open a page in the browser, which starts on first use. */
export const BrowserNavigateTool = defineTool({
  name: "browser_navigate",
  description: "Open a page in the browser, which starts on first use. Returns the page's outline, with the refs " +
    "that browser_act takes, and any console errors.",
  effect: "network",
  title: "Open web page",
  keywords: "go to, visit, load, URL, website, localhost, web app, back, forward, reload, Chrome, browse to, " +
    "navigate, refresh, open a site, open a page, open a URL, open in the browser, go to a page, address, " +
    "http, https, www, com",
  timeout: 300,
  stateful: true,
  input: z.strictObject({
    url: z.string().trim().min(1).describe("A URL, localhost:3000, a file's path, or back, forward or reload."),
    snapshot: z.boolean().default(true).describe("Return the outline."),
    timeout: secondsSchema.optional().describe("Seconds to wait for the page. 30 by default."),
  }),
  cli: { positionals: ["url"], examples: ["hanzo browser navigate localhost:3000", "hanzo browser navigate back"] },
  access: ({ url }, scope) => ["back", "forward", "reload"].includes(url) ? {} : accessTo(url, scope),
  call: (context, { url, snapshot, timeout }) =>
    withBrowser(context, async (instance) => {
      await go(context, await instance.tab(), url, timeout);
      return await report(context, instance, { content: snapshot });
    }),
});
