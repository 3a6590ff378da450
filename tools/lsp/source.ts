import { type Files, TextFile } from "../../core/kit/files.ts";
import { ToolError } from "../../core/kit/tool.ts";

const MAX_SOURCE_BYTES = 16 * 1024 * 1024;
/** What happens to files of a project while a server works on it. */
const UNREADABLE = ["path_not_found", "not_a_file", "binary_file", "file_too_large"];

export function readSource(files: Files, path: string): Promise<TextFile> {
  return TextFile.orRefuse(files.display(path), files.readBytes(path, MAX_SOURCE_BYTES));
}

/** `undefined` if the policy hides the file, or if it is gone or no longer text. */
export async function sourceIfReadable(files: Files, path: string): Promise<string | undefined> {
  if (!files.scope.permissions.isPathAllowed(path)) return undefined;
  try {
    return (await readSource(files, path)).text;
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    if (error instanceof ToolError && UNREADABLE.includes(error.code)) return undefined;
    throw error;
  }
}
