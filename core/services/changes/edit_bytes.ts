import { Pace } from "../../base/sleep.ts";
import { TextFile } from "../../os/text_file.ts";
import type { Edit, EditPass, EditResult, Rewritten } from "./change.ts";

/** Up to this, a file is edited in the thread that serves calls. */
export const MAX_EDITED_IN_THREAD = 6_000_000;

/** `known` is the encoding that an earlier edit of the same change found. */
export async function editBytes(
  { path, encoding: given, edit: first }: Pick<Edit, "path" | "encoding" | "edit">,
  bytes: Uint8Array,
  known?: string,
  signal?: AbortSignal,
): Promise<Rewritten> {
  let edit: Edit["edit"] | undefined = first;
  for (const pace = new Pace(signal); edit; pace.due && await pace.rest()) {
    const file = await TextFile.orRefuse(path, bytes, given ?? known);
    known = file.encoding.name;
    const result: EditResult = await edit(file.text);
    const pass: EditPass = typeof result === "object" && "edits" in result ? result : { edits: result };
    [bytes, edit] = [await file.edited(pass.edits, { isGuess: given === undefined, pace }), pass.next];
  }
  return { bytes, encoding: known };
}
