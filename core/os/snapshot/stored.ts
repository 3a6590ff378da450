import { newerFormat } from "../../base/error.ts";
import type { StateFolder } from "../state.ts";
import { concatBytes } from "../stdio.ts";
import type { Entry } from "./entry.ts";
import { hashBytes } from "./hash.ts";

const VERSION = 1;
const HEADER = /^hanzo snapshot (\d+) ([\da-f]{64})\n/;
const MAX_HEADER_BYTES = 100;

/** Keeps a snapshot for a later process: a line with the version and a checksum, and then JSON. */
export async function saveSnapshot(folder: StateFolder, name: string, snapshot: Entry): Promise<void> {
  const encoder = new TextEncoder();
  const body = encoder.encode(JSON.stringify(snapshot));
  const header = encoder.encode(`hanzo snapshot ${VERSION} ${await hashBytes(body)}\n`);
  // The checksum tells a torn file, which spares a rename and a flush.
  Deno.writeFileSync(folder.create().pathOf(name), concatBytes([header, body]), { mode: 0o600 });
}

/** `undefined` if there is none, or a damaged one. One of a newer version is an error. */
export async function loadSnapshot(folder: StateFolder, name: string): Promise<Entry | undefined> {
  const bytes = folder.read(name);
  const decoder = new TextDecoder();
  const header = bytes && HEADER.exec(decoder.decode(bytes.subarray(0, MAX_HEADER_BYTES)));
  if (!header) return undefined;
  if (Number(header[1]) > VERSION) throw newerFormat(folder.pathOf(name));
  const body = bytes.subarray(header[0].length);
  return await hashBytes(body) === header[2] ? JSON.parse(decoder.decode(body)) : undefined;
}
