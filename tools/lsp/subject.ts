// The symbol that a question about the whole workspace is about, traced to its source.
import { type CodeSymbol, extensionOf, type Mention, parsing } from "../../core/kit/syntax.ts";
import { isWithin } from "../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Inquiry } from "./inquiry.ts";
import { bridgeDeclarations, DECLARATIONS, packageFolder, sourceOfDeclarations } from "./packages.ts";
import { inquireAbout, Pool } from "./pool.ts";
import { offsetAt, pathOf, placeKey, positionAt } from "./positions.ts";
import { definitionsAt, findSpot, type Spot, type Target } from "./target.ts";
import { LIBRARY, linesOf, searchedFolder } from "./word_search.ts";
import { nameAround } from "./words.ts";

export interface Subject {
  word: string;
  /** Where the caller pointed at it. */
  spot?: Spot;
  /** The file that defines it. */
  path: string;
  /** How other code can name it. A parameter is named by a Python call, and an alias has another name at its source. */
  reach: "local" | "parameter" | "member" | "alias" | "global";
  /** The keys of the places that define it. */
  definitions: Set<string>;
  /** It and what holds it, if an outline has them. */
  symbol?: CodeSymbol;
  parent?: CodeSymbol;
  /** The server finds only an import of it, and the inquiry has a caveat that says so. */
  isUntraced?: boolean;
  /** Set once its package's built declarations have been tried as a way to its sources. */
  bridged?: boolean;
}

const MEMBER_KINDS = ["method", "field", "property", "variant"];

/** Runs the work with the server of the project that defines the symbol, which need not be the one that uses it. */
export function inquireAtSource<T>(
  context: ToolContext,
  given: Target & { path: string },
  work: (inquiry: Inquiry, spot: Spot, subject: Subject) => Promise<T>,
): Promise<T> {
  const pool = Pool.of(context);
  const attempt = (target: typeof given, isLast: boolean): Promise<{ result: T } | { next: typeof given }> =>
    inquireAbout(context, target.path, async (inquiry, document) => {
      const spot = await findSpot(inquiry, document, target);
      const { subject, place } = await trace(inquiry, spot);
      const { path, reach } = subject;
      const isOwn = isWithin(searchedFolder(inquiry), path) && !LIBRARY.test(path) &&
        context.scope.permissions.isPathAllowed(path);
      if (!isLast && place && isOwn && reach !== "alias" && !pool.isWith(inquiry, path)) {
        return { next: { path, ...place } };
      }
      return { result: await work(inquiry, spot, subject) };
    });
  return pool.acrossRoots(context, context.files.resolve(given.path), async () => {
    const first = await attempt(given, false);
    return ("result" in first ? first : await attempt(first.next, true) as { result: T }).result;
  });
}

async function trace(inquiry: Inquiry, spot: Spot, bridged?: boolean): Promise<{ subject: Subject; place?: Target }> {
  const { context } = inquiry;
  const { word, document } = spot;
  const found = word && inquiry.can("definitionProvider", "textDocument/definition")
    ? await definitionsIfAny(inquiry, spot)
    : [];
  const start = document.lines.text.lastIndexOf(word, spot.offset);
  const [first] = found.length ? found : [{ uri: document.uri, range: { start: positionAt(document.lines, start) } }];
  const path = pathOf(first.uri) ?? first.uri;
  if (bridged === undefined && path !== document.path && sourceOfDeclarations(path)) {
    return await trace(inquiry, spot, await bridgeDeclarations(inquiry, packageFolder(path)!, word));
  }
  const definitions = new Set([first, ...found].map(({ uri, range }) => placeKey(uri, range.start)));
  const subject: Subject = { word, spot, path, reach: word ? "global" : "local", definitions, bridged };
  const lines = word && pathOf(first.uri) ? await linesOf(inquiry, path) : undefined;
  if (!lines) {
    if (word && /(\.|->)$/.test(document.lines.text.slice(Math.max(0, start - 2), start))) subject.reach = "member";
    return { subject };
  }
  const offset = offsetAt(lines, first.range.start);
  // A module is defined at the start of its file.
  if (nameAround(lines.text, offset) !== word) return { subject: offset ? { ...subject, reach: "alias" } : subject };
  const symbols = await parsing.symbols(context, path, lines.text) ?? [];
  const mentions = await parsing.mentions(context, path, lines.text, word);
  const mention = mentions.find((it) => it.offset === offset);
  subject.symbol = symbols.find((it) => it.nameStart === offset);
  subject.parent = symbols.findLast((it) => it !== subject.symbol && it.start <= offset && offset < it.end);
  subject.reach = reachOf(subject, mention);
  const isImported = found.length
    ? mention?.role === "import"
    : !subject.symbol && mentions.some((it) => it.role === "import");
  if (isImported) {
    subject.isUntraced = true;
    inquiry.caveats.add(
      `${inquiry.server} cannot find where "${word}" is defined. Install or build what ${
        context.files.display(path)
      } imports, or name the definition.`,
    );
  } else if (
    path !== document.path && DECLARATIONS.test(path) && !LIBRARY.test(path) && inquiry.session.isBuildOutput(path)
  ) {
    inquiry.caveats.add(
      `"${word}" leads to ${context.files.display(path)}, which a build wrote. Name it in its source.`,
    );
  }
  return { subject, place: lines.placeOf(offset) };
}

function reachOf({ symbol, parent, path }: Subject, mention?: Mention): Subject["reach"] {
  if (symbol) {
    const isExported = /^(module\.)?exports\./.test(symbol.qualifiedName);
    return MEMBER_KINDS.includes(symbol.kind) && !isExported ? "member" : "global";
  }
  if (mention?.inFunction && mention.isParameter) {
    // A TypeScript constructor's parameter may declare a field.
    return extensionOf(path).startsWith("py") ? "parameter" : parent?.name === "constructor" ? "member" : "local";
  }
  if (mention?.inFunction) return "local";
  return mention?.role === "member" || mention?.role === "key" || parent ? "member" : "global";
}

/** Some servers answer with an error where others find nothing. */
export async function definitionsIfAny(inquiry: Inquiry, spot: Spot): ReturnType<typeof definitionsAt> {
  try {
    return await definitionsAt(inquiry, spot);
  } catch (error) {
    if (error instanceof ToolError && error.code === "server_refused") return [];
    throw error;
  }
}
