import type { Browser, BrowserContext, Page } from "playwright-core";
import { settlesWithin, ToolError } from "../../../core/kit/tool.ts";
import { isClosed } from "./failures.ts";

const MAX_ATTEMPTS = 3;
const CLEAN_UP_MS = 5000;

/** Opens a page. Chromium may give it a spare process that has just died, so one that crashes is opened again. */
export async function newPage(browser: Browser, context: BrowserContext): Promise<Page> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const page = await openUnlessCrashed(browser, context);
    if (page) return page;
  }
  const message = `A new tab crashed as it opened, ${MAX_ATTEMPTS} times. Memory may be short. ` +
    "Close some tabs, or start afresh with browser_close.";
  throw new ToolError("browser_closed", message);
}

/** Playwright misses a crash that comes before it listens, and would wait for ever, so the browser is watched too. */
async function openUnlessCrashed(browser: Browser, context: BrowserContext): Promise<Page | undefined> {
  const devtools = await browser.newBrowserCDPSession();
  try {
    // The pages that are already open are reported before this is answered, and so are left alone.
    await devtools.send("Target.setDiscoverTargets", { discover: true, filter: [{ type: "page" }] });
    const opening = new Set<string>();
    devtools.on("Target.targetCreated", ({ targetInfo: { targetId, url, openerId } }) => {
      if (url === "about:blank" && !openerId) opening.add(targetId);
    });
    const crashedTarget = new Promise<string>((resolve) => {
      devtools.on("Target.targetCrashed", ({ targetId }) => opening.has(targetId) && resolve(targetId));
    });
    const outcome = await Promise.race([context.newPage(), crashedTarget]);
    if (typeof outcome !== "string") return outcome;
    await settlesWithin(devtools.send("Target.closeTarget", { targetId: outcome }), CLEAN_UP_MS);
  } catch (error) {
    if (!isClosed(error) || !browser.isConnected()) throw error;
  } finally {
    await settlesWithin(devtools.detach(), CLEAN_UP_MS);
  }
}
