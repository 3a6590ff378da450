// Real paths as the kernel sees them. `node:path` resolves `..` by text, and costs over half of a start-up.
import { ToolError } from "../base/error.ts";
import { variable } from "./environment.ts";

const MAX_LINKS = 40;
const MAX_PATH_LENGTH = 4096;

export function isMissing(error: unknown): boolean {
  return error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory;
}

/** The result of the look-up, or `undefined` if the path does not exist. */
export function ifPresent<T>(lookUp: () => T): T | undefined {
  try {
    return lookUp();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Calls look for files that are usually absent, and a stack trace costs more than the look-up. */
function askDisk<T>(ask: (path: string) => T, path: string): T | undefined {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return ifPresent(() => ask(path));
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function statIfPresent(path: string): Deno.FileInfo | undefined {
  return askDisk(Deno.statSync, path);
}

/** Text that changes when the file does. */
export function stampOf(info: Deno.FileInfo | undefined): string {
  return `${info?.ino} ${info?.size} ${info?.mtime?.getTime()}`;
}

export function lstatIfPresent(path: string): Deno.FileInfo | undefined {
  return askDisk(Deno.lstatSync, path);
}

/** Follows every link, dangling ones too. The part that does not exist yet is kept as written. */
export function realPath(path: string, base: string): string {
  const absolute = absolutePath(path, base);
  // Deno folds `..` by text before it asks the kernel, so such a path is walked here.
  const whole = absolute.includes("..") ? undefined : askDisk(Deno.realPathSync, absolute);
  return whole ?? walk(absolute);
}

/** The real path of the entry itself: like `realPath`, but a final link is not followed. */
export function realEntryPath(path: string, base: string): string {
  const absolute = absolutePath(path, base).replace(/(?<=[^/])\/+$/, "");
  const name = nameOf(absolute);
  return ["", ".", ".."].includes(name) ? realPath(absolute, base) : childOf(realPath(parentOf(absolute), base), name);
}

/** The real path of every link that is followed to reach a path. */
export function linksOnTheWay(path: string, base: string): string[] {
  const links: string[] = [];
  walk(absolutePath(path, base), links);
  return links;
}

export function isWithin(root: string, path: string): boolean {
  return (root === "/" || path.length === root.length || path[root.length] === "/") && path.startsWith(root);
}

/** A path inside the root, as seen from the root. */
export function relativeWithin(root: string, path: string): string {
  return path === root ? "." : path.slice(root === "/" ? 1 : root.length + 1);
}

export function parentOf(absolute: string): string {
  return absolute.slice(0, absolute.lastIndexOf("/")) || "/";
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function childOf(folder: string, name: string): string {
  return folder === "/" ? `/${name}` : `${folder}/${name}`;
}

/** The path as written, from the root. */
export function absolutePath(path: string, base: string): string {
  if (path.trim() === "") {
    throw new ToolError("invalid_path", 'The path is blank. Put "./" before a name that is only spaces.');
  }
  if (path.includes("\0") || path.length > MAX_PATH_LENGTH) {
    throw new ToolError("invalid_path", `A path may have at most ${MAX_PATH_LENGTH} characters, none of them NUL.`);
  }
  const home = path === "~" || path.startsWith("~/") ? variable("HOME") : undefined;
  if (home) return home + path.slice(1);
  return path.startsWith("/") ? path : childOf(base, path);
}

function walk(absolute: string, links: string[] = []): string {
  const pending = absolute.split("/").reverse();
  let real = "/";
  while (pending.length) {
    const name = pending.pop()!;
    if (name === "" || name === ".") continue;
    const next = name === ".." ? parentOf(real) : childOf(real, name);
    if (!lstatIfPresent(next)?.isSymlink) {
      real = next;
      continue;
    }
    if (links.push(next) > MAX_LINKS) throw new ToolError("invalid_path", `${absolute} leads through a loop of links.`);
    const target = Deno.readLinkSync(next);
    if (target.startsWith("/")) real = "/";
    pending.push(...target.split("/").reverse());
  }
  return real;
}

/** The real path of the folder to work in, which must exist. */
export function resolveWorkspace(given?: string): string {
  const workspace = realPath(given ?? ".", Deno.cwd());
  if (statIfPresent(workspace)?.isDirectory) return workspace;
  throw new ToolError("invalid_config", `The workspace ${given} is not a folder. Pass an existing one.`);
}

/** A folder's size grows with its entries, and at this one reading them takes about a twentieth of a second. */
const LARGE_FOLDER_BYTES = 1_000_000;

export function isLargeFolder(path: string): boolean {
  return Deno.statSync(path).size > LARGE_FOLDER_BYTES;
}

/** A folder's entries. Those of a large one are read in another thread, which takes longer. */
export async function readFolder(path: string): Promise<Deno.DirEntry[]> {
  return isLargeFolder(path) ? await Array.fromAsync(Deno.readDir(path)) : [...Deno.readDirSync(path)];
}
