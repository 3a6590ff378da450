// A frame that shows a PDF holds only Chromium's viewer, so the file is fetched again, from the cache if it is there.
import { fileURLToPath } from "node:url";
import type { Frame } from "playwright-core";
import { documentKind, documentText, MAX_DOCUMENT_BYTES, readDocument } from "../../../core/kit/documents.ts";
import { concatBytes } from "../../../core/kit/system.ts";
import { counted, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { clip } from "../engine/notes.ts";
import type { Line } from "./outline.ts";
import { loadResource, tooLarge } from "./resources.ts";
import type { Dom } from "./scripts.ts";
import type { Tab } from "./tab.ts";

export interface Pdf {
  bytes: Uint8Array;
  /** What the server, or else the address, calls it. */
  name: string;
  text?: string;
}

/** The parts of the browser's own viewer. */
export const VIEWER_URL = /^(chrome-extension:\/\/mhjfbmdgcfjbbpaeojofohoefgiehjai|chrome:\/\/resources)\//;
const PIECE_BYTES = 2 * 1024 * 1024;

/** By frame, with the time at which its document began. */
const fetched = new WeakMap<Frame, Pdf & { since: number }>();

/** The PDF that a frame shows, if it shows one. */
export async function pdfIn(
  { files }: ToolContext,
  tab: Tab,
  frame: Frame = tab.page.mainFrame(),
): Promise<Pdf | undefined> {
  // A frame that is on its way elsewhere shows nothing.
  const since = await frame.evaluate(pdfSince).catch(() => undefined);
  if (since === undefined) return undefined;
  if (fetched.get(frame)?.since === since) return fetched.get(frame);
  const url = frame.url().replace(/#.*/s, "");
  const request = tab.history.exchanges.entries.map((it) => it.request)
    .findLast((it) => it.isNavigationRequest() && it.url() === url && it.frame() === frame);
  if (request && request.method() !== "GET") {
    const message =
      `The PDF came in answer to a ${request.method()}, which reading it would repeat. Take a screenshot, or send the request with curl.`;
    throw new ToolError("unsupported", message);
  }
  const bytes = url.startsWith("file:")
    ? files.readBytes(fileURLToPath(url), MAX_DOCUMENT_BYTES)
    : await bytesOf(frame, url);
  if (documentKind(bytes, ".pdf") !== "pdf") {
    throw new ToolError("binary_file", `${clip(url, 300)} does not give a PDF when it is fetched again.`);
  }
  const name = nameOf(url, (await request?.response())?.headers()["content-disposition"]);
  return fetched.set(frame, { bytes, name, since }).get(frame);
}

export async function textOfPdf(context: ToolContext, pdf: Pdf): Promise<string> {
  if (pdf.text !== undefined) return pdf.text;
  const document = await readDocument(context, pdf.bytes, { name: pdf.name });
  const facts = [`A PDF of ${counted(document.total, "page")}`, ...document.notes];
  return pdf.text = `[${facts.join(". ")}.]\n${documentText(document).trimEnd()}`;
}

/** In place of an outline: the PDF's text, or why there is none. `undefined` if the tab shows no PDF. */
export async function pdfLines(context: ToolContext, tab: Tab, frame?: Frame): Promise<Line[] | undefined> {
  let text: string | undefined;
  try {
    const pdf = await pdfIn(context, tab, frame);
    text = pdf && await textOfPdf(context, pdf);
  } catch (error) {
    if (!(error instanceof ToolError) || context.signal.aborted) throw error;
    text = `[A PDF whose text cannot be read. ${error.message}]`;
  }
  return text?.split("\n").map((line) => ({ depth: 0, text: line }));
}

/** The page's own request has the mocks and headers that were configured, but a content policy may forbid it. */
async function bytesOf(frame: Frame, url: string): Promise<Uint8Array> {
  await using blob = await frame.evaluateHandle(fetchAgain, url);
  const size = await blob.evaluate((it: Dom) => it?.size as number | undefined);
  if (size === undefined) {
    const session = await frame.page().context().newCDPSession(frame.page());
    return await loadResource(session, url, MAX_DOCUMENT_BYTES).catch((error) => {
      throw error instanceof ToolError
        ? error
        : new ToolError("network_error", `${clip(url, 300)} cannot be fetched again.`, { cause: error });
    }).finally(() => session.detach());
  }
  if (size > MAX_DOCUMENT_BYTES) throw tooLarge("The PDF", MAX_DOCUMENT_BYTES);
  const pieces: Uint8Array[] = [];
  for (let start = 0; start < size; start += PIECE_BYTES) {
    pieces.push(Uint8Array.fromBase64(await blob.evaluate(base64Of, [start, start + PIECE_BYTES])));
  }
  return concatBytes(pieces);
}

function nameOf(url: string, disposition = ""): string {
  const given = /filename\*=UTF-8''([^;]+)/i.exec(disposition)?.[1] ?? /filename="?([^";]+)/i.exec(disposition)?.[1];
  let name = given ?? (/^(data|blob):/.test(url) ? "" : new URL(url).pathname.split("/").at(-1)!);
  try {
    name = decodeURIComponent(name);
  } catch {
    // A stray % stays as it is.
  }
  return (name || "document").replace(/(\.pdf)?$/i, (ending) => ending || ".pdf");
}

// The rest runs inside the page.

function pdfSince(): number | undefined {
  return (globalThis as Dom).document.contentType === "application/pdf" ? performance.timeOrigin : undefined;
}

function fetchAgain(url: string): Promise<Blob | null> {
  return (globalThis as Dom).fetch(url, { cache: "force-cache" }).then((it: Response) => it.ok ? it.blob() : null)
    .catch(() => null);
}

function base64Of(blob: Dom, [start, end]: number[]): Promise<string> {
  const reader = new (globalThis as Dom).FileReader();
  reader.readAsDataURL(blob.slice(start, end));
  return new Promise((resolve) => reader.onloadend = () => resolve(reader.result.split(",")[1]));
}
