import type { Frame, Locator } from "playwright-core";
import * as z from "zod";
import { matchInTime } from "../../core/kit/regex.ts";
import { defineTool, sleep, ToolError } from "../../core/kit/tool.ts";
import { withBrowser } from "./engine/session.ts";
import { patternOf, patternSchema } from "./page/pattern.ts";
import { report } from "./page/report.ts";
import type { Tab } from "./page/tab.ts";
import { countOf, framesOf, matchesIn, POLL_MS, refIn, secondsSchema, targetFields } from "./page/targets.ts";

const input = z.strictObject({
  text: z.string().min(1).optional().describe("Visible text, in any case and any frame."),
  ...targetFields,
  url: patternSchema.optional().describe("Text or a /regex/ in the page's URL."),
  gone: z.boolean().optional().describe("Wait until these are no longer there."),
  seconds: z.number().gt(0).max(120).optional().describe("Just wait this long. A condition is better."),
  timeout: secondsSchema.default(30).describe("Seconds until it fails."),
}).refine(
  ({ text, ref, selector, url, seconds }) => (text ?? ref ?? selector ?? url ?? seconds) !== undefined,
  "give text, ref, selector, url or seconds",
);

type Input = z.output<typeof input>;

/** The `browser_wait` tool. */
export const BrowserWaitTool = defineTool({
  name: "browser_wait",
  description: "Wait until the page shows some text or an element, or has some URL, or no longer does. " +
    "Fails if that does not happen in time, so it also serves as an assertion. Returns what changed.",
  effect: "read",
  title: "Wait for page",
  keywords: "until, appears, disappears, loaded, visible, assert, wait for an element, wait for text, pause, " +
    "shows up, goes away",
  timeout: 300,
  stateful: true,
  input,
  cli: {
    positionals: ["text"],
    examples: ["hanzo browser wait 'Order placed'", "hanzo browser wait --selector .spinner --gone"],
  },
  call: (context, wanted) =>
    withBrowser(context, async (instance) => {
      const tab = await instance.tab();
      if (!tab.loading) await tab.untilLoading(tab.requirePage());
      await sleep(1000 * (wanted.seconds ?? 0), context.signal);
      for (const end = Date.now() + 1000 * wanted.timeout;; await sleep(POLL_MS, context.signal)) {
        const looking = tab.loading ? undefined : tab.untilLoading(tab.withoutDialog(firstUnmet(tab, wanted)));
        const unmet = await looking ?? "the page";
        if (!unmet) return await report(context, instance, { said: ["Done waiting."] });
        if (Date.now() < end) continue;
        const message = `After ${wanted.timeout}s, ${unmet} is ${wanted.gone && !tab.loading ? "still" : "not"} there.`;
        throw new ToolError("timeout", message, await report(context, instance));
      }
    }),
});

/** Names a condition that does not hold, or is empty when all do. */
async function firstUnmet(tab: Tab, { text, url, gone = false, ...target }: Input): Promise<string> {
  const isVisible = async (locators: Locator[]): Promise<boolean> =>
    (await Promise.all(locators.map((it) => countOf(it.filter({ visible: true }))))).some((count) => count > 0);
  const inAnyFrame = (find: (frame: Frame) => Locator): Promise<boolean> => isVisible(framesOf(tab).map(find));
  if (url && matchInTime("The regex", () => patternOf(url)(tab.page.url())) === gone) {
    return `${JSON.stringify(url)} in the URL`;
  }
  if (text && await inAnyFrame((frame) => frame.getByText(text)) === gone) return `the text ${JSON.stringify(text)}`;
  const ref = refIn(target);
  if (ref) {
    const element = tab.byRef(ref);
    if (!element && !gone) {
      throw new ToolError("stale_ref", `The ref "${ref}" is not on the page now. Wait for a selector.`);
    }
    return await isVisible(element ? [element] : []) === gone ? ref : "";
  }
  const { selector } = target;
  return selector && await inAnyFrame((frame) => matchesIn(frame, selector)) === gone ? selector : "";
}
