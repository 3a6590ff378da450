// Finds the imports that a move would break, and that the server's edits leave as they are.
import { dirname, resolve } from "node:path";
import { codeOf, languageOf, parsing, wordOffsets } from "../../core/kit/syntax.ts";
import { isWithin, nameOf, parentOf, statIfPresent } from "../../core/kit/system.ts";
import { Pace } from "../../core/kit/tool.ts";
import { manifestIn, Modules, packageFolder, sourceOfDeclarations } from "../lsp/packages.ts";
import { pathOf, placeKey, uriOf } from "../lsp/positions.ts";
import { SCRIPTS, serves } from "../lsp/servers.ts";
import { definitionsIfAny, type Subject } from "../lsp/subject.ts";
import { addMentions, type Sighting, type Survey, survey } from "../lsp/survey.ts";
import { allFiles, filesHolding, isRelated, linesOf, standInFor } from "../lsp/word_search.ts";
import type { Draft } from "./draft.ts";

export interface Move {
  from: string;
  to: string;
}

const ENDING = /(?<=[^/])(\.d)?\.\w+$/;
/** An import of a folder's index from inside it holds no name to search for. */
const ONLY_DOTS = String.raw`["']\.\.?(/\.\.)*/?["']`;

export function stemOf(path: string): string {
  return nameOf(path).replace(ENDING, "");
}

/** All that it finds is `unjudged`. The server has then been shown those files that it can take. */
export async function surveyMove(draft: Draft, move: Move): Promise<Survey> {
  const { inquiry } = draft;
  if (SCRIPTS.includes(inquiry.session.spec.extensions[0])) return await surveyScripts(draft, move);
  // Elsewhere code names a module, and not its path.
  const word = stemOf(move.from);
  const start = { line: 0, character: 0 };
  const definitions = new Set(["", "/mod.rs"].map((it) => placeKey(uriOf(move.from + it), start)));
  const subject: Subject = { word, path: move.from, reach: word === stemOf(move.to) ? "local" : "global", definitions };
  const found = await survey(inquiry, subject, draft.coverage(word.length));
  return { ...found, uses: [], unjudged: [...found.uses, ...found.unjudged] };
}

async function surveyScripts(draft: Draft, move: Move): Promise<Survey> {
  const { inquiry } = draft;
  const { context } = inquiry;
  const stem = stemOf(move.from);
  const folder = packageFolder(move.from);
  const { name } = await manifestIn(inquiry, folder);
  const words = [
    stem,
    ...stem === "index" ? [nameOf(parentOf(move.from))] : [],
    ...typeof name === "string" && name ? [name] : [],
  ];
  const paths = new Set([
    ...(await filesHolding(inquiry, words)).keys(),
    ...stem === "index" ? (await filesHolding(inquiry, [ONLY_DOTS], [])).keys() : [],
    ...(await allFiles(inquiry)).filter((path) => isWithin(move.from, path)),
  ]);
  const found: Survey = { uses: [], unjudged: [], mentions: [], total: 0 };
  const modules = new Modules(inquiry);
  // The server has then pointed an alias at the new place.
  const editsConfig = draft.revisions.some(({ path }) => path.endsWith(".json"));
  const imports = new Set<string>();
  const pace = new Pace(context.signal);
  for (const path of paths) {
    if (pace.due) await pace.rest();
    if (!await isRelated(inquiry, path)) continue;
    const lines = await linesOf(inquiry, path);
    if (!lines) {
      inquiry.caveats.add(`${context.files.display(path)} could not be read.`);
      continue;
    }
    const specifiers = languageOf(path, lines.text)
      ? await parsing.specifiers(context, path, lines.text)
      : [...lines.text.matchAll(/(?<=\b(?:from|import|require)[ (]{1,2}["'])[^"'\n]+/g)].map((it) => ({
        offset: it.index,
        specifier: it[0],
      }));
    for (const { offset, specifier } of specifiers) {
      imports.add(`${lines.lineAt(offset)} ${path}`);
      if (draft.coverage(specifier.length)(path, lines, offset)) continue;
      const sighting = { path, lines, offset };
      const isSuspect = /^\.\.?(\/|$)/.test(specifier)
        ? isBroken(path, specifier, move)
        : words.some((word) => wordOffsets(specifier, word).length) && !await modules.isLibrary(specifier) &&
          await mayLeadInto(draft, sighting, move, editsConfig);
      if (isSuspect) found.unjudged.push(sighting);
    }
  }
  await inquiry.openAll(found.unjudged.map(({ path }) => path).filter((it) => serves(inquiry.session.spec, it)));
  // Paths in configs, mocks and docs. The bare stem would be any word.
  const asPath = [`/${stem}`, ...nameOf(move.from) === stem ? [`${stem}/`] : [nameOf(move.from)]];
  await addMentions(
    inquiry,
    found,
    stem,
    await filesHolding(inquiry, asPath, ["--fixed-strings"]),
    ({ path, lines, offset }) =>
      !imports.has(`${lines.lineAt(offset)} ${path}`) &&
      asPath.some((it) => lines.text.startsWith(it, offset - Number(it[0] === "/"))),
  );
  return found;
}

/** Whether a relative import would lead elsewhere after the move. */
function isBroken(importer: string, specifier: string, { from, to }: Move): boolean {
  const moved = (path: string): string => isWithin(from, path) ? to + path.slice(from.length) : path;
  const spellings = (base: string): string[] => {
    const bare = base.replace(/\.[cm]?jsx?$/, "");
    return [
      base,
      ...[bare, `${base}/index`].flatMap((it) =>
        [...SCRIPTS, "d.ts", "json", "vue"].map((ending) => `${it}.${ending}`)
      ),
    ];
  };
  const written = specifier.replace(/\?.*/, "");
  const target = spellings(resolve(dirname(importer), written)).find((it) => statIfPresent(it)?.isFile);
  return target !== undefined && !spellings(resolve(dirname(moved(importer)), written)).includes(moved(target));
}

/** For an alias or a package's name, which only a server can follow. */
async function mayLeadInto(
  { inquiry }: Draft,
  { path, lines, offset }: Sighting,
  { from }: Move,
  editsConfig: boolean,
): Promise<boolean> {
  const shown = serves(inquiry.session.spec, path) ? path : standInFor(inquiry, path, lines.text);
  if (!shown || inquiry.isOutOfTime) return true;
  const document = shown === path
    ? inquiry.session.documents.set(path, lines.text)
    : inquiry.pretend(shown, codeOf(path, lines.text));
  const targets = (await definitionsIfAny(inquiry, { document, offset, word: "" })).map(({ uri }) => pathOf(uri) ?? uri)
    .filter((it) => it !== shown);
  if (shown !== path) inquiry.stopPretending(shown);
  return !targets.length || targets.some((target) => {
    const source = sourceOfDeclarations(target) ?? target;
    return isWithin(from, source) && (source !== target || !editsConfig);
  });
}
