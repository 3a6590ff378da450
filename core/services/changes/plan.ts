import { passedOn, ToolError } from "../../base/error.ts";
import { isWithin, lstatIfPresent, parentOf } from "../../os/paths.ts";
import type { Files } from "../files.ts";
import { type Content, pathsOf, type PlannedAction } from "./action.ts";
import { isSha256, sizeOf, type TreeEntry, walkTree } from "./fingerprint.ts";

/** What a path will hold once the steps so far have run. `info` describes content that is on disk. */
export interface Found {
  kind: "file" | "folder" | "other";
  /** Absent for a folder that is yet to be made. */
  content?: Content;
  info?: Deno.FileInfo;
}

/** The steps of one change, and a view of the disk as they will leave it. It writes nothing. */
export class Plan {
  readonly steps: PlannedAction[] = [];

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

  find(real: string): Found | undefined {
    let path = real;
    for (let index = this.steps.length - 1; index >= 0; index--) {
      const step = this.steps[index];
      if (step.kind === "move" && isWithin(step.destination, path)) {
        path = step.path + path.slice(step.destination.length);
      } else if (!isWithin(step.path, path)) {
        continue;
      } else if (typeof step.content === "string") {
        return onDisk(step.content + path.slice(step.path.length));
      } else if (step.path !== path) {
        return undefined;
      } else {
        return step.content
          ? { kind: "file", content: step.content }
          : step.kind === "mkdir"
          ? { kind: "folder" }
          : undefined;
      }
    }
    return onDisk(path);
  }

  /** A folder's fingerprint comes from the disk, so it cannot stand beside steps that may change what is in it. */
  dropUnsureFingerprints(): void {
    for (const step of this.steps) {
      if ((step.kind !== "move" && step.kind !== "restore") || isSha256(step.after ?? "")) continue;
      const encloses = (path: string): boolean => pathsOf(step).some((own) => isWithin(path, own));
      if (!this.steps.flatMap(pathsOf).every(encloses)) delete step.after;
    }
  }

  addFolder(path: string, implied: boolean): void {
    const found = this.find(path);
    if (found?.kind === "folder") return;
    if (found) throw new ToolError("not_a_directory", `${this.files.display(path)} exists and is not a folder.`);
    this.addFolder(parentOf(path), true);
    this.steps.push({ kind: "mkdir", path, implied });
  }

  /** Checks every path of a tree under each name that it will be written by, and returns its size. */
  async checkTree({ content }: Found, written: string[], read: string[] = []): Promise<number> {
    for (const top of written) this.files.scope.permissions.checkWhole(top);
    if (typeof content !== "string") return content?.length ?? 0;
    const entries: TreeEntry[] = [];
    for await (const entry of walkTree(content, this.files.signal)) {
      entries.push(entry);
      if (entry.below === "") continue;
      for (const top of read) this.#checkBelow(top, () => this.files.resolveEntry(top + entry.below, "read"));
      for (const top of written) this.#checkBelow(top, () => this.entry(top + entry.below));
    }
    return sizeOf(entries);
  }

  /** The error leaves the path's name out, since a denied path appears nowhere. */
  #checkBelow(top: string, check: () => void): void {
    try {
      check();
    } catch (error) {
      if (!(error instanceof ToolError) || error.code !== "permission_denied") throw error;
      const cause = `That would touch a denied path inside ${this.files.display(top)}, so nothing was changed.`;
      const hint = "Listings hide such paths, which by default are git's own folder and dotenv files.";
      throw passedOn(error, `${cause} ${hint} The user can change deny_patterns.`);
    }
  }
}

function onDisk(path: string): Found | undefined {
  const info = lstatIfPresent(path);
  return info && { kind: info.isFile ? "file" : info.isDirectory ? "folder" : "other", content: path, info };
}
