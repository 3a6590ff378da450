// Finds what the guard must cover in a project, before each command. Only folders that changed are listed again.
import { ToolError } from "../base/error.ts";
import { IN, Inotify } from "../os/inotify.ts";
import { childOf, isMissing, lstatIfPresent, parentOf } from "../os/paths.ts";
import { DenyPatterns } from "../policy/deny_patterns.ts";
import { isProtectedName, PACKAGE_FOLDERS } from "./guarded_names.ts";

/** An entry that a deny pattern names, that later runs unconfined, that is a `.git`, or the `HEAD` of another repository. */
export interface Finding {
  path: string;
  kind: "denied" | "protected" | "git" | "head";
}

interface Folder {
  findings: Finding[];
  subfolders: string[];
  /** Its change time when it was listed, if that was long enough ago to be relied on. */
  changedAt?: number;
  watch?: number;
}

const MAX_FOLDERS = 500_000;
/** Watches come from an allowance that the user's editor shares. Further folders are compared by their times. */
const MAX_WATCHES = 20_000;
/** Deno gives a ctime in whole seconds and FAT keeps every other one, so a folder this new could change and keep it. */
const UNSETTLED_MS = 2050;
const ENTRY_CHANGES = IN.CREATE | IN.DELETE | IN.MOVED_FROM | IN.MOVED_TO | IN.DELETE_SELF | IN.MOVE_SELF;
const KEPT_SCANS = 8;

const scans = new Map<string, TreeScan>();

/** The findings below a real folder, as of now. */
export function scanTree(root: string, denyPatterns: readonly string[]): Finding[] {
  const key = JSON.stringify([root, denyPatterns]);
  const scan = scans.get(key) ?? new TreeScan(root, new DenyPatterns(denyPatterns));
  scans.delete(key);
  if (scans.size >= KEPT_SCANS) {
    const [[oldest, unused]] = scans;
    unused.close();
    scans.delete(oldest);
  }
  // A scan that throws is half done, and is not kept.
  try {
    const findings = scan.findings();
    scans.set(key, scan);
    return findings;
  } catch (error) {
    scan.close();
    throw error;
  }
}

/** The denied files that lie directly in the folders above this one, up to `top`. */
export function deniedAbove(folder: string, top: string, denyPatterns: readonly string[]): Finding[] {
  const deny = new DenyPatterns(denyPatterns);
  const findings: Finding[] = [];
  while (folder !== top) {
    folder = parentOf(folder);
    for (const { name, isDirectory } of listing(folder) ?? []) {
      if (isDirectory || name === ".git" || !deny.covers(name)) continue;
      findings.push({ path: childOf(folder, name), kind: "denied" });
    }
  }
  return findings;
}

/** Every other name below the root for the same files. */
export function hardLinksTo(files: readonly Deno.FileInfo[], root: string): string[] {
  const links: string[] = [];
  for (const pending = files.length ? [root] : []; pending.length;) {
    const folder = pending.pop()!;
    for (const { name, isDirectory, isFile } of listing(folder) ?? []) {
      const path = childOf(folder, name);
      if (isDirectory && !isSkipped(name, path)) pending.push(path);
      const info = isFile ? lstatIfPresent(path) : undefined;
      if (info && files.some(({ dev, ino }) => dev === info.dev && ino === info.ino)) links.push(path);
    }
  }
  return links;
}

class TreeScan {
  readonly #folders = new Map<string, Folder>();
  readonly #watched = new Map<number, string>();
  readonly #unwatched = new Set<string>();
  readonly #withFindings = new Set<Folder>();
  #events?: Inotify;
  #looks = 0;

  constructor(readonly root: string, readonly deny: DenyPatterns) {}

  findings(): Finding[] {
    // Watching pays only in a process that goes on to run more commands.
    if (++this.#looks === 3) this.#restart(Inotify.open());
    const due = new Set<string>();
    for (const { watch, mask } of this.#events?.events() ?? []) {
      const path = mask & IN.OVERFLOW ? this.root : this.#watched.get(watch);
      if (path === undefined) continue;
      // Another folder may have taken its name, so nothing below it can be assumed.
      if (mask & (IN.OVERFLOW | IN.DELETE_SELF | IN.MOVE_SELF | IN.IGNORED)) this.#forget(path);
      due.add(path).add(path.slice(0, path.lastIndexOf("/")) || "/");
    }
    for (const path of this.#unwatched) {
      const { changedAt } = this.#folders.get(path)!;
      if (changedAt === undefined || changedAt !== changeTime(path)) due.add(path);
    }
    if (!this.#folders.has(this.root)) this.#list(this.root);
    for (const path of [...due].sort()) if (this.#folders.has(path)) this.#list(path);
    return [...this.#withFindings].flatMap(({ findings }) => findings);
  }

  close(): void {
    this.#events?.close();
  }

  #restart(events?: Inotify): void {
    if (!events?.seesEveryWrite(this.root)) return events?.close();
    this.#forget(this.root);
    this.#events = events;
  }

  #list(path: string): void {
    const before = this.#folders.get(path);
    if (!before && this.#folders.size >= MAX_FOLDERS) {
      const message = `The guard searches at most ${MAX_FOLDERS} folders, and ${this.root} has more. ` +
        "Use a project's own folder as the workspace.";
      throw new ToolError("permission_denied", message);
    }
    // Watch first, so that nothing falls between the listing and the events.
    const folder: Folder = { findings: [], subfolders: [], watch: before?.watch ?? this.#watch(path) };
    const time = folder.watch === undefined ? changeTime(path) : undefined;
    const entries = listing(path);
    if (entries && time !== undefined && Date.now() - time > UNSETTLED_MS) folder.changedAt = time;
    // A command could close a folder to this search with chmod, and open it again later.
    if (!entries) folder.findings.push({ path, kind: "denied" });
    for (const entry of entries ?? []) this.#sort(childOf(path, entry.name), entry, folder);
    const has = (wanted: string): boolean => !!entries?.some(({ name }) => name === wanted);
    if (has("HEAD") && (has("commondir") || (has("objects") && has("refs")))) {
      folder.findings.push({ path: childOf(path, "HEAD"), kind: "head" });
    }
    this.#folders.set(path, folder);
    if (folder.watch === undefined || !entries) this.#unwatched.add(path);
    else this.#unwatched.delete(path);
    if (before) this.#withFindings.delete(before);
    if (folder.findings.length) this.#withFindings.add(folder);
    const kept = new Set(folder.subfolders);
    for (const gone of before?.subfolders ?? []) if (!kept.has(gone)) this.#forget(gone);
    for (const below of folder.subfolders) if (!this.#folders.has(below)) this.#list(below);
  }

  #sort(path: string, { name, isDirectory }: Deno.DirEntry, folder: Folder): void {
    const relative = path.slice(this.root === "/" ? 1 : this.root.length + 1);
    if (name === ".git") folder.findings.push({ path, kind: "git" });
    else if (this.deny.covers(isDirectory ? `${relative}/` : relative)) folder.findings.push({ path, kind: "denied" });
    else {
      if (isProtectedName(name)) folder.findings.push({ path, kind: "protected" });
      if (isDirectory && !isSkipped(name, path)) folder.subfolders.push(path);
    }
  }

  #watch(path: string): number | undefined {
    const watch = this.#watched.size < MAX_WATCHES ? this.#events?.watch(path, ENTRY_CHANGES) : undefined;
    // A folder that has moved keeps its number, and its old name must not take the watch away.
    const other = watch === undefined ? undefined : this.#folders.get(this.#watched.get(watch) ?? "");
    if (other) {
      other.watch = undefined;
      this.#unwatched.add(this.#watched.get(watch!)!);
    }
    if (watch !== undefined) this.#watched.set(watch, path);
    return watch;
  }

  #forget(path: string): void {
    const folder = this.#folders.get(path);
    if (!folder) return;
    this.#folders.delete(path);
    this.#unwatched.delete(path);
    this.#withFindings.delete(folder);
    if (folder.watch !== undefined && this.#watched.delete(folder.watch)) this.#events!.unwatch(folder.watch);
    for (const below of folder.subfolders) this.#forget(below);
  }
}

function isSkipped(name: string, path: string): boolean {
  return name === ".git" || PACKAGE_FOLDERS.includes(name) || ["/dev", "/proc", "/sys"].includes(path);
}

/** `undefined` if the folder is closed to this user. */
function listing(path: string): Deno.DirEntry[] | undefined {
  try {
    return [...Deno.readDirSync(path)];
  } catch (error) {
    if (isMissing(error)) return [];
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}

function changeTime(path: string): number | undefined {
  try {
    return lstatIfPresent(path)?.ctime?.getTime();
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}
