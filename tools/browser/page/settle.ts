import { settlesWithin, sleep, ToolError } from "../../../core/kit/tool.ts";
import { quietDocument } from "./scripts.ts";
import type { Tab } from "./tab.ts";

const QUIET_MS = 100;
const RESTLESS_MS = 500;
const LIMIT_MS = 5000;
/** A page that polls is never done, so only so many requests in a chain are followed. */
const MAX_ROUNDS = 4;
const POLL_MS = 10;

/** Does something to a tab, then waits for what that set off: requests, redrawing, a new page or a new tab. */
export async function settled<T>(tab: Tab, signal: AbortSignal, action: () => Promise<T>): Promise<T> {
  const { instance, windowsAsked } = tab;
  const { traffic, tabs, downloads, notes } = instance;
  const [mark, known, downloaded] = [traffic.count, new Set(tabs), downloads.length];
  const result = await action();
  const end = Date.now() + LIMIT_MS;
  let popup: Tab | undefined;
  const awaitsPopup = (): boolean => tab.windowsAsked > windowsAsked && !popup && downloads.length === downloaded;
  const isBusy = (): boolean => {
    popup ??= tabs.findLast((it) => !known.has(it) && it.opener === tab);
    if (tab.crashed || (popup ?? tab).dialog || Date.now() >= end) return false;
    return awaitsPopup() || traffic.pendingSince(mark).length > 0;
  };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    while (isBusy()) await sleep(POLL_MS, signal);
    const before = [traffic.count, popup];
    await quiet(popup ?? tab, end);
    if (!isBusy() && traffic.count === before[0] && popup === before[1]) break;
  }
  if (tab.crashed) throw new ToolError("browser_closed", `Tab ${tab.id} crashed during the call. Open its page again.`);
  const [late] = traffic.pendingSince(mark);
  if (late && Date.now() >= end && late.url() !== tab.loading) {
    notes.add(`Still loading: ${late.method()} ${late.url()}`);
  }
  if (popup && tabs.includes(popup)) {
    await popup.ready;
    instance.current = popup;
    notes.add(`Tab ${popup.id} opened, and is now the current one.`);
  }
  return result;
}

/** Either wait may fail when the page navigates or closes under it, which also ends the need for it. */
async function quiet(tab: Tab, end: number): Promise<void> {
  const waits = [
    () => tab.page.waitForLoadState("load", { timeout: LIMIT_MS }),
    () => tab.page.evaluate(quietDocument, [QUIET_MS, RESTLESS_MS]),
  ];
  for (const wait of waits) await settlesWithin(tab.untilDialog(wait()), Math.max(0, end - Date.now()));
}
