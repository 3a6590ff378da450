import { editBytes, type Rewritten } from "../../core/kit/files.ts";
import { applyDiff, type Reading } from "./apply_diff.ts";
import { editsOf, type FilePatch, type Hunk } from "./hunks.ts";

interface Source {
  path: string;
  /** The caller's word for it. */
  encoding?: string;
  /** What an earlier edit of the same change found. */
  known?: string;
}

/** `named` is the file's name before the patch moves it. */
function applyHunks(bytes: Uint8Array, source: Source, named: string, hunks: Hunk[]): Promise<Rewritten> {
  return editBytes({ ...source, edit: (text) => editsOf(named, text, hunks) }, bytes, source.known);
}

async function applyUnified(
  bytes: Uint8Array,
  file: FilePatch,
  reading: Reading,
): Promise<Rewritten & Pick<FilePatch, "leniencies">> {
  const leniencies: string[] = [];
  return { bytes: await applyDiff({ ...file, leniencies }, bytes, reading), leniencies };
}

export const PATCH_JOBS = { applyHunks, applyUnified };
