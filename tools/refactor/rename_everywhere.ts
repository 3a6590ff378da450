import { wordOffsets } from "../../core/kit/syntax.ts";
import { packageFolder } from "../lsp/packages.ts";
import { dropCovered } from "../lsp/references.ts";
import type { Subject } from "../lsp/subject.ts";
import { type Sighting, survey } from "../lsp/survey.ts";
import type { Spot } from "../lsp/target.ts";
import type { Draft } from "./draft.ts";
import { addRename } from "./renaming.ts";

/** The server's rename, extended to the uses that it leaves out. What is still in doubt is in `draft.survey`. */
export async function renameEverywhere(draft: Draft, spot: Spot, subject: Subject, newName: string): Promise<void> {
  const { inquiry } = draft;
  const { word } = subject;
  await addRename(draft, spot, newName);
  const found = draft.survey = await survey(inquiry, subject, draft.coverage(word.length));
  // Judging has shown the server more files.
  if (found.uses.length || found.unjudged.length) {
    draft.clear();
    await addRename(draft, spot, newName);
    dropCovered(found, draft.coverage(word.length));
  }
  if (subject.bridged) {
    const folder = inquiry.context.files.display(packageFolder(subject.path)!) || ".";
    draft.notes.push(`Build ${folder} again: other packages read its built declarations, which have the old name.`);
  }
  if (!found.uses.length) return;
  if (keepsOldName(draft, word)) {
    // Whether a use goes through that alias shows only once the server sees the result.
    draft.show();
    const after = await survey(inquiry, { ...subject, spot: undefined }, () => false, [
      ...new Set(found.uses.map(({ path }) => path)),
    ]);
    const broken = new Set([...after.uses, ...after.unjudged].map(({ path }) => path));
    found.unjudged = [...found.unjudged, ...found.uses.filter(({ path }) => broken.has(path))];
    return;
  }
  // A shorthand needs more than the word replaced, and so does the path of a module.
  const isPlain = ({ role }: Sighting): boolean => role !== "shorthand" && !draft.movesFiles;
  found.unjudged = [...found.unjudged, ...found.uses.filter((it) => !isPlain(it))];
  for (const [path, uses] of Map.groupBy(found.uses.filter(isPlain), (it) => it.path)) {
    await draft.splice(path, uses.map(({ offset }) => ({ start: offset, end: offset + word.length, text: newName })));
  }
}

/** As `export { sum as total }` does. */
function keepsOldName({ revisions }: Draft, word: string): boolean {
  return revisions.some(({ last }) => last?.splices.some(({ text }) => wordOffsets(text, word).length));
}
