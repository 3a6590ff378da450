import type { PathUse } from "../policy/permission_manager.ts";
import type { Scope } from "../policy/scope.ts";
import { ToolError } from "../tool/error.ts";
import { childOf, isWithin, relativeWithin, statIfPresent } from "./paths.ts";

const MAX_WHOLE_FILE_BYTES = 256 * 1024 * 1024;

/** The user's files, as far as one call may touch them. Relative paths start from the workspace. */
export class Files {
  constructor(readonly scope: Scope, readonly signal: AbortSignal) {}

  /** The real path, or an error if the policy forbids this use of it. */
  resolve(path: string, use: PathUse = "read"): string {
    this.signal.throwIfAborted();
    if (use === "write" && this.scope.settings.sandbox_policy.mode === "read-only") {
      throw new ToolError("permission_denied", `${path} cannot be written: the sandbox is read-only.`);
    }
    return this.scope.permissions.resolve(path, use);
  }

  /** How results name a real path: relative inside the workspace, and absolute elsewhere. */
  display(real: string): string {
    const { workspace } = this.scope;
    return isWithin(workspace, real) ? relativeWithin(workspace, real) : real;
  }

  stat(path: string): Deno.FileInfo | undefined {
    return statIfPresent(this.resolve(path));
  }

  /** The real path of a folder that must exist. */
  folder(path: string): string {
    const real = this.resolve(path);
    const info = statIfPresent(real);
    if (!info) throw new ToolError("path_not_found", `${path} does not exist.`);
    if (!info.isDirectory) throw new ToolError("not_a_directory", `${path} is not a folder.`);
    return real;
  }

  /** A folder's entries, without the denied ones. */
  list(path: string): Deno.DirEntry[] {
    const real = this.folder(path);
    return [...Deno.readDirSync(real)]
      .filter(({ name, isDirectory }) => !this.scope.permissions.isDenied(childOf(real, name), isDirectory));
  }

  /** Opens a regular file for reading. Anything else is refused first, since opening a FIFO would block. */
  open(path: string): Deno.FsFile {
    const real = this.resolve(path);
    const info = statIfPresent(real);
    if (!info) throw new ToolError("path_not_found", `${path} does not exist.`);
    if (!info.isFile) throw new ToolError("not_a_file", `${path} is ${kindOf(info)}, not a regular file.`);
    return Deno.openSync(real);
  }

  readBytes(path: string, maxBytes = MAX_WHOLE_FILE_BYTES): Uint8Array<ArrayBuffer> {
    using file = this.open(path);
    const { size } = file.statSync();
    if (size > maxBytes) throw new ToolError("file_too_large", `${path} has ${size} bytes. The limit is ${maxBytes}.`);
    const bytes = new Uint8Array(size);
    let filled = 0;
    for (let count; filled < size && (count = file.readSync(bytes.subarray(filled)));) filled += count;
    return bytes.subarray(0, filled);
  }
}

function kindOf(info: Deno.FileInfo): string {
  return info.isDirectory ? "a folder" : info.isFifo ? "a FIFO" : info.isSocket ? "a socket" : "a device";
}
