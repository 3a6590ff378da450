import { variable } from "./environment.ts";
import { childOf, statIfPresent } from "./paths.ts";

/** Searched after PATH, since desktop MCP clients start servers with a short one. */
const USUAL_FOLDERS = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"];

/** The full path of an executable file, given its name or a path from `cwd`. */
export function findProgram(program: string, cwd: string, path = variable("PATH") ?? ""): string | undefined {
  const candidates = program.includes("/")
    ? [program.startsWith("/") ? program : childOf(cwd, program)]
    // A relative entry would let the workspace supply any program.
    : [...path.split(":").filter((folder) => folder.startsWith("/")), ...USUAL_FOLDERS]
      .map((folder) => childOf(folder, program));
  return candidates.find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    const info = statIfPresent(path);
    return info?.isFile === true && (info.mode! & 0o111) !== 0;
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return false;
    throw error;
  }
}
