// Files that go into a page or come out of it. Both ways pass through the call's own file access.
import { extname } from "node:path";
import type { Download, Locator } from "playwright-core";
import { abortable, sleep } from "../../../core/call/sleep.ts";
import { concatBytes } from "../../../core/host/stdio.ts";
import type { ToolContext } from "../../../core/tool/context.ts";
import { ToolError } from "../../../core/tool/error.ts";
import { controlKind } from "./scripts.ts";
import type { Tab } from "./tab.ts";
import { type Patience, POLL_MS } from "./targets.ts";

export interface Saved {
  path: string;
  bytes: number;
}

export const DOWNLOADS = "downloads";
const MAX_DOWNLOAD_BYTES = 1024 ** 3;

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

/** Saves the download that a click on the element starts, or else the earliest one that is not yet saved. */
export async function saveDownload(
  context: ToolContext,
  { instance }: Tab,
  element: Locator | undefined,
  path: string | undefined,
  wait: Patience,
): Promise<Saved> {
  const first = element ? instance.downloads.length : 0;
  await element?.click({ ...wait, noWaitAfter: true });
  const entry = await appearing(() => instance.downloads.slice(first).find((it) => !it.savedAs), wait);
  if (!entry) throw new ToolError("no_download", `No download started within ${wait.timeout / 1000}s.`);
  const { download } = entry;
  const name = download.suggestedFilename();
  instance.notes.retract(`Download: ${JSON.stringify(name)}`);
  const failure = await abortable(download.failure(), wait.signal);
  if (failure) {
    instance.downloads.splice(instance.downloads.indexOf(entry), 1);
    throw new ToolError("download_failed", `The download of ${name} failed (${failure}). Nothing was saved.`);
  }
  const isFolder = path === undefined || path.endsWith("/") || context.files.stat(path)?.isDirectory;
  const saved = await save(context, isFolder ? freeName(context, path ?? DOWNLOADS, name) : path!, await bytesOf(download));
  entry.savedAs = saved.path;
  await download.delete();
  return saved;
}

export async function save({ files }: ToolContext, path: string, bytes: Uint8Array): Promise<Saved> {
  await files.write(path, bytes);
  return { path: files.display(files.resolve(path)), bytes: bytes.length };
}

export function describeSaved({ path, bytes }: Saved): string {
  return `Saved ${path} (${bytes} bytes).`;
}

/** A name that the caller did not choose stays inside the folder, and never replaces a file. */
export function freeName({ files }: ToolContext, folder: string, wanted: string): string {
  const name = wanted.replace(/[/\\\p{Cc}]/gu, "_").replace(/^\.+/, "") || "download";
  const extension = extname(name);
  for (let count = 1;; count++) {
    const path = `${folder}/${count === 1 ? name : `${name.slice(0, name.length - extension.length)}-${count}${extension}`}`;
    if (!files.stat(path)) return path;
  }
}

async function bytesOf(download: Download): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of await download.createReadStream()) {
    if ((size += chunk.length) > MAX_DOWNLOAD_BYTES) {
      throw new ToolError("file_too_large", `The download is over ${MAX_DOWNLOAD_BYTES} bytes. Fetch it with wget.`);
    }
    chunks.push(chunk);
  }
  return concatBytes(chunks);
}

async function appearing<T>(look: () => T | undefined, { timeout, signal }: Patience): Promise<T | undefined> {
  for (const end = Date.now() + timeout; !look() && Date.now() < end;) await sleep(POLL_MS, signal);
  return look();
}
