import { wordOffsets } from "../../core/kit/syntax.ts";
import { bridgeDeclarations, packageFolder, sourceOfDeclarations } from "../lsp/packages.ts";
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
  const bridged = await renameInSources(draft, spot, subject, newName);
  const found = draft.survey = await survey(inquiry, subject, draft.coverage(word.length));
  // Judging has shown the server more files.
  if (found.uses.length || found.unjudged.length || subject.bridged) {
    draft.clear();
    await addRename(draft, spot, newName);
    dropCovered(found, draft.coverage(word.length));
  }
  if (subject.bridged) bridged.add(packageFolder(subject.path)!);
  for (const path of bridged) {
    const folder = inquiry.context.files.display(path) || ".";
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

/** An override's rename reaches its base, which the server may know only as built declarations. Gives those packages. */
async function renameInSources(draft: Draft, spot: Spot, subject: Subject, newName: string): Promise<Set<string>> {
  const { inquiry } = draft;
  const bridged = new Set<string>();
  for (;;) {
    const built = draft.revisions.find(({ path }) =>
      path !== subject.path && sourceOfDeclarations(path) && inquiry.session.isBuildOutput(path)
    );
    if (!built) return bridged;
    const folder = packageFolder(built.path)!;
    if (bridged.has(folder) || !await bridgeDeclarations(inquiry, folder, subject.word)) {
      const name = inquiry.context.files.display(built.path);
      inquiry.caveats.add(`"${subject.word}" leads to ${name}, which a build wrote. Name it in its source.`);
      return bridged;
    }
    bridged.add(folder);
    draft.clear();
    await addRename(draft, spot, newName);
  }
}

/** As `export { sum as total }` does. */
function keepsOldName({ revisions }: Draft, word: string): boolean {
  return revisions.some(({ last }) => last?.splices.some(({ text }) => wordOffsets(text, word).length));
}
