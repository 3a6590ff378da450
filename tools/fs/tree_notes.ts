import type { FileTree } from "../../core/kit/tree.ts";
import type { Page } from "./page.ts";

/** Says why a result of glob or search may hold less than was hoped for. */
export function treeNotes(
  tree: FileTree | undefined,
  page: Page<unknown>,
  found: number,
  includeIgnored = false,
  hint = "",
): string[] {
  const notes = tree?.incomplete ? ["Some files or folders could not be read, so there may be more."] : [];
  if (page.items.length > 0) return notes;
  if (found > 0 && page.offset > 0) return [...notes, `There are no matches past offset ${page.offset}.`];
  const ignored = includeIgnored || tree?.file ? "" : " Ignored files are left out without include_ignored.";
  return [...notes, `No matches.${hint}${ignored}`];
}
