import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { accessTo } from "./engine/addresses.ts";
import { DEFAULT_PROFILE, type Instance } from "./engine/instance.ts";
import { withBrowser } from "./engine/session.ts";
import { go } from "./page/go.ts";
import { headingOf, placeOf, report } from "./page/report.ts";
import type { Tab } from "./page/tab.ts";

/** The `browser_tabs` tool: list, open, select or close tabs. */
export const BrowserTabsTool = defineTool({
  name: "browser_tabs",
  description: "List, open, select or close tabs. The other browser tools act on the current one. " +
    "Returns the list, or the page of the tab that is now current.",
  effect: "network",
  title: "Browser tabs",
  keywords: "switch, new tab, popup, window, tab, open tabs, close a tab",
  timeout: 300,
  stateful: true,
  input: z.strictObject({
    action: z.enum(["list", "new", "select", "close"]).default("list").describe("What to do."),
    tab: z.int().min(1).optional().describe("select, close: the tab's number. The current one by default."),
    url: z.string().min(1).optional().describe("new: the page to open."),
    profile: z.string().min(1).max(64).optional()
      .describe("new: a name. Only tabs of one profile share cookies, so two users can be logged in at once."),
  }).refine(({ action, url, profile }) => action === "new" || !(url ?? profile), "url and profile go with new"),
  cli: {
    positionals: ["action", "tab"],
    prepare: ({ tab, ...input }) => ({
      ...input,
      ...tab !== undefined && { [input.action === "new" ? "url" : "tab"]: tab },
    }),
    examples: [
      "hanzo browser tabs",
      "hanzo browser tabs new localhost:3000 --profile admin",
      "hanzo browser tabs select 1",
    ],
  },
  access: ({ url }, scope) => accessTo(url, scope),
  call: (context, { action, tab: id, url, profile }) =>
    withBrowser(context, async (instance) => {
      await instance.profile(DEFAULT_PROFILE);
      if (action === "new") {
        const tab = await instance.open(profile ?? instance.current?.profile.name ?? DEFAULT_PROFILE);
        if (url) await go(context, tab, url);
        return await report(context, instance, { said: [`Tab ${tab.id} opened.`] });
      }
      if (action === "select") {
        const tab = instance.current = tabOf(instance, id);
        await tab.page.bringToFront();
        tab.told = undefined;
        return await report(context, instance);
      }
      if (action === "close") await tabOf(instance, id).page.close();
      instance.notes.retract("Tab ");
      const tabs = await Promise.all(
        instance.tabs.map(async (it) => ({
          ...await placeOf(it),
          profile: it.profile.name,
          current: it === instance.current,
        })),
      );
      const lines = tabs.map((it) =>
        `${it.current ? "*" : " "} ${it.tab} ${headingOf(it).replace("Page: ", "")}` +
        (it.profile === DEFAULT_PROFILE ? "" : ` (profile ${it.profile})`)
      );
      return { text: lines.join("\n") || "No tab is open.", data: { tabs } };
    }),
});

function tabOf({ tabs, current }: Instance, id?: number): Tab {
  const tab = id === undefined ? current : tabs.find((it) => it.id === id);
  if (tab) return tab;
  const open = tabs.map((it) => it.id).join(", ");
  throw new ToolError(
    "tab_not_found",
    open ? `There is no tab ${id ?? "selected"}. Open: ${open}.` : "No tab is open.",
  );
}
