// A result as one gzipped tar: `result.json`, and then `content/HASH` for all that it names. No name in it becomes a path.
import { createTarDecoder, createTarPacker } from "modern-tar";
import { messageOf, ToolError } from "../../../core/kit/tool.ts";
import { type LocalCache, parseResult, type Result } from "./local.ts";

const RECORD = "result.json";
const MAX_RECORD_BYTES = 64 * 1024;
const MAX_UNPACKED_BYTES = 4 * 1024 ** 3;
const MAX_MEMBERS = 500_010;
const NO_TIME = new Date(0);

export function pack(cache: LocalCache, result: Result): ReadableStream<Uint8Array> {
  const { readable, controller } = createTarPacker();
  const fill = async (): Promise<void> => {
    const record = new Blob([JSON.stringify(result)]);
    await record.stream().pipeTo(controller.add({ name: RECORD, size: record.size, mtime: NO_TIME }));
    for (const hash of await cache.contentOf(result)) {
      const size = cache.content.sizeOf(hash) ?? 0;
      await cache.content.stream(hash).pipeTo(controller.add({ name: `content/${hash}`, size, mtime: NO_TIME }));
    }
    controller.finalize();
  };
  fill().catch((error) => controller.error(error));
  return readable.pipeThrough(new CompressionStream("gzip"));
}

/** Puts the content into the local cache, each piece checked against its name. Throws `damaged_state` otherwise. */
export async function unpack(cache: LocalCache, key: string, archive: Blob, signal: AbortSignal): Promise<Result> {
  let result: Result | undefined;
  let [bytes, members] = [0, 0];
  try {
    const tar = archive.stream().pipeThrough(new DecompressionStream("gzip"));
    for await (const { header: { name, size, type }, body } of tar.pipeThrough(createTarDecoder({ strict: true }))) {
      signal.throwIfAborted();
      if ((bytes += size) > MAX_UNPACKED_BYTES || ++members > MAX_MEMBERS) throw new Error("it is too large");
      if (!result && name === RECORD && size <= MAX_RECORD_BYTES) {
        result = parseResult(await new Response(body).bytes(), key, "The remote cache's result");
      } else if (result && type === "file" && name.startsWith("content/")) {
        await cache.content.putStream(name.slice("content/".length), size, body);
      } else throw new Error(`it holds ${JSON.stringify(name.slice(0, 100))}`);
    }
    if (!result) throw new Error("it is empty");
    return result;
  } catch (error) {
    // The system's errors have a code, and are no fault of the archive.
    if (error instanceof ToolError || /^E[A-Z]+$/.test((error as { code?: string }).code ?? "")) throw error;
    throw new ToolError("damaged_state", `It is no archive of hanzo's: ${messageOf(error)}.`);
  }
}
