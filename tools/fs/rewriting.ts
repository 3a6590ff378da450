// What `edit`, `patch` and `replace` do to one file's bytes. A large file is worked on in another process.
import { editBytes, type EditPass, MAX_EDITED_IN_THREAD, type Rewritten, TextFile } from "../../core/kit/files.ts";
import { inProcessIfLarge, type Offloaded } from "../../core/kit/offload.ts";
import { Pace } from "../../core/kit/tool.ts";
import { applyDiff, type Reading } from "./apply_diff.ts";
import { findReplacements, type Replacement } from "./find_replacements.ts";
import { editsOf, type FilePatch, type Hunk } from "./hunks.ts";
import { editsFrom, searchedText, splitsCharacter, substitutionsOf } from "./substitutions.ts";

interface Source {
  path: string;
  /** The caller's word for it. */
  encoding?: string;
  /** What an earlier edit of the same change found. */
  known?: string;
}

type Counted = Rewritten & { count: number };

async function replaceStrings(
  bytes: Uint8Array,
  source: Source,
  all: Replacement[],
  signal?: AbortSignal,
): Promise<Counted> {
  const pace = new Pace(signal);
  let count = 0;
  const from = (index: number) => async (text: string): Promise<EditPass> => {
    const where = all.length > 1 ? `${source.path} (edit ${index + 1} of ${all.length})` : source.path;
    const { edits, places, taken } = await findReplacements(text, all.slice(index), where, pace);
    count += places;
    return { edits, next: index + taken < all.length ? from(index + taken) : undefined };
  };
  return { ...await editBytes({ ...source, edit: from(0) }, bytes, source.known, signal), count };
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

/** The file's text as UTF-8, for ripgrep. */
async function searchable(bytes: Uint8Array, path: string, mayBeEmpty: boolean): Promise<Rewritten> {
  return { bytes: new TextEncoder().encode(searchedText((await TextFile.orRefuse(path, bytes)).text, mayBeEmpty)) };
}

/** `printed` is what ripgrep made of the `searchable` text. */
async function substitute(bytes: Uint8Array, path: string, printed: Uint8Array): Promise<Counted> {
  const substitutions = await substitutionsOf(printed);
  let count = 0;
  const edit = (text: string): EditPass => {
    const edits = editsFrom(text, substitutions);
    if (!edits) throw splitsCharacter(path);
    count = edits.length;
    return { edits };
  };
  return { ...await editBytes({ path, edit }, bytes), count };
}

export const REWRITING_JOBS = { replaceStrings, applyHunks, applyUnified, searchable, substitute };

export const rewriting: Offloaded<typeof REWRITING_JOBS> = inProcessIfLarge(
  "tools/fs/rewriting.entry.ts",
  REWRITING_JOBS,
  { maxInThread: MAX_EDITED_IN_THREAD },
);
