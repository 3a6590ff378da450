import type { Hash } from "node:crypto";

const CHUNK_BYTES = 1024 * 1024;
/** `node:crypto` takes as long to load as this many digests by Web Crypto, each of which goes to another thread. */
const DIGESTS_BEFORE_LOADING = 200;

let createHash: ((algorithm: string) => Hash) | undefined;
let digests = 0;
let shared: Uint8Array<ArrayBuffer> | undefined;

async function newHash(): Promise<Hash> {
  return (createHash ??= (await import("node:crypto")).createHash)("sha256");
}

/** The SHA-256 of some bytes or text, in hex. It has read the bytes when it returns. */
export function hashBytes(content: Uint8Array | string): string | Promise<string> {
  if (createHash) return createHash("sha256").update(content).digest("hex");
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content.slice();
  if (++digests > DIGESTS_BEFORE_LOADING) return newHash().then((hash) => hash.update(bytes).digest("hex"));
  return crypto.subtle.digest("SHA-256", bytes).then((digest) => new Uint8Array(digest).toHex());
}

/** The SHA-256 of a file of any size, in hex. */
export async function hashFile(path: string, signal?: AbortSignal): Promise<string> {
  using file = Deno.openSync(path);
  const start = shared ??= new Uint8Array(CHUNK_BYTES);
  let filled = 0;
  for (let count; filled < start.length && (count = file.readSync(start.subarray(filled)));) filled += count;
  if (filled < start.length) return await hashBytes(start.subarray(0, filled));
  const buffer = start.slice();
  const hash = (await newHash()).update(buffer);
  for (let count; (count = await file.read(buffer)) !== null; signal?.throwIfAborted()) {
    hash.update(buffer.subarray(0, count));
  }
  return hash.digest("hex");
}
