import { parentOf } from "../../os/paths.ts";

/** One action on the disk, as the journal records it. Paths are real. `before` and `after` are fingerprints. */
export type DiskAction =
  | { kind: "mkdir"; path: string; implied: boolean; mode?: number }
  /** `mode` is what the folder had. */
  | { kind: "rmdir"; path: string; implied?: boolean; mode?: number }
  | Put
  /** `replaced`: the next step renames a file over this one, so the name is never empty. */
  | { kind: "remove"; path: string; replaced?: boolean; before?: string }
  | { kind: "chmod"; path: string; mode: number; previous_mode: number }
  /** `from` is where the journal holds what was removed. */
  | { kind: "restore"; path: string; from: string; after?: string }
  /** In these two, `after` is absent for a folder whose content other steps may change. */
  | { kind: "move"; path: string; destination: string; after?: string };

/** Makes a file, link or folder where there is none, or replaces a file's content. */
export interface Put {
  kind: "put";
  path: string;
  before: string | null;
  after: string;
  mode?: number;
  previous_mode?: number;
}

/** Bytes, or the path on disk that has them. */
export type Content = Uint8Array | string;

/** A step with what carrying it out needs. */
export type PlannedAction = DiskAction & {
  content?: Content;
  previous?: Content;
  /** The content is a draft beside the target, and may be renamed into place. */
  staged?: boolean;
  /** How an edit read the file, so that its diff reads it the same way. */
  encoding?: string;
  /** The size of what it writes. */
  size?: number;
  /** How much it adds to the journal. */
  saved?: number;
};

/** A real path and every folder above it. */
export function lineage(path: string): string[] {
  const paths = [path];
  while (path !== "/") paths.push(path = parentOf(path));
  return paths;
}

/** A folder that is made or removed only for the sake of what is in it. */
export function isImplied(step: DiskAction): boolean {
  return "implied" in step && step.implied === true;
}

export function pathsOf(step: DiskAction): string[] {
  return step.kind === "move" ? [step.path, step.destination] : [step.path];
}
