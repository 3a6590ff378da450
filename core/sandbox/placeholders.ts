// A mount needs something to stand on. So while a guarded command runs, an empty folder or config, which git does not
// show, holds each name that must not be created. Removing it would undo the mount, so it stays while any process has one.
import { ifPresent, isWithin, lstatIfPresent, parentOf } from "../os/paths.ts";
import { isMarkedFile, isMarkedFolder, markFile, markFolder } from "../os/placeholder_mark.ts";
import { processIds } from "../os/proc.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { setExcluded } from "./git_exclude.ts";
import { isInWorkTree, type Repository } from "./git_files.ts";
import { occupants } from "./occupants.ts";

/** Paths, each with a file's text, or else a folder. */
type Reserved = ReadonlyMap<string, string | undefined>;

/** What is still to be cleared when hanzo exits. */
const unfinished = new Set<() => void>();
let clearsAtExit = false;

/** Fills the names that are missing. Call the result once the command has ended. */
export function holdPlaceholders(scope: Scope, reserved: Reserved, repositories: readonly Repository[]): () => void {
  const locks = new StateFolder(scope.home).folder("sandbox").forWorkspace(scope.workspace);
  let lock: Deno.FsFile | undefined = locks.open("placeholders.lock", { write: true, create: true });
  lock.lockSync(false);
  const wanted = new Map(reserved);
  const listing = repositories.filter((it) => excludeFiles(scope, it, wanted) || isWithin(it.root, scope.workspace));
  const inherited = [...wanted].filter(([path, text]) => !createPlaceholder(path, text) && isPlaceholder(path));
  // No process that is older than the placeholders can have them mounted.
  const older = new Set(inherited.length ? [] : processIds());
  const clear = (): void => {
    lock?.close();
    lock = undefined;
    using alone = ifPresent(() => Deno.openSync(locks.pathOf("placeholders.lock"), { write: true }));
    // Whoever holds the lock will come here too.
    if (alone?.tryLockSync(true) !== false) {
      if (!removeUnused([...reserved.keys()].filter(isPlaceholder), older)) return;
      for (const repository of listing) setExcluded(scope, repository, []);
    }
    unfinished.delete(clear);
  };
  if (!clearsAtExit) addEventListener("unload", () => unfinished.forEach((it) => it()));
  clearsAtExit = true;
  unfinished.add(clear);
  return clear;
}

/** Whether a placeholder stands there, or will. */
export function isVacant(path: string): boolean {
  return !lstatIfPresent(path) || isPlaceholder(path);
}

/** Keeps the user's git from showing the files among them, and says whether there is anything to take back. */
function excludeFiles(scope: Scope, repository: Repository, wanted: Map<string, string | undefined>): boolean {
  const files = [...wanted].filter(([path, text]) => text !== undefined && isInWorkTree(repository, path));
  if (!files.length) return false;
  if (setExcluded(scope, repository, files.map(([path]) => path).filter(isVacant))) return true;
  // git never shows an empty folder, but cannot work with one in place of a file that its config includes.
  for (const [path] of files) if (!repository.reserved.has(path)) wanted.set(path, undefined);
  return false;
}

/** False if the name is taken, or lies where nobody can write. */
export function createPlaceholder(path: string, text: string | undefined): boolean {
  try {
    if (text === undefined) {
      Deno.mkdirSync(path);
      markFolder(path);
    } else if (lstatIfPresent(path)) return false;
    else createFile(path, text);
    return true;
  } catch (error) {
    const { AlreadyExists, NotFound, NotADirectory } = Deno.errors;
    if ([AlreadyExists, NotFound, NotADirectory].some((it) => error instanceof it)) return false;
    // Its owner's command could make it writable again.
    if (lstatIfPresent(parentOf(path))?.uid === Deno.uid() && error instanceof Deno.errors.PermissionDenied) {
      throw error;
    }
    return false;
  }
}

/** In one step, since git or a client may be reading. */
function createFile(path: string, text: string): void {
  const draft = `${path}.${crypto.randomUUID()}`;
  Deno.writeTextFileSync(draft, text, { createNew: true });
  try {
    markFile(draft);
    Deno.linkSync(draft, path);
  } finally {
    Deno.removeSync(draft);
  }
}

function isPlaceholder(path: string): boolean {
  const info = lstatIfPresent(path);
  // Another hanzo may remove it at any moment.
  return !!info &&
    (isMarkedFile(info) || (isMarkedFolder(info) && !ifPresent(() => Deno.readDirSync(path).next().value)));
}

/** Whether none is left. */
function removeUnused(paths: readonly string[], older: ReadonlySet<string>): boolean {
  if (!paths.length) return true;
  if (!occupants(paths, older).next().done) return false;
  for (const path of paths) ifPresent(() => Deno.removeSync(path));
  return true;
}
