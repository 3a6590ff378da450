import { passedOn, ToolError } from "../../base/error.ts";
import { childOf, isWithin, lstatIfPresent, nameOf, parentOf } from "../../os/paths.ts";
import type { PathUse, PermissionManager } from "../../policy/permission_manager.ts";
import type { Files } from "../files.ts";
import { type Content, lineage, pathsOf, type PlannedAction } from "./action.ts";
import {
  fingerprintOfTree,
  hasFingerprint,
  isQuick,
  isSha256,
  sha256,
  sizeOf,
  type TreeEntry,
  walkTree,
} from "./fingerprint.ts";

/** What a path will hold once the steps so far have run. `info` describes content that is on disk. */
export interface Found {
  kind: "file" | "folder" | "other";
  /** Absent for a folder that is yet to be made. */
  content?: Content;
  info?: Deno.FileInfo;
  /** The permission bits, unless they are those of any new file. */
  mode?: number;
}

/** The steps of one change, and a view of the disk as they will leave it. It writes nothing. */
export class Plan {
  /** It only ever grows. */
  readonly steps: PlannedAction[] = [];
  readonly #stepsAt = new Map<string, number[]>();
  readonly #namedIn = new Map<string, Set<string>>();
  readonly #links = new Map<string, string | undefined>();
  #indexed = 0;

  constructor(readonly files: Files, readonly preview: boolean) {}

  /** The checked path of the entry itself. A preview needs only the right to read. */
  entry(path: string): string {
    return this.files.resolveEntry(path, this.preview ? "read" : "write");
  }

  /** The checked path behind any link, unless an earlier step has replaced that link. */
  target(path: string): string {
    const entry = this.entry(path);
    return this.find(entry)?.content === entry ? this.files.resolve(path, this.preview ? "read" : "write") : entry;
  }

  find(real: string, end = this.steps.length): Found | undefined {
    let path = real;
    for (let index = end; (index = this.lastStepAt(path, index)) >= 0;) {
      const step = this.steps[index];
      if (step.kind === "move" && isWithin(step.destination, path)) {
        path = step.path + path.slice(step.destination.length);
      } else if (step.kind === "chmod") {
        if (step.path !== path) continue;
        const found = this.find(path, index);
        return found && { ...found, mode: step.mode };
      } else if (typeof step.content === "string") {
        const found = onDisk(step.content + path.slice(step.path.length));
        const replaces = step.kind === "put" && step.before !== null;
        return found && replaces ? { ...found, mode: step.mode ?? step.previous_mode } : found;
      } else if (step.path !== path) {
        return undefined;
      } else if (step.kind === "put") {
        return { kind: "file", content: step.content, mode: step.mode ?? step.previous_mode };
      } else {
        return step.kind === "mkdir" ? { kind: "folder", mode: step.mode } : undefined;
      }
    }
    return onDisk(path);
  }

  /** The first link on the disk on the way to a folder, itself included. It asks once for each. */
  linkTo(folder: string): string | undefined {
    if (folder === "/") return undefined;
    return this.#links.getOrInsertComputed(
      folder,
      () => this.linkTo(parentOf(folder)) ?? (lstatIfPresent(folder)?.isSymlink ? folder : undefined),
    );
  }

  /** The index of the last step before `end` that touches the path or a folder above it, or -1. */
  lastStepAt(path: string, end = this.steps.length): number {
    this.#index();
    return Math.max(...lineage(path).map((it) => this.#stepsAt.get(it)?.findLast((index) => index < end) ?? -1));
  }

  /** The names that a folder will hold, in order. */
  namesIn(folder: string, { content }: Found): string[] {
    const names = typeof content === "string" ? Array.from(Deno.readDirSync(content), ({ name }) => name) : [];
    // Steps may have filled it under the names that it had before a move.
    for (let [path, index] = [folder, this.steps.length]; index >= 0;) {
      index = this.lastStepAt(path, index);
      for (const inner of this.#namedIn.get(path) ?? []) names.push(nameOf(inner));
      const step = this.steps[index];
      if (step?.kind === "move" && isWithin(step.destination, path)) {
        path = step.path + path.slice(step.destination.length);
      }
    }
    return [...new Set(names)].filter((name) => this.find(childOf(folder, name))).sort();
  }

  /** Whether a path will have this fingerprint. Sizes and times, which a quick one is made of, cannot be foreseen. */
  async hasFingerprint(path: string, found: Found, expected: string): Promise<boolean> {
    if (found.kind === "folder") return await this.#folderHas(path, found, expected);
    return await hasFingerprint(found.content!, expected, this.files.signal);
  }

  async #folderHas(top: string, found: Found, expected: string): Promise<boolean> {
    const { signal } = this.files;
    const tops = [top, found.content].filter((it) => typeof it === "string");
    this.#index();
    const isTouched = this.#namedIn.keys().some((folder) => tops.some((top) => isWithin(top, folder)));
    if (!isTouched) return found.content !== undefined && await hasFingerprint(found.content, expected, signal);
    if (isQuick(expected)) return true;
    const states: [below: string, state: string][] = [];
    for (const pending = [""]; pending.length > 0;) {
      const below = pending.pop()!;
      const inner = this.find(top + below)!;
      const { kind, content, info } = inner;
      const link = info?.isSymlink ? `link ${Deno.readLinkSync(content as string)}` : "";
      states.push([below, kind === "file" ? await sha256(content!, signal) : link]);
      if (kind !== "folder") continue;
      for (const name of this.namesIn(top + below, inner).reverse()) pending.push(`${below}/${name}`);
    }
    return fingerprintOfTree(states) === expected;
  }

  #index(): void {
    for (; this.#indexed < this.steps.length; this.#indexed++) {
      for (const path of pathsOf(this.steps[this.#indexed])) {
        this.#stepsAt.getOrInsert(path, []).push(this.#indexed);
        this.#namedIn.getOrInsert(parentOf(path), new Set()).add(path);
      }
    }
  }

  /** A folder's fingerprint comes from the disk, so it cannot stand beside steps that may change what is in it. */
  dropUnsureFingerprints(): void {
    const paths = this.steps.flatMap(pathsOf);
    for (const step of this.steps) {
      if ((step.kind !== "move" && step.kind !== "restore") || isSha256(step.after ?? "")) continue;
      const encloses = (path: string): boolean => pathsOf(step).some((own) => isWithin(path, own));
      if (!paths.every(encloses)) delete step.after;
    }
  }

  addFolder(path: string, implied: boolean, mode?: number): void {
    const found = this.find(path);
    if (found?.kind === "folder") return;
    if (found) throw new ToolError("not_a_directory", `${this.files.display(path)} exists and is not a folder.`);
    this.addFolder(parentOf(path), true);
    this.steps.push({ kind: "mkdir", path, implied, mode });
  }

  /** Checks every path of a tree under each name that it will be written by, and returns its size. */
  async checkTree({ content, info }: Found, written: string[], read: string[] = []): Promise<number> {
    const { permissions } = this.files.scope;
    for (const top of written) permissions.checkWhole(top);
    if (typeof content !== "string") return content?.length ?? 0;
    if (info && !info.isDirectory) return info.isFile ? info.size : 0;
    const entries: TreeEntry[] = [];
    for await (const entry of walkTree(content, this.files.signal)) {
      entries.push(entry);
      if (entry.below === "") continue;
      for (const top of read) this.#checkBelow(permissions, top, entry.below, "read");
      for (const top of written) this.#checkBelow(permissions, top, entry.below, this.preview ? "read" : "write");
    }
    return sizeOf(entries);
  }

  /** The error leaves the path's name out, since a denied path appears nowhere. */
  #checkBelow(permissions: PermissionManager, top: string, below: string, use: PathUse): void {
    try {
      permissions.checkReal(top + below, use);
    } catch (error) {
      if (!(error instanceof ToolError) || error.code !== "permission_denied") throw error;
      // What the guard protects is listed, so its own words can stand.
      if (!permissions.isDenied(top + below)) throw error;
      const cause = `That would touch a denied path inside ${this.files.display(top)}, so nothing was changed.`;
      const hint = "Listings hide such paths, which by default are git's own folder and dotenv files.";
      throw passedOn(error, `${cause} ${hint} The user can change deny_patterns.`);
    }
  }
}

function onDisk(path: string): Found | undefined {
  const info = lstatIfPresent(path);
  const kind = info?.isFile ? "file" : info?.isDirectory ? "folder" : "other";
  return info && { kind, content: path, info, mode: info.mode! & 0o7777 };
}
