import type * as lsp from "vscode-languageserver-protocol";
import * as z from "zod";
import { changedSpan, Lines, parsing } from "../../core/kit/syntax.ts";
import { defineTool, Pace, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { NAME, occurrences } from "../lsp/words.ts";
import { actionsAt, addAction, notOffered } from "./actions.ts";
import type { Draft, Revision } from "./draft.ts";
import { accessOf, carryOut, commonInput, REFACTORING } from "./refactoring.ts";
import { addRename, nameInput, refuseCapture } from "./renaming.ts";
import { selectedSpan, selectionInput } from "./selection.ts";

/** What servers call each kind in an action's title, best first. Several give all their extractions one kind. */
const NOUNS = { function: ["function", "method", "inner function"], variable: ["variable", "constant"] };
const FIRST_NOUN = /\b(inner function|function|method|variable|constant|field|type|interface|module|static)\b/;

/** The `refactor_extract` tool. */
export const RefactorExtractTool = defineTool({
  ...REFACTORING,
  name: "refactor_extract",
  title: "Extract code",
  keywords: "split a function, helper, factor out, pull out, method, constant, break up, long function, " +
    "own function, separate function, into a function, into a variable, duplicated",
  description: "Extract statements into a function, or an expression into a variable, through the language server. " +
    "Select the code by its text or its lines. Returns the diff. undo takes it back.",
  input: z.strictObject({
    ...commonInput,
    kind: z.enum(["function", "variable"]).describe("What to make of the code."),
    name: nameInput.optional().describe("Its name. Otherwise the server chooses one."),
    ...selectionInput,
  }),
  cli: {
    positionals: ["kind", "path", "name"],
    examples: [
      "hanzo refactor extract function src/cart.ts applyDiscount --line 14 --end-line 19",
      "hanzo refactor extract variable main.go area --text 'w * h'",
    ],
  },
  access: accessOf,
  call(context, given) {
    const { kind, name, text, line, preview } = given;
    if (text === undefined && line === undefined) {
      throw new ToolError("invalid_input", "Give text, or line and end_line.");
    }
    return carryOut(context, given, async (draft, document) => {
      const offered = await actionsAt(draft.inquiry, document, selectedSpan(document.lines, given), "refactor");
      const fitting = NOUNS[kind].flatMap((noun) => offered.filter((action) => nounOf(action) === noun));
      const action = fitting.find((it) => !it.disabled);
      if (!action) throw notOffered(draft.inquiry, `extract a ${kind}`, offered, fitting);
      await addAction(draft, action, preview);
      const revision = draft.revisions.find(({ path }) => path === document.path);
      if (!revision) throw notOffered(draft.inquiry, `extract a ${kind}`, [], []);
      if (name) await giveName(draft, revision, kind, name);
      return `Extracted ${name ? `the ${kind} ${name}` : `a ${kind}`}`;
    });
  },
});

function nounOf({ title, kind }: lsp.CodeAction): string | undefined {
  return /^extract/i.test(title) && !kind?.endsWith("-all") ? FIRST_NOUN.exec(title)?.[0] : undefined;
}

/** The server picks a name of its own, so it is shown its result and asked for a rename. */
async function giveName(draft: Draft, revision: Revision, kind: string, name: string): Promise<void> {
  const { context } = draft.inquiry;
  const made = (kind === "function" ? await newFunction(context, revision) : undefined) ??
    await newName(context, revision);
  if (!made) {
    throw new ToolError(
      "unsupported",
      `The name that ${draft.inquiry.server} chose cannot be told. Leave name out, then rename.`,
    );
  }
  if (made.word === name) return;
  const { path, text } = revision;
  const document = draft.inquiry.pretend(path, text);
  await addRename(draft, { document, ...made }, name);
  await refuseCapture(draft, name);
}

type Made = { word: string; offset: number } | undefined;

async function newFunction(context: ToolContext, { path, original = "", text }: Revision): Promise<Made> {
  const known = new Set((await parsing.symbols(context, path, original))?.map((it) => it.qualifiedName));
  const added = (await parsing.symbols(context, path, text))?.find((it) =>
    !known.has(it.qualifiedName) && /function|method/.test(it.kind)
  );
  return added && { word: added.name, offset: added.nameStart };
}

/** The name that has gained a declaration and a use. */
async function newName(context: ToolContext, { path, original = "", text }: Revision): Promise<Made> {
  const { start, newEnd } = changedSpan(original, text);
  const gains = new Map(text.slice(Math.max(0, start - 100), newEnd + 100).match(NAME)?.map((word) => [word, 0]));
  const pace = new Pace(context.signal);
  for (const [whole, sign] of [[text, 1], [original, -1]] as const) {
    await pace.map(whole.matchAll(NAME), ([word]) => gains.has(word) && gains.set(word, gains.get(word)! + sign));
  }
  const gained = [...gains.keys()].filter((word) => gains.get(word)! >= 2);
  if (gained.length !== 1) return undefined;
  const [word] = gained;
  const offset = (await occurrences(context, { path, lines: new Lines(text) }, word)).find((it) =>
    it + word.length > start
  );
  return offset === undefined ? undefined : { word, offset };
}
