import { ToolError } from "../../base/error.ts";
import { ifPresent, isMissing, lstatIfPresent, parentOf } from "../paths.ts";
import type { StateFolder } from "../state.ts";
import { hashBytes, hashFile } from "./hash.ts";

/** A larger file is copied by the kernel, and read again to be checked. */
const IN_MEMORY_BYTES = 512 * 1024;
const SHA_256 = /^[\da-f]{64}$/;

/** Bytes kept under their SHA-256. Nothing is flushed to disk, since all that comes out is checked against its name. */
export class ContentStore {
  /** How much this object has added. */
  addedBytes = 0;

  constructor(readonly folder: StateFolder) {}

  /** `undefined` if the store lacks it. */
  sizeOf(hash: string): number | undefined {
    return lstatIfPresent(this.#pathOf(hash))?.size;
  }

  async putBytes(bytes: Uint8Array): Promise<string> {
    const hash = await hashBytes(bytes);
    await this.#put(hash, bytes.length, (draft) => Deno.writeFileSync(draft, bytes, { mode: 0o600 }));
    return hash;
  }

  /** Throws `stale_file` if the file no longer has this hash. */
  async putFile(real: string, hash: string, size: number): Promise<void> {
    await this.#put(hash, size, async (draft) => {
      if (await copyAndHash(real, draft, size, 0o600) !== hash) {
        throw new ToolError("stale_file", `${real} changed while it was being stored.`);
      }
    });
  }

  /** Throws `damaged_state` if the bytes do not have this hash. */
  async putStream(hash: string, size: number, chunks: ReadableStream<Uint8Array>): Promise<void> {
    if (size <= IN_MEMORY_BYTES) {
      if (await this.putBytes(await new Response(chunks).bytes()) !== hash) throw damaged(hash);
      return;
    }
    await this.#put(hash, size, async (draft) => {
      await Deno.writeFile(draft, chunks, { mode: 0o600 });
      if (await hashFile(draft) !== hash) throw damaged(hash);
    });
  }

  /** Throws `damaged_state` if it is missing or has changed. */
  async read(hash: string): Promise<Uint8Array> {
    const bytes = ifPresent(() => Deno.readFileSync(this.#pathOf(hash)));
    if (bytes && await hashBytes(bytes) === hash) return bytes;
    this.remove(hash);
    throw damaged(hash);
  }

  /** The bytes as they are stored, for a reader that checks them itself. */
  stream(hash: string): ReadableStream<Uint8Array> {
    const path = this.#pathOf(hash);
    const isSmall = Deno.statSync(path).size <= IN_MEMORY_BYTES;
    return isSmall ? ReadableStream.from([Deno.readFileSync(path)]) : Deno.openSync(path).readable;
  }

  /** Makes a file, folder or link at a path that is free. A link's `hash` is its target, as in a snapshot. */
  async makeAt(path: string, { kind, mode, hash }: { kind: string; mode: number; hash: string }): Promise<void> {
    if (kind === "link") return Deno.symlinkSync(hash, path);
    if (kind === "folder") return Deno.mkdirSync(path, { mode: mode & 0o777 | 0o700 });
    const size = this.sizeOf(hash);
    if (size !== undefined && await copyAndHash(this.#pathOf(hash), path, size, mode & 0o777) === hash) return;
    this.remove(hash);
    throw damaged(hash);
  }

  remove(hash: string): void {
    ifPresent(() => Deno.removeSync(this.#pathOf(hash)));
  }

  async #put(hash: string, size: number, fill: (draft: string) => void | Promise<void>): Promise<void> {
    const path = this.#pathOf(hash);
    const draft = `${path}.${crypto.randomUUID()}.tmp`;
    if (!lstatIfPresent(parentOf(path))) Deno.mkdirSync(parentOf(path), { recursive: true, mode: 0o700 });
    try {
      await fill(draft);
      Deno.renameSync(draft, path);
      this.addedBytes += size;
    } catch (error) {
      ifPresent(() => Deno.removeSync(draft));
      throw error;
    }
  }

  #pathOf(hash: string): string {
    if (!SHA_256.test(hash)) throw new ToolError("damaged_state", "It names content by something that is no SHA-256.");
    return `${this.folder.path}/${hash.slice(0, 2)}/${hash}`;
  }
}

/** Replaces a file in one step, with no flush: for a cache, whose reader can tell a torn file. */
export function writeUnflushed(folder: StateFolder, name: string, text: string): void {
  const draft = folder.pathOf(`${name}.${crypto.randomUUID()}.tmp`);
  const write = (): void => Deno.writeTextFileSync(draft, text, { mode: 0o600 });
  try {
    try {
      write();
    } catch (error) {
      if (!isMissing(error)) throw error;
      folder.create();
      write();
    }
    Deno.renameSync(draft, folder.pathOf(name));
  } catch (error) {
    if (lstatIfPresent(draft)) Deno.removeSync(draft);
    throw error;
  }
}

async function copyAndHash(from: string, to: string, size: number, mode: number): Promise<string> {
  if (size <= IN_MEMORY_BYTES) {
    const bytes = Deno.readFileSync(from);
    Deno.writeFileSync(to, bytes, { mode });
    return await hashBytes(bytes);
  }
  await Deno.copyFile(from, to);
  Deno.chmodSync(to, 0o600);
  const hash = await hashFile(to);
  Deno.chmodSync(to, mode);
  return hash;
}

function damaged(hash: string): ToolError {
  return new ToolError("damaged_state", `The stored content ${hash.slice(0, 12)} is missing or damaged.`);
}
