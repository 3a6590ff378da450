import { ToolError } from "../../base/error.ts";
import type { Service } from "../../base/service.ts";
import type { TextEdit } from "../../os/text_file.ts";
import type { ServiceContext } from "../context.ts";

interface Guarded {
  path: string;
  /** The change fails unless the file has this digest. `null` means that it must not exist. */
  expectedSha256?: string | null;
}

/** Makes or replaces a file, with its folders. A string is written as UTF-8, exactly. */
export interface Write extends Guarded {
  kind: "write";
  content: string | Uint8Array;
  mode?: number;
  /** Lets whoever may read the file run it, or nobody. */
  executable?: boolean;
}

/** `edit` runs under the lock, on the current text. The encoding, and all that it leaves alone, are kept. */
export interface Edit extends Guarded {
  kind: "edit";
  edit(text: string): EditResult | Promise<EditResult>;
  encoding?: string;
  mode?: number;
}

/** The new text, or edits to the old. */
export type EditResult = string | readonly TextEdit[] | EditPass;

export interface EditPass {
  /** Unless they are a list, they must come in order. They are then never all held at once. */
  edits: string | Iterable<TextEdit>;
  /** Runs on the text that they make. */
  next?: Edit["edit"];
}

/** Like an edit, of the bytes themselves, which can go to another process. `encoding` is how the diff reads them. */
export interface Rewrite extends Guarded, Pick<Write, "executable"> {
  kind: "rewrite";
  rewrite(bytes: Uint8Array, means: RewriteMeans): Uint8Array | Promise<Uint8Array | Rewritten>;
  encoding?: string;
}

export interface RewriteMeans extends Pick<ServiceContext, "processes"> {
  signal: AbortSignal;
  /** The encoding that an earlier edit of the same change found. */
  known?: string;
}

export interface Rewritten {
  bytes: Uint8Array;
  /** What the file was read as, if it was read as text. */
  encoding?: string;
}

/** Removes a file, a link or a whole folder. */
export interface Remove extends Guarded {
  kind: "remove";
  /** Refuse a folder. */
  fileOnly?: boolean;
}

export interface Transfer extends Guarded {
  kind: "move" | "copy";
  destination: string;
  overwrite?: boolean;
  /** Refuse a folder. */
  fileOnly?: boolean;
}

/** Removes the folders above a path that have become empty. */
export interface Prune {
  kind: "prune";
  path: string;
}

/** Each change sees what those before it did. */
export type Change = Write | Edit | Rewrite | Remove | Transfer | Prune | { kind: "mkdir"; path: string };

export interface ChangeOptions {
  /** Work out the result, and write nothing. */
  preview?: boolean;
  /** Add a note for each source file that gains a syntax error. */
  checkSyntax?: boolean;
}

export interface ChangedFile {
  /** As results name it. */
  path: string;
  operation: "created" | "overwritten" | "unchanged" | "removed" | "moved";
  /** Where a moved path went. */
  destination?: string;
  sha256?: string;
  previous_sha256?: string | null;
  bytes_written?: number;
}

export interface Changed {
  /** What `undo` takes. A preview has none, and nor has a change that changed nothing. */
  id?: string;
  files: ChangedFile[];
  /** A unified diff of the whole change. It is empty for a stream. */
  diff: string;
  /** Lines that the tool should add to its text, such as the observer's. */
  notes: string[];
}

export interface ObservedFile {
  /** A real path. */
  path: string;
  /** Absent for a file that is new. */
  before?: string;
  after: string;
}

/** The key of the runtime service that is told of changes, if it is running. */
export const CHANGE_OBSERVER = "change-observer";

export interface ChangeObserver extends Service {
  /** Called after text files were written. What it returns soon enough is added to the result. */
  changed(context: ServiceContext, files: readonly ObservedFile[]): Promise<string | undefined>;
  /** What it has found since about these files or folders, for the next reply that concerns them. */
  lateNotes?(context: ServiceContext, paths: readonly string[]): string[];
}

/** An edit that was worked out from `original`, and fails if the file no longer holds that. */
export function editOfUnchanged(path: string, original: string, result: string | readonly TextEdit[]): Edit {
  const edit = (current: string): typeof result => {
    if (current === original) return result;
    throw new ToolError(
      "stale_file",
      `${path} changed while the edit was worked out, so nothing was written. Try again.`,
    );
  };
  return { kind: "edit", path, edit };
}
