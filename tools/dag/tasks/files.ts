// Finding and reading a project's task files.
import { decodeDocument, Files } from "../../../core/kit/files.ts";
import { PermissionManager } from "../../../core/kit/policy.ts";
import { writeUnflushed } from "../../../core/kit/snapshot.ts";
import {
  childOf,
  fingerprint,
  isWithin,
  lstatIfPresent,
  nameOf,
  parentOf,
  realPath,
  StateFolder,
  statIfPresent,
} from "../../../core/kit/system.ts";
import { Pace, type Scope, ToolError, VERSION } from "../../../core/kit/tool.ts";
import { listOf } from "../plan.ts";
import { followPath, relativePath } from "./names.ts";
import type { TaskFileValue } from "./schema.ts";

export interface TaskFile {
  /** Real, but for a link at its end. */
  path: string;
  folder: string;
  /** Its path, as messages give it. */
  source: string;
  text: string;
  /** What it was read with. */
  files: Files;
  value: TaskFileValue;
  includer?: TaskFile;
}

export interface TaskFiles {
  /** The top one first. */
  all: TaskFile[];
  /** The one that names are read from. */
  nearest: TaskFile;
}

export const FILE_NAME = "hanzo.yaml";
const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_FILES = 5000;
const MAX_SEARCHED_FOLDERS = 100_000;
const PARSED_VERSION = 1;
/** What reads a person's task files, which are theirs to name as a script's path is. */
const ANYWHERE = { base: "/", allowedPaths: ["/"], denyPatterns: [] };

/** What a task file can have read: for a model only what its file tools can, and for a person any file. */
export function filesFor(scope: Scope): Files {
  const permissions = scope.driver === "model" ? scope.permissions : new PermissionManager(ANYWHERE);
  return new Files({ ...scope, permissions }, new AbortController().signal);
}

/** Where one checkout's records and snapshots are kept. */
export function stateOf(home: string, root: string): StateFolder {
  return new StateFolder(home).folder("tasks").forWorkspace(root);
}

/** The nearest task file and those above it, up to the top of the repository. Any of those may include the first. */
export function candidates(start: string, file?: string, isOpen: (path: string) => boolean = () => true): string[] {
  const given = file === undefined
    ? undefined
    : followPath(realPath(parentOf(childOf(file.startsWith("/") ? "" : start, file)), "/"), nameOf(file));
  const found = given === undefined
    ? []
    : [statIfPresent(given)?.isDirectory ? childOf(realPath(given, "/"), FILE_NAME) : given];
  if (found.length && nameOf(found[0]) !== FILE_NAME) return found;
  const first = found.length ? parentOf(found[0]) : start;
  const owners = [Deno.uid(), 0, statIfPresent(first)?.uid];
  for (let folder = first;; folder = parentOf(folder)) {
    const path = childOf(folder, FILE_NAME);
    const info = found.includes(path) ? undefined : statIfVisible(path);
    // A stranger's file in a shared folder above, such as /tmp, must not decide what runs.
    if (info?.isFile && (folder === first || owners.includes(info.uid)) && isOpen(path)) found.push(path);
    if (folder === "/" || (found.length && statIfVisible(childOf(folder, ".git")))) return found;
  }
}

function statIfVisible(path: string): Deno.FileInfo | undefined {
  try {
    return statIfPresent(path);
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}

/** Reads the nearest file with all that it includes, starting from the top file that includes it. */
export async function readTaskFiles(scope: Scope, start: string, file?: string): Promise<TaskFiles> {
  const files = filesFor(scope);
  const [nearest, ...above] = candidates(start, file, (path) => files.scope.permissions.isPathAllowed(path));
  if (!nearest) {
    const slip = statIfPresent(childOf(start, "hanzo.yml")) ? " Rename hanzo.yml, or pass -f hanzo.yml." : "";
    const example = ' Write one, such as: tasks: { test: "npm test" }';
    throw new ToolError("path_not_found", `There is no ${FILE_NAME} in ${start} or above it.${slip || example}`);
  }
  for (const top of above.reverse()) {
    const reader = new Reader(files, start, top);
    // A file above that is broken may be the project's own, so that is reported too.
    if (!await reader.leadsTo(top, nearest)) continue;
    const all = await reader.readAll();
    const found = all.find(({ path }) => path === nearest);
    if (found) return { all, nearest: found };
  }
  const all = await new Reader(files, start, nearest).readAll();
  return { all, nearest: all[0] };
}

/** Parsing and checking a file takes longer than an idle run, so their outcome is kept beside its text. */
class Reader {
  readonly #state: StateFolder;
  readonly #name: string;
  readonly #parsed = new Map<string, TaskFileValue>();
  readonly #used = new Map<string, TaskFileValue>();
  #isStale = false;

  constructor(readonly files: Files, readonly start: string, readonly top: string) {
    this.#state = stateOf(files.scope.home, parentOf(top));
    this.#name = `${fingerprint(top)}.parsed`;
    try {
      const kept = this.#state.readCache<{ by: string; files: [string, TaskFileValue][] }>(this.#name, PARSED_VERSION, {
        files: "array",
      });
      if (kept?.by === VERSION) this.#parsed = new Map(kept.files);
    } catch {
      // It is parsed again.
    }
  }

  async leadsTo(path: string, wanted: string): Promise<boolean> {
    const file = await this.#read(path);
    const leads = (await this.#included(file)).some((it) => isWithin(parentOf(it), wanted));
    if (!leads) this.#keep();
    return leads;
  }

  async readAll(): Promise<TaskFile[]> {
    const all = new Map([[this.top, await this.#read(this.top)]]);
    const pace = new Pace();
    for (const file of all.values()) {
      for (const path of await this.#included(file)) {
        if (pace.due) await pace.rest();
        if (all.size >= MAX_FILES) {
          throw await mistakeIn(file, ["include"], `At most ${MAX_FILES} files can be included.`);
        }
        if (!all.has(path)) all.set(path, { ...await this.#read(path), includer: file });
      }
    }
    this.#keep();
    return [...all.values()];
  }

  async #read(path: string): Promise<TaskFile> {
    const source = relativePath(this.start, path);
    const text = decodeDocument(this.files.readBytes(path, MAX_FILE_BYTES), source).replace(/\r\n?/g, "\n");
    this.#isStale ||= !this.#parsed.has(text);
    const value = this.#parsed.get(text) ?? await (await import("./schema.ts")).readTaskFile(this.files, text, source);
    this.#parsed.set(text, value);
    this.#used.set(text, value);
    return { path, folder: parentOf(path), source, text, value, files: this.files };
  }

  #keep(): void {
    try {
      const record = { version: PARSED_VERSION, by: VERSION, files: [...this.#used] };
      if (this.#isStale) writeUnflushed(this.#state, this.#name, JSON.stringify(record));
    } catch {
      // A run that needs the folder says what is wrong with it.
    }
  }

  async #included(file: TaskFile): Promise<string[]> {
    const patterns = listOf(file.value.include).map((it) => it.replace(/(^|\/)hanzo\.yaml$/, ""));
    const found = new Set<string>();
    for (const [index, pattern] of patterns.entries()) {
      if (pattern.startsWith("!")) continue;
      const paths = await this.#expand(file.folder, pattern);
      if (paths.length === 0 && !/[*?[{]/.test(pattern)) {
        throw await mistakeIn(file, ["include", index], `There is no ${FILE_NAME} in the folder ${pattern}.`);
      }
      for (const path of paths) found.add(path);
    }
    for (const pattern of patterns.filter((it) => it.startsWith("!"))) {
      for (const path of await this.#expand(file.folder, pattern.slice(1))) found.delete(path);
    }
    return [...found];
  }

  /** The task files in the folders that a pattern names. Wildcards pass over hidden folders and node_modules. */
  async #expand(from: string, pattern: string): Promise<string[]> {
    let folders = [pattern.startsWith("/") ? "/" : from];
    const inside = (folder: string): string[] =>
      this.files.list(folder).filter(({ name, isFile }) => !isFile && !/^\.|^node_modules$/.test(name))
        .map(({ name }) => childOf(folder, name)).filter((path) => statIfPresent(path)?.isDirectory).sort();
    for (const name of pattern.split("/")) {
      if (name === "**") {
        for (const folder of folders) {
          folders.push(...inside(folder).filter((path) => !lstatIfPresent(path)?.isSymlink));
          if (folders.length > MAX_SEARCHED_FOLDERS) {
            throw new ToolError(
              "invalid_input",
              `The include ${pattern} leads to over ${MAX_SEARCHED_FOLDERS} folders.`,
            );
          }
        }
      } else if (/[*?[{]/.test(name)) {
        const matches = name === "*" ? () => true : (await import("../../../core/kit/glob.ts")).globMatcher(name);
        folders = folders.flatMap(inside).filter((path) => matches(nameOf(path)));
      } else folders = folders.map((it) => followPath(it, name)).filter((it) => this.files.stat(it)?.isDirectory);
    }
    return folders.map((folder) => childOf(this.files.resolve(folder), FILE_NAME)).filter((it) =>
      statIfPresent(it)?.isFile
    );
  }
}

/** An error that starts with the line of the value at this path. */
export async function mistakeIn(
  { files, text, source }: TaskFile,
  path: readonly PropertyKey[],
  message: string,
  code: ConstructorParameters<typeof ToolError>[0] = "invalid_input",
): Promise<ToolError> {
  const place = await (await import("./schema.ts")).findPlace(files, text, source, path);
  return new ToolError(code, `${place}: ${message}`, { exitCode: 2 });
}
