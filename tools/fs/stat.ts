import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { printable } from "./page.ts";

const MAX_HASHED_BYTES = 2 * 1024 * 1024 * 1024;

/** The `stat` tool: get a path's type, size, mode, time of change, sha256 and link target. */
export const StatTool = defineTool({
  name: "stat",
  description: "Get a path's type, size, mode, time of change, sha256 and link target.",
  effect: "read",
  title: "File details",
  keywords: "size, big, large, modified, permissions, exists, hash, checksum, metadata, symlink, when modified, " +
    "last modified, timestamp, owner, file type",
  input: z.strictObject({ path: z.string().describe("A file, link or folder.") }),
  cli: { positionals: ["path"], examples: ["hanzo fs stat README.md --json"] },
  access: ({ path }) => ({ read: [path] }),
  async call({ files }, { path }) {
    const info = files.stat(path) ?? files.statEntry(path);
    if (!info) throw files.notFound(path, files.resolve(path));
    const data = {
      path: files.display(files.resolveEntry(path)),
      type: typeOf(info),
      size: info.size,
      mode: (info.mode! & 0o7777).toString(8).padStart(4, "0"),
      modified: info.mtime?.toISOString(),
      hard_links: info.isFile ? info.nlink : undefined,
      link_target: files.statEntry(path)?.isSymlink ? files.display(files.resolve(path)) : undefined,
      sha256: info.isFile && info.size <= MAX_HASHED_BYTES ? await files.sha256(path) : undefined,
    };
    const known = Object.entries(data).filter(([, value]) => value !== undefined);
    return { text: known.map(([key, value]) => `${key}: ${printable(String(value))}`).join("\n"), data };
  },
});

function typeOf(info: Deno.FileInfo): string {
  if (info.isFile || info.isDirectory) return info.isFile ? "file" : "directory";
  return info.isSymlink ? "broken_link" : info.isFifo ? "fifo" : info.isSocket ? "socket" : "device";
}
