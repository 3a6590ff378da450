import { ToolError } from "../core/base/error.ts";
import { ifPresent, statIfPresent } from "../core/os/paths.ts";
import { concatBytes, readChunks } from "../core/os/stdio.ts";
import { decodeDocument } from "../core/os/text.ts";
import type { CliInput } from "../core/tool/tool.ts";

const MAX_BYTES = 64 * 1024 * 1024;
const HINT_AFTER_MS = 3000;

/** What a person hands to a command. It is their argument, so no path rule applies to it. */
export const cliInput: Required<CliInput> = {
  readBytes,

  async readText(path: string, hint?: string): Promise<string> {
    return decodeDocument(await readBytes(path, hint), path === "-" ? "The input" : path);
  },

  get stdinIsTerminal(): boolean {
    return Deno.stdin.isTerminal();
  },
};

async function readBytes(path: string, hint?: string): Promise<Uint8Array> {
  using file = path === "-" ? undefined : openFile(path);
  const chunks: Uint8Array[] = [];
  let size = 0;
  const timer = hint ? setTimeout(() => size || console.error(hint), HINT_AFTER_MS) : undefined;
  try {
    for await (const chunk of readChunks(file ?? Deno.stdin)) {
      if ((size += chunk.length) > MAX_BYTES) {
        throw new ToolError("invalid_input", `${file ? path : "The input"} is over the limit of ${MAX_BYTES} bytes.`);
      }
      chunks.push(chunk);
    }
  } finally {
    if (timer) clearTimeout(timer);
  }
  return concatBytes(chunks);
}

function openFile(path: string): Deno.FsFile {
  if (statIfPresent(path)?.isDirectory) throw new ToolError("not_a_file", `${path} is a folder, not a file.`);
  const file = ifPresent(() => Deno.openSync(path));
  if (!file) throw new ToolError("path_not_found", `${path} does not exist.`);
  return file;
}
