import { editBytes, type EditPass, type Rewritten, TextFile } from "../../core/kit/files.ts";
import { editsFrom, searchedText, splitsCharacter, substitutionsOf } from "./substitutions.ts";

/** The file's text as UTF-8, for ripgrep. */
async function searchable(bytes: Uint8Array, path: string, mayBeEmpty: boolean): Promise<Rewritten> {
  return { bytes: new TextEncoder().encode(searchedText((await TextFile.orRefuse(path, bytes)).text, mayBeEmpty)) };
}

/** `printed` is what ripgrep made of the `searchable` text. */
async function substitute(
  bytes: Uint8Array,
  path: string,
  printed: Uint8Array,
): Promise<Rewritten & { count: number }> {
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

export const REPLACE_JOBS = { searchable, substitute };
