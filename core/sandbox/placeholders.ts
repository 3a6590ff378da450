// A mount needs something to stand on. So while a guarded command runs, an empty folder, which git does not show,
// holds each name that must not be created. Removing it would undo the mount, so it stays while any process has one.
import { ifPresent, lstatIfPresent, parentOf } from "../os/paths.ts";
import { readProc } from "../os/proc.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { smallFile } from "./git_files.ts";
import { PLACEHOLDER_MARK } from "./guarded_names.ts";

type Reserved = ReadonlyMap<string, string | undefined>;

/** What is still to be cleared when hanzo exits. */
const unfinished = new Set<() => void>();
let clearsAtExit = false;

/** Fills the names that are missing. Call the result once the command has ended. */
export function holdPlaceholders({ home, workspace }: Scope, reserved: Reserved): () => void {
  const locks = new StateFolder(home).folder("sandbox").forWorkspace(workspace);
  const open = (): Deno.FsFile => locks.open("placeholders.lock", { write: true, create: true });
  let lock: Deno.FsFile | undefined = open();
  lock.lockSync(false);
  const inherited = [...reserved].filter(([path, text]) => !create(path, text) && isPlaceholder(path, text));
  // No process that is older than the placeholders can have them mounted.
  const older = new Set(inherited.length ? [] : processIds());
  const clear = (): void => {
    lock?.close();
    lock = undefined;
    using alone = ifPresent(() => Deno.openSync(locks.pathOf("placeholders.lock"), { write: true }));
    // Whoever holds the lock will come here too.
    if (alone?.tryLockSync(true) === false || removeUnused(reserved, older)) unfinished.delete(clear);
  };
  if (!clearsAtExit) addEventListener("unload", () => unfinished.forEach((it) => it()));
  clearsAtExit = true;
  unfinished.add(clear);
  return clear;
}

/** False if the name is taken, or lies where nobody can write. */
function create(path: string, text: string | undefined): boolean {
  try {
    if (text === undefined) Deno.mkdirSync(path, { mode: PLACEHOLDER_MARK | 0o755 });
    else if (lstatIfPresent(path)) return false;
    else createFile(path, text);
    // Deno passes on only the lower nine bits when it creates.
    Deno.chmodSync(path, PLACEHOLDER_MARK | (text === undefined ? 0o755 : 0o644));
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

/** In one step, since git may be reading. */
function createFile(path: string, text: string): void {
  const draft = `${path}.${crypto.randomUUID()}`;
  Deno.writeTextFileSync(draft, text, { createNew: true });
  try {
    Deno.linkSync(draft, path);
  } finally {
    Deno.removeSync(draft);
  }
}

function isPlaceholder(path: string, text: string | undefined): boolean {
  const info = lstatIfPresent(path);
  if (!info || !(info.mode! & PLACEHOLDER_MARK)) return false;
  return text === undefined ? info.isDirectory && !!Deno.readDirSync(path).next().done : smallFile(path) === text;
}

/** Whether none is left. */
function removeUnused(reserved: Reserved, older: ReadonlySet<string>): boolean {
  const paths = [...reserved].filter(([path, text]) => isPlaceholder(path, text)).map(([path]) => path);
  if (!paths.length) return true;
  const mountPoints = paths.map((path) => ` ${path.replace(/[ \t\n\\]/g, octal)} `);
  const holdsOne = (pid: string): boolean => {
    const mounts = readProc(`${pid}/mountinfo`);
    return mountPoints.some((it) => mounts.includes(it));
  };
  // A process that forks and exits may be gone before it is read, so the list is taken until it has nothing new.
  for (let seen = new Set(older), round = 0;; round++) {
    const fresh = processIds().filter((pid) => !seen.has(pid));
    if (!fresh.length) break;
    if (round > 20 || fresh.toReversed().some(holdsOne)) return false;
    seen = new Set([...seen, ...fresh]);
  }
  for (const path of paths) ifPresent(() => Deno.removeSync(path));
  return true;
}

function octal(character: string): string {
  return `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
}

function processIds(): string[] {
  return [...Deno.readDirSync("/proc")].map(({ name }) => name).filter((name) => name[0] <= "9");
}

/** No mount can hold a link in place. This gives a function that puts these back, and names those that it had to. */
export function watchLinks(paths: readonly string[]): () => string[] {
  const targetOf = (path: string): string | undefined =>
    lstatIfPresent(path)?.isSymlink ? Deno.readLinkSync(path) : undefined;
  const links = paths.map((path) => [path, targetOf(path)] as const).filter(([, target]) => target !== undefined);
  return () => {
    const changed = links.filter(([path, target]) => targetOf(path) !== target);
    for (const [path, target] of changed) {
      ifPresent(() => Deno.renameSync(path, `${path}.refused-${Date.now()}`));
      ifPresent(() => Deno.symlinkSync(target!, path));
    }
    return changed.map(([path]) => path);
  };
}
