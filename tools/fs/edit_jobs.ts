import { type Edit, editBytes, type EditPass, type Rewritten } from "../../core/kit/files.ts";
import { Pace } from "../../core/kit/tool.ts";
import { findReplacements, type Replacement } from "./find_replacements.ts";

async function replaceStrings(
  bytes: Uint8Array,
  source: Pick<Edit, "path" | "encoding">,
  all: Replacement[],
  signal?: AbortSignal,
): Promise<Rewritten & { count: number }> {
  const pace = new Pace(signal);
  let count = 0;
  const from = (index: number) => async (text: string): Promise<EditPass> => {
    const where = all.length > 1 ? `${source.path} (edit ${index + 1} of ${all.length})` : source.path;
    const { edits, places, taken } = await findReplacements(text, all.slice(index), where, pace);
    count += places;
    return { edits, next: index + taken < all.length ? from(index + taken) : undefined };
  };
  return { ...await editBytes({ ...source, edit: from(0) }, bytes, undefined, signal), count };
}

export const EDIT_JOBS = { replaceStrings };
