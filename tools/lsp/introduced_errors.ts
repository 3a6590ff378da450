import type { ObservedFile } from "../../core/kit/files.ts";
import { parsing } from "../../core/kit/syntax.ts";
import { counted } from "../../core/kit/tool.ts";
import type { Document } from "./documents.ts";
import type { Inquiry } from "./inquiry.ts";
import { describeProblem, diagnose, type Problem, problemOf } from "./problems.ts";

const MAX_CHECKED = 30;
const MAX_NAMES = 50;
const MAX_SHOWN = 10;

/** The errors that the server finds after an edit and would not find without it, as a note for the edit's result. */
export async function introducedErrors(inquiry: Inquiry, edited: readonly ObservedFile[]): Promise<string | undefined> {
  const { activity, documents } = inquiry.session;
  if (!await inquiry.until(() => !activity.loading)) {
    return `The change was not checked, since ${inquiry.server} is still loading.`;
  }
  const names: string[] = [];
  for (const file of edited) if (names.length < MAX_NAMES) names.push(...await alteredNames(inquiry, file));
  const users = await inquiry.mentioning(names.slice(0, MAX_NAMES));
  const paths = [...new Set([...edited.map(({ path }) => path), ...users])];
  const checked = await inquiry.openAll(paths.slice(0, MAX_CHECKED));
  let errors = await errorsIn(inquiry, checked);
  if (errors.length) {
    // The server is shown the old texts again, so an error that was there already is not blamed on this edit.
    for (const { path, before = "" } of edited) if (documents.get(path)) inquiry.pretend(path, before);
    errors = without(errors, await errorsIn(inquiry, checked));
  }
  const notes = errors.slice(0, MAX_SHOWN).map(describeProblem);
  if (errors.length) notes.unshift(`${inquiry.server} reports ${counted(errors.length, "new error")}:`);
  if (errors.length > MAX_SHOWN) notes.push("lsp_diagnostics shows the rest.");
  if (paths.length > MAX_CHECKED) notes.push(`Only ${MAX_CHECKED} of ${paths.length} affected files were checked.`);
  return [...notes, ...inquiry.caveats].join("\n") || undefined;
}

/** The symbols that are gone or have another signature. Files that use them may break. */
async function alteredNames({ context }: Inquiry, { path, before = "", after }: ObservedFile): Promise<string[]> {
  const [old = [], now = []] = await Promise.all([before, after].map((text) => parsing.symbols(context, path, text)));
  const kept = new Set(now.map((it) => `${it.qualifiedName} ${it.signature}`));
  return old.filter((it) => !kept.has(`${it.qualifiedName} ${it.signature}`)).slice(0, MAX_NAMES).map((it) => it.name);
}

async function errorsIn(inquiry: Inquiry, documents: Document[]): Promise<Problem[]> {
  const found = await diagnose(inquiry, documents);
  return documents.flatMap((document, index) => found[index].map((it) => problemOf(inquiry, document, it)))
    .filter(({ severity }) => severity === "error");
}

/** Lines move, so an old error is known by its message: first on the same source text, and then anywhere in its file. */
function without(now: Problem[], old: Problem[]): Problem[] {
  const unmatched = [...old];
  const claims = (problem: Problem, sameText: boolean): boolean => {
    const index = unmatched.findIndex(({ path, message, text }) =>
      path === problem.path && message === problem.message && (!sameText || text === problem.text)
    );
    return index !== -1 && unmatched.splice(index, 1).length > 0;
  };
  return now.filter((it) => !claims(it, true)).filter((it) => !claims(it, false));
}
