import type { Frame, Locator } from "playwright-core";
import * as z from "zod";
import { messageOf, sleep, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import type { Tab } from "./tab.ts";

export interface Target {
  ref?: string;
  selector?: string;
}

/** How long to wait for an element, and what stops the waiting. */
export interface Patience {
  timeout: number;
  signal: AbortSignal;
}

export const targetFields = {
  ref: z.string().min(1).optional().describe("An element's ref from a snapshot, such as e12."),
  selector: z.string().min(1).optional()
    .describe('In place of ref, in any frame: CSS, text=Save, label=Email or role=button[name="Save"].'),
};

export const secondsSchema = z.number().gt(0).max(3600);

const REF = /^\[?(?:ref=)?(e\d+)\]?$/;
/** What Playwright says when a frame goes away or navigates under a query. */
const FRAME_GONE = /Invalid frame|detached|context was destroyed/;
export const POLL_MS = 50;

export function patienceOf({ settings, signal }: ToolContext, seconds?: number): Patience {
  return { timeout: 1000 * (seconds ?? settings.browser?.action_timeout ?? 10), signal };
}

export function nameOf({ ref, selector }: Target): string | undefined {
  return ref ?? selector;
}

export function refIn(target: Target): string | undefined {
  if (target.ref !== undefined && target.selector !== undefined) {
    throw new ToolError("invalid_input", "Give ref or selector, not both.");
  }
  return REF.exec(nameOf(target) ?? "")?.[1] ?? target.ref;
}

/** The one element that a target names. A selector is waited for, and a ref that is stale fails at once. */
export async function locate(tab: Tab, target: Target, { timeout, signal }: Patience): Promise<Locator> {
  const ref = refIn(target);
  if (ref) return await locateRef(tab, ref);
  const { selector } = target;
  if (!selector) throw new ToolError("invalid_input", "Say which element, with ref or selector.");
  for (const end = Date.now() + timeout;; await sleep(POLL_MS, signal)) {
    const found = await findOne(tab, selector);
    if (found) return found;
    if (Date.now() < end) continue;
    const message = `Nothing matches ${selector} after ${timeout / 1000}s. See the page with browser_snapshot.`;
    throw new ToolError("element_not_found", message);
  }
}

export async function locateIfNamed(tab: Tab, target: Target, patience: Patience): Promise<Locator | undefined> {
  return nameOf(target) === undefined ? undefined : await locate(tab, target, patience);
}

export function matchesIn(frame: Frame, selector: string): Locator {
  const [, engine, text] = /^(label|placeholder)=(.*)$/s.exec(selector) ?? [];
  if (!engine) return frame.locator(selector);
  const quoted = /^"(.*)"$/s.exec(text)?.[1];
  return frame[engine === "label" ? "getByLabel" : "getByPlaceholder"](quoted ?? text, { exact: quoted !== undefined });
}

/** How many elements match now. A frame that has gone holds none. */
export async function countOf(locator: Locator): Promise<number> {
  try {
    return await locator.count();
  } catch (error) {
    if (FRAME_GONE.test(messageOf(error))) return 0;
    throw error;
  }
}

/** The frames that have a document. A lazy one has none until it is scrolled to, and a query would wait for it. */
export function framesOf({ page }: Tab): Frame[] {
  return page.frames().filter((frame) => frame.url() !== "");
}

async function locateRef(tab: Tab, ref: string): Promise<Locator> {
  if (tab.isAbsent(ref)) await tab.snapshot();
  const locator = tab.byRef(ref);
  if (locator && await countOf(locator) === 1) return locator;
  const owner = tab.instance.tabs.find((other) => other !== tab && other.byRef(ref));
  const message = owner
    ? `${ref} is in tab ${owner.id}, not in the current tab. Select that tab with browser_tabs.`
    : `The ref "${ref}" is not on the page now. ` +
      `${
        tab.isAbsent(ref) ? "If a dialog or menu hides it, close that. Otherwise get" : "Get"
      } a current ref with browser_snapshot.`;
  throw new ToolError("stale_ref", message);
}

/** Of several matches, the only visible one counts. */
async function findOne(tab: Tab, selector: string): Promise<Locator | undefined> {
  const all = framesOf(tab).map((frame) => matchesIn(frame, selector));
  let total = 0;
  for (const locators of [all, all.map((it) => it.filter({ visible: true }))]) {
    const counts = await Promise.all(locators.map(countOf));
    const count = counts.reduce((sum, each) => sum + each, 0);
    if (count === 1) return locators[counts.indexOf(1)];
    if (count === 0 && total === 0) return undefined;
    total = count || total;
  }
  const message = `${selector} matches ${total} elements. Use a ref, a narrower selector, or add " >> nth=0".`;
  throw new ToolError("ambiguous_selector", message);
}
