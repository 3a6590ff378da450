// A repository's `info/exclude`, which keeps placeholders and hidden files out of `git status`.
import { Buffer } from "node:buffer";
import { lstatIfPresent, parentOf, realPath, relativeWithin } from "../os/paths.ts";
import { fingerprint, isUnwritable, StateFolder, withFileLock } from "../os/state.ts";
import { writeAll } from "../os/stdio.ts";
import type { Scope } from "../policy/scope.ts";
import type { Repository } from "./git_files.ts";

const MAX_EXCLUDE_BYTES = 65_536;

export function excludePath({ folder }: Repository): string {
  return `${folder}/info/exclude`;
}

/** Lines that match exactly these paths of the work tree. */
export function excludeLines(root: string, paths: readonly string[]): string {
  return paths.map((path) => relativeWithin(root, path)).filter((path) => !path.includes("\n"))
    .map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`).join("");
}

export function excludeText(repository: Repository): string | undefined {
  try {
    using file = openPlain(excludePath(repository), { read: true });
    return file && contentOf(file).toString();
  } catch (error) {
    // git goes on without it too.
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}

/**
 * Makes these the paths that the real file lists for this workspace, and says whether it could.
 * With none, the file has its old bytes again. It changes in place, since running commands have a mount on it.
 */
export function setExcluded({ home, workspace }: Scope, repository: Repository, paths: readonly string[]): boolean {
  const path = excludePath(repository);
  const id = fingerprint(workspace);
  const [first, last] = [`\n# Placeholders of hanzo's guard, while its commands run (${id})\n`, `# End (${id})\n`];
  const block = Buffer.from(paths.length ? first + excludeLines(repository.root, paths) + last : "");
  try {
    if (!paths.length && !excludeText(repository)?.includes(first)) return true;
    return withFileLock(new StateFolder(home).folder("sandbox").create().pathOf("exclude.lock"), () => {
      if (paths.length && !lstatIfPresent(path) && realPath(path, "/") === path) {
        Deno.mkdirSync(parentOf(path), { recursive: true });
        Deno.writeTextFileSync(path, "", { createNew: true });
      }
      using file = openPlain(path, { read: true, write: true });
      if (!file) return false;
      const old = contentOf(file);
      const [found, end] = [old.indexOf(first), old.lastIndexOf(last)];
      const [from, to] = found >= 0 && end > found ? [found, end + last.length] : [old.length, old.length];
      if (block.equals(old.subarray(from, to))) return true;
      const rest = Buffer.concat([block, old.subarray(to)]);
      file.seekSync(from, Deno.SeekMode.Start);
      writeAll(file, rest);
      file.truncateSync(from + rest.length);
      return true;
    });
  } catch (error) {
    if (!isUnwritable(error)) throw error;
    return false;
  }
}

/** A small file that is no link. One that a command had made could lead to a secret, or to a file of the user's. */
function openPlain(path: string, options: Deno.OpenOptions): Deno.FsFile | undefined {
  if (!lstatIfPresent(path)?.isFile || realPath(path, "/") !== path) return undefined;
  const file = Deno.openSync(path, options);
  const { ino, size, nlink } = file.statSync();
  if (ino === lstatIfPresent(path)?.ino && size <= MAX_EXCLUDE_BYTES && nlink === 1) return file;
  file.close();
}

function contentOf(file: Deno.FsFile): Buffer {
  const bytes = Buffer.alloc(file.statSync().size);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}
