// Files that go into a page or come out of it. Both ways pass through the call's own file access.
import type { Locator } from "playwright-core";
import { freeName } from "../../../core/kit/files.ts";
import { abortable, sleep, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { type Pdf, pdfIn } from "./pdf_document.ts";
import { controlKind } from "./scripts.ts";
import type { Tab } from "./tab.ts";
import { type Patience, POLL_MS } from "./targets.ts";

export interface Saved {
  path: string;
  bytes: number;
}

export const DOWNLOADS = "downloads";

/** The real paths of regular files that the policy lets this call read. */
export function readableFiles({ files }: ToolContext, paths: readonly string[]): string[] {
  return paths.map((path) => {
    files.open(path).close();
    return files.resolve(path);
  });
}

/** Fills a file input, or the chooser that the element opens, or the one that is already open. */
export async function upload(tab: Tab, element: Locator | undefined, files: string[], wait: Patience): Promise<void> {
  if (await element?.evaluate(controlKind, undefined, wait) === "file") {
    await element!.setInputFiles(files, wait);
  } else {
    if (element) tab.chooser = undefined;
    await element?.click(wait);
    const chooser = await appearing(() => tab.chooser, element ? wait : { ...wait, timeout: 0 });
    if (!chooser) throw new ToolError("not_actionable", "No file chooser opened. Name a file input, or its button.");
    await chooser.setFiles(files, wait);
  }
  tab.chooser = undefined;
  tab.instance.notes.retract("A file chooser");
}

/**
 * Saves the download that a click on the element starts, or the PDF that it opens. Without an element: the PDF that the
 * tab shows, or else the earliest download that is not yet saved.
 */
export async function saveDownload(
  context: ToolContext,
  tab: Tab,
  element: Locator | undefined,
  path: string | undefined,
  wait: Patience,
): Promise<Saved> {
  const { instance } = tab;
  const [first, known] = [element ? instance.downloads.length : 0, new Set(instance.tabs)];
  await element?.click({ ...wait, noWaitAfter: true });
  const shownPdf = (): Promise<Pdf | undefined> => {
    const shown = instance.tabs.findLast((it) => !known.has(it) && it.opener === tab) ?? tab;
    return shown.untilLoading(pdfIn(context, shown));
  };
  const entry = await appearing(
    async () => await shownPdf() ?? instance.downloads.slice(first).find((it) => !it.savedAs),
    wait,
  );
  if (!entry) throw new ToolError("no_download", `No download started within ${wait.timeout / 1000}s.`);
  if ("bytes" in entry) return await saveAs(context, path, entry.name, ReadableStream.from([entry.bytes]));
  const { download } = entry;
  const name = download.suggestedFilename();
  instance.notes.retract(`Download: ${JSON.stringify(name)}`);
  const failure = await abortable(download.failure(), wait.signal);
  if (failure) {
    instance.downloads.splice(instance.downloads.indexOf(entry), 1);
    throw new ToolError("download_failed", `The download of ${name} failed (${failure}). Nothing was saved.`);
  }
  const saved = await saveAs(context, path, name, await download.createReadStream());
  entry.savedAs = saved.path;
  await download.delete();
  return saved;
}

async function saveAs(
  { files }: ToolContext,
  path: string | undefined,
  name: string,
  content: AsyncIterable<Uint8Array>,
): Promise<Saved> {
  const isFolder = path === undefined || path.endsWith("/") || files.stat(path)?.isDirectory;
  // The page chose this name, so it stays inside the folder and replaces nothing.
  const safeName = name.replace(/[/\\\p{Cc}]/gu, "_").replace(/^\.+/, "") || "download";
  const target = isFolder ? freeName(files, `${path ?? DOWNLOADS}/${safeName}`) : path!;
  await files.writeStream(target, content, isFolder ? null : undefined);
  return { path: files.display(files.resolve(target)), bytes: files.stat(target)!.size };
}

export async function save({ files }: ToolContext, path: string, content: Uint8Array): Promise<Saved> {
  await files.change([{ kind: "write", path, content }]);
  return { path: files.display(files.resolve(path)), bytes: content.length };
}

export function describeSaved({ path, bytes }: Saved): string {
  return `Saved ${path} (${bytes} bytes).`;
}

async function appearing<T>(look: () => T | Promise<T>, { timeout, signal }: Patience): Promise<T> {
  for (const end = Date.now() + timeout;; await sleep(POLL_MS, signal)) {
    const found = await look();
    if (found || Date.now() >= end) return found;
  }
}
