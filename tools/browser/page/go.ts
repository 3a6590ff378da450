import { messageOf, settlesWithin, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { parseAddress } from "../engine/addresses.ts";
import { isTimeout } from "../engine/failures.ts";
import { settled } from "./settle.ts";
import type { Tab } from "./tab.ts";

const DEFAULT_SECONDS = 30;

/** Sends a tab to an address or through its history, and waits for the page to settle. */
export async function go(context: ToolContext, tab: Tab, where: string, seconds = DEFAULT_SECONDS): Promise<void> {
  const { page } = tab;
  const options = { waitUntil: "domcontentloaded", timeout: seconds * 1000, signal: context.signal } as const;
  // Going elsewhere answers whatever the page had asked.
  await tab.answerDialog(false);
  if (tab.loading) await tab.stopLoading();
  await tab.interrupt();
  const moved = Promise.withResolvers<void>();
  const onMove = (): void => moved.resolve();
  page.once("framenavigated", onMove);
  const navigate = async (): Promise<unknown> => {
    if (where === "reload") return await page.reload(options);
    if (where === "back" || where === "forward") {
      if (!await tab.canGo(where)) throw new ToolError("no_history", `There is no page to go ${where} to.`);
      return await page[where === "back" ? "goBack" : "goForward"](options);
    }
    const url = parseAddress(where, context.scope);
    await tab.instance.admit(tab, url.href);
    return await context.network.visiting(url, () => page.goto(url.href, options));
  };
  await settled(tab, context.signal, async () => {
    try {
      await tab.untilDialog(navigate());
    } catch (error) {
      const message = messageOf(error);
      if (message.includes("Download is starting")) return;
      // Chromium now loads its error page, which would interrupt a navigation that followed at once.
      if (/net::ERR_(?!ABORTED)/.test(message)) await settlesWithin(moved.promise, options.timeout);
      // The server answered with an error and no body.
      if (message.includes("ERR_HTTP_RESPONSE_CODE_FAILURE")) {
        throw new ToolError("http_error", `The server answered HTTP ${tab.history.document?.outcome}, with no page.`);
      }
      if (!isTimeout(error)) throw error;
      await tab.stopLoading();
      throw new ToolError("timeout", `The page did not load within ${seconds}s. Pass a longer timeout.`);
    } finally {
      page.off("framenavigated", onMove);
    }
  });
}
