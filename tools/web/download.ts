import {
  fingerprint,
  isUnwritable,
  readChunks,
  type StateFolder,
  warnOfUnwritable,
  writeAll,
} from "../../core/kit/system.ts";
import { type ToolContext, ToolError, withRetries } from "../../core/kit/tool.ts";
import { bodyOf, bodyWithin, type HttpReply, type HttpRequest, send } from "./request.ts";

export interface Saved {
  path: string;
  url: string;
  bytes: number;
  sha256?: string | null;
}

const FORMAT_VERSION = 1;
const KEEP_PARTIAL_MS = 7 * 24 * 3600 * 1000;
const PROGRESS_MS = 200;
export const MAX_FILE_BYTES = 100e9;
/** The bytes on the wire are then the file's own, which is what a range counts. */
export const UNCOMPRESSED = { "accept-encoding": "identity" };

/** Collects the file in hanzo's own folder, so that a broken download resumes and never looks like a whole one. */
export async function download(
  context: ToolContext,
  request: HttpRequest,
  path: string,
  replace: boolean,
): Promise<Saved> {
  const folder = context.state.folder("downloads").orSpare();
  if (!folder) return await downloadAtOnce(context, request, path, replace);
  removeStale(folder);
  const name = fingerprint(`${request.url}\n${context.files.resolve(path, "write")}`);
  using partial = folder.open(name, { read: true, write: true, create: true });
  if (!partial.tryLockSync(true)) throw new ToolError("busy", `Another wget is already saving ${path}.`);
  const when = (error: unknown) => error instanceof ToolError && error.code === "network_error";
  const tidy = () => [`${name}.json`, name].forEach((file) => folder.discard(file));
  try {
    const options = { delay: 0.5, signal: context.signal, when };
    await withRetries(() => fetchRest(context, request, partial, folder, name), options);
  } catch (error) {
    if (!isUnwritable(error)) throw error;
    partial.truncateSync(0);
    tidy();
    warnOfUnwritable(folder, error, "This download starts again, and cannot be resumed.");
    return await downloadAtOnce(context, request, path, replace);
  }
  partial.seekSync(0, Deno.SeekMode.Start);
  const saved = await save(context, request.url, path, readChunks(partial), replace);
  tidy();
  return saved;
}

/** For when hanzo's own folder has no room. The file still appears whole or not at all. */
async function downloadAtOnce(
  context: ToolContext,
  request: HttpRequest,
  path: string,
  replace: boolean,
): Promise<Saved> {
  const reply = await send(context.network, { ...request, headers: { ...request.headers, ...UNCOMPRESSED } });
  if (!reply.response.ok || reply.response.status === 206) await refuseStatus(reply);
  return await save(context, request.url, path, bodyWithin(MAX_FILE_BYTES, reply, context.signal), replace);
}

export async function save(
  { files }: ToolContext,
  url: string,
  path: string,
  bytes: AsyncIterable<Uint8Array>,
  replace: boolean,
): Promise<Saved> {
  const [file] = (await files.writeStream(path, bytes, replace ? undefined : null)).files;
  return { path: file.path, url: url.replace(/\/\/[^/]*@/, "//"), bytes: file.bytes_written ?? 0, sha256: file.sha256 };
}

export async function refuseStatus({ response, url }: HttpReply): Promise<never> {
  await response.body?.cancel();
  throw new ToolError("http_error", `${url.origin}${url.pathname} answered ${response.status} ${response.statusText}.`);
}

async function fetchRest(
  context: ToolContext,
  request: HttpRequest,
  partial: Deno.FsFile,
  folder: StateFolder,
  name: string,
): Promise<void> {
  const validator = folder.readCache<{ validator?: string }>(`${name}.json`, FORMAT_VERSION, { validator: "string" })
    ?.validator;
  // Without a validator, nothing would show that the two halves are of the same file.
  const have = validator ? partial.statSync().size : 0;
  const range: Record<string, string> = have ? { range: `bytes=${have}-`, "if-range": validator! } : {};
  const reply = await send(context.network, { ...request, headers: { ...request.headers, ...UNCOMPRESSED, ...range } });
  const { status, headers } = reply.response;
  const rest = /^bytes (\d+)-\d+\/(\d+)$/.exec(headers.get("content-range") ?? "");
  const resumed = status === 206 && Number(rest?.[1]) === have && validatorOf(headers, validator) === validator;
  if (have && !resumed && (status === 206 || status === 416)) {
    await reply.response.body?.cancel();
    partial.truncateSync(0);
    return await fetchRest(context, request, partial, folder, name);
  }
  if (!resumed && (!reply.response.ok || status === 206)) await refuseStatus(reply);

  let size = resumed ? have : 0;
  partial.truncateSync(size);
  partial.seekSync(size, Deno.SeekMode.Start);
  if (!resumed) folder.writeRecord(`${name}.json`, FORMAT_VERSION, { validator: validatorOf(headers) });
  const total = Number(resumed ? rest![2] : headers.get("content-length")) || undefined;
  let reportedAt = 0;
  for await (const chunk of bodyOf(reply, context.signal)) {
    writeAll(partial, chunk);
    if ((size += chunk.length) > MAX_FILE_BYTES) {
      partial.truncateSync(0);
      throw new ToolError("file_too_large", `The download is over the limit of ${MAX_FILE_BYTES / 1e9} GB.`);
    }
    if (Date.now() - reportedAt < PROGRESS_MS) continue;
    reportedAt = Date.now();
    context.progress(size, total, `${(size / 1e6).toFixed(1)} MB`);
  }
  if (total && size < total) throw new ToolError("network_error", `${reply.url.host} sent ${size} of ${total} bytes.`);
}

function validatorOf(headers: Headers, otherwise?: string): string | undefined {
  const tag = headers.get("etag");
  return (tag && !tag.startsWith("W/") ? tag : headers.get("last-modified")) ?? otherwise;
}

function removeStale(folder: StateFolder): void {
  for (const name of folder.list()) {
    if (Date.now() - (folder.stat(name)?.mtime?.getTime() ?? Infinity) > KEEP_PARTIAL_MS) folder.discard(name);
  }
}
