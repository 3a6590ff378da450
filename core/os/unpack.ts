// Assets lie compressed in the executable, and each is unpacked when it is first used.
import { ToolError } from "../base/error.ts";
import { lstatIfPresent, parentOf } from "./paths.ts";

/** One asset as the build stored it: a gzip stream of its files, one after another. */
export interface StoredAsset {
  /** A name that changes with its content. */
  part: string;
  /** Each file's path, which starts with the asset's name, and its size. */
  files: [path: string, size: number][];
}

/** Every unpacked file has this time of change, so a file with another has been written to since. */
export const UNPACKED_TIME = new Date("2001-01-01T00:00:00Z");
export const HEADER_BYTES = 8192;
/** Starts the header's line that lists each asset as `PART:OFFSET:LENGTH`. */
export const ASSET_TABLE = "#assets ";

export function isIntact(path: string, size?: number): boolean {
  const info = lstatIfPresent(path);
  if (!info?.isFile || Number(info.mtime) !== Number(UNPACKED_TIME)) return false;
  return size === undefined ? info.size > 0 : info.size === size;
}

export function isUnpacked({ files }: StoredAsset, folder: string): boolean {
  return files.every(([path, size]) => isIntact(`${folder}/${path}`, size));
}

/** Each file appears by one rename, so racing processes and a repair never show a part of one. */
export function writeUnpacked({ files }: StoredAsset, bytes: Uint8Array, folder: string): void {
  let offset = 0;
  for (const [name, size] of files) {
    const path = `${folder}/${name}`;
    const draft = `${path}.${crypto.randomUUID()}`;
    Deno.mkdirSync(parentOf(path), { recursive: true, mode: 0o700 });
    try {
      Deno.writeFileSync(draft, bytes.subarray(offset, offset += size), { mode: 0o700 });
      Deno.utimeSync(draft, UNPACKED_TIME, UNPACKED_TIME);
      Deno.renameSync(draft, path);
    } finally {
      if (lstatIfPresent(draft)) Deno.removeSync(draft);
    }
  }
}

/** An asset's compressed bytes. The table is read each time, since the file may have been written over by a new build. */
export function readPacked(executable: Deno.FsFile | undefined, { part, files }: StoredAsset): Uint8Array {
  const lines = executable ? new TextDecoder().decode(readRange(executable, 0, HEADER_BYTES)).split("\n") : [];
  const entry = lines.find((line) => line.startsWith(ASSET_TABLE))?.split(" ").find((it) => it.startsWith(`${part}:`));
  if (executable && entry) return readRange(executable, ...entry.split(":").slice(1).map(Number) as [number, number]);
  const cause = `hanzo's executable was moved or replaced after it started, so ${files[0][0]} cannot be unpacked.`;
  throw new ToolError("unavailable", `${cause} Start hanzo again.`);
}

function readRange(file: Deno.FsFile, offset: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  file.seekSync(offset, Deno.SeekMode.Start);
  let filled = 0;
  for (let count; filled < length && (count = file.readSync(bytes.subarray(filled)));) filled += count;
  return bytes.subarray(0, filled);
}
