import { messageOf } from "../base/error.ts";
import { Pace } from "../base/sleep.ts";
import { holds } from "../os/deno_permissions.ts";
import { isComponent, languageOf } from "../syntax/languages.ts";
import { skeletons } from "../syntax/skeleton.ts";
import type { ObservedFile } from "./changes/change.ts";
import type { ServiceContext } from "./context.ts";

const MAX_FILES = 50;
const MAX_LENGTH = 1_000_000;
const MAX_SHOWN = 5;
/** Their grammars reject some correct code, such as macros and newer syntax. */
const UNSURE = ["c", "cpp", "kotlin", "swift", "bash"];

/** Kept, since even a cached `import()` takes time. */
let parser: Promise<[typeof import("./parsing.ts"), typeof import("../syntax/parser.ts")]> | undefined;

/** Says which of these files have gained a syntax error. They are written by now, so it never throws. */
export async function syntaxNotes(context: ServiceContext, files: readonly ObservedFile[]): Promise<string[]> {
  const sources = files.filter(({ path, after }) => languageOf(path, after));
  if (!sources.length || !holds("ffi")) return [];
  const checked = sources.filter(({ after }) => after.length <= MAX_LENGTH).slice(0, MAX_FILES);
  const notes = [];
  try {
    const [{ parsing }, { freeTrees }] =
      await (parser ??= Promise.all([import("./parsing.ts"), import("../syntax/parser.ts")]));
    const pace = new Pace(context.signal);
    for (const { path, before = "", after } of checked) {
      if (pace.due) await pace.rest();
      await freeTrees();
      if (before && !isComponent(path) && await parsing.parseCleanly(context, path, ...skeletons(before, after))) {
        continue;
      }
      const fault = await parsing.newFault(context, path, before, after, languageOf(path, after));
      if (!fault) continue;
      const doubt = UNSURE.includes(languageOf(path, after)!) ? " The parser also rejects some correct code." : "";
      const place = `${context.files.display(path)}:${fault.line}:${fault.column}`;
      notes.push(
        `The change was written, and added a syntax error at ${place} (${fault.message}).${doubt}\n${fault.line}\t${fault.text}`,
      );
    }
  } catch (error) {
    return [...notes, `The change was written, but its syntax was not checked: ${messageOf(error)}`];
  }
  return [
    ...notes.slice(0, MAX_SHOWN),
    ...notes.length > MAX_SHOWN ? [`Files with a new syntax error: ${notes.length} in all.`] : [],
    ...checked.length < sources.length
      ? [`Files too large or too many to check for syntax errors: ${sources.length - checked.length}.`]
      : [],
  ];
}
