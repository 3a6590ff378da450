import { type Data, settlesWithin, type ToolContext, type ToolResult } from "../../../core/kit/tool.ts";
import type { Instance } from "../engine/instance.ts";
import { clip } from "../engine/notes.ts";
import { changesBetween } from "./changes.ts";
import { formatLines, type Line } from "./outline.ts";
import { pageOfLines } from "./paging.ts";
import { pdfLines } from "./pdf_document.ts";
import type { SnapshotOptions, Tab } from "./tab.ts";

export interface ReportOptions {
  /** What the call itself has to say. */
  said?: string[];
  /** Say where the focus is, if it has moved. */
  focus?: boolean;
  /** `false` leaves the page's content out. */
  content?: boolean;
  data?: object;
}

export interface Place {
  url: string;
  title: string;
  tab: number;
  /** The HTTP status that the page came with. */
  status?: number;
}

/** A reply that nobody asked a snapshot of stays small. */
const MAX_BYTES = 8000;
const TITLE_MS = 10_000;

export async function placeOf(tab: Tab): Promise<Place> {
  const { page, history: { document } } = tab;
  const url = page.url();
  const isCurrent = document?.request.url() === url.replace(/#.*/s, "") && typeof document.outcome === "number";
  // A tab that hangs must still be listed, so that it can be closed.
  const asking = tab.crashed || tab.loading ? undefined : tab.untilDialog(page.title());
  const title = asking && await settlesWithin(asking, TITLE_MS) ? await asking ?? "" : "";
  return { url, title, tab: tab.id, status: isCurrent ? document.outcome as number : undefined };
}

export function headingOf({ url, title, status = 200 }: Place): string {
  return `Page: ${JSON.stringify(clip(title, 200))} ${clip(url, 500)}${status >= 400 ? ` (HTTP ${status})` : ""}`;
}

/** The tab's outline, or the text of the PDF that it shows. */
export async function linesOf(context: ToolContext, tab: Tab, options?: SnapshotOptions): Promise<Line[]> {
  return await pdfLines(context, tab) ?? await tab.snapshot(options);
}

/** A page that is held up cannot be asked about its objects and scripts. */
export async function completeLog(context: ToolContext, tab: Tab, onlyErrors: boolean): Promise<void> {
  if (!tab.dialog && !tab.loading) await tab.untilDialog(tab.history.complete(context, onlyErrors));
}

/** The reply to an action: what happened, and how the current tab differs from what the caller last saw of it. */
export async function report(
  context: ToolContext,
  instance: Instance,
  options: ReportOptions = {},
): Promise<ToolResult<Data>> {
  const { said = [], content = true } = options;
  const tab = await instance.tab();
  const lines = content && !tab.dialog && !tab.loading
    ? await tab.untilLoading(tab.untilDialog(linesOf(context, tab)))
    : undefined;
  await completeLog(context, tab, true);
  const place = await placeOf(tab);
  const heading = headingOf(place);
  const { told } = tab;
  const notes = [...instance.notes.take(), ...tab.dialog ? [tab.describeDialog()] : []];
  const parts = [...said, ...notes];
  const isOtherText = heading !== told?.heading && lines?.every(({ ref }) => !ref);
  const changes = lines && told && !isOtherText ? changesBetween(told.lines, lines) : undefined;
  if (tab.loading) parts.push(`The tab is waiting for ${clip(tab.loading, 300)}. Use browser_wait.`);
  else if (!tab.dialog && (!changes || heading !== told?.heading)) parts.push(heading);
  let snapshot: string | undefined;
  if (lines) {
    const focused = lines.find((line) => line.focused);
    const moved = focused?.ref !== told?.lines.find((line) => line.focused)?.ref;
    const page = pageOfLines(context, changes ?? formatLines(lines), { maxBytes: MAX_BYTES, always: true });
    if (!changes) snapshot = page.text;
    parts.push(page.text);
    if (page.next) {
      const how = changes ? "changes" : `lines: offset ${page.next}`;
      parts.push(`[${page.rest} more ${how}. Use browser_snapshot, whose find picks out elements.]`);
    }
    if (changes && options.focus && focused && moved) parts.push(`Focus: ${focused.text}`);
    if (changes?.length === 0) parts.push("The snapshot has not changed.");
    tab.told = { heading, lines };
  }
  const dialog = tab.dialog && { type: tab.dialog.type(), message: tab.dialog.message() };
  return {
    text: parts.filter(Boolean).join("\n"),
    data: { ...place, ...options.data, notes, dialog, snapshot, changes },
  };
}
