import * as lsp from "vscode-languageserver-protocol";
import * as z from "zod";
import { defineTool, type ToolResult } from "../../core/kit/tool.ts";
import { answer } from "./answer.ts";
import type { Inquiry } from "./inquiry.ts";
import { coveredBy, describePlace, type Labelled, placesOf, visible } from "./locations.ts";
import { inquireAbout } from "./pool.ts";
import { pathOf, rangeAt, uriOf } from "./positions.ts";
import { fileSymbols, projectSymbols, QUESTIONS } from "./questions.ts";
import { allReferences } from "./references.ts";
import { inquireAtSource } from "./subject.ts";
import { reportOf, type Survey } from "./survey.ts";
import { kindName } from "./symbols.ts";
import { findSpot, positionParams, requireTarget, type Spot, targetInput } from "./target.ts";
import { nameAround } from "./words.ts";

const ACTIONS = [
  "definition",
  "references",
  "implementation",
  "type_definition",
  "callers",
  "callees",
  "hover",
  "symbols",
  "completion",
] as const;

const input = z.strictObject({
  action: z.enum(ACTIONS).describe("symbols lists the file's own, or with symbol searches the project for that name."),
  path: z.string().describe("A source file."),
  ...targetInput,
  limit: z.int().min(1).max(100_000).default(200).describe("The most results to return."),
  offset: z.int().min(0).default(0).describe("How many results to skip."),
});

type Input = z.output<typeof input>;

/** The `lsp_query` tool: ask a language server about a symbol. */
export const LspQueryTool = defineTool({
  name: "lsp_query",
  description: "Ask a language server about a symbol: its definition, references, callers, type and more. " +
    "Unlike a text search it is right by scope. Name the symbol, or give a position. " +
    "Returns each place with its source line, and says if the answer may be incomplete.",
  effect: "read",
  title: "Navigate code",
  keywords: "where is this used, usages, references, who calls, callers, go to definition, defined, declared, " +
    "implementations, hover, signature, type of, function, class, variable, interface, where used, is used, " +
    "uses of, unused, dead code, call sites, call hierarchy, callees, declaration, jump, subclasses, inherits, " +
    "overrides, documentation for a symbol, docs for a symbol, docstring, return type, comes from, depends on, " +
    "find a symbol",
  timeout: 180,
  stateful: true,
  input,
  cli: {
    positionals: ["action", "path", "symbol"],
    examples: [
      "hanzo lsp query references src/cart.ts Cart.total",
      "hanzo lsp query hover main.go --line 12 --column 8",
    ],
  },
  access: ({ path }) => ({ read: [path] }),
  call(context, given) {
    const { action, path, symbol } = given;
    if (action !== "symbols") requireTarget(given);
    if (action === "references" || action === "callers") {
      return inquireAtSource(context, given, async (inquiry, spot, subject) => {
        const { locations, found } = await allReferences(inquiry, spot, subject);
        if (action === "references") return listing(inquiry, locations, given, spot, found);
        const callers = await QUESTIONS.callers(inquiry, spot);
        const isListed = coveredBy(callers);
        // The server knows no caller in a file that it lacks, so what is called there is given without one.
        const added = found.uses.filter(({ path, lines, offset }) =>
          !isListed(path, lines, offset) && lines.text[offset + spot.word.length] === "("
        ).map(({ path, lines, offset }) => ({ uri: uriOf(path), range: rangeAt(lines, offset, offset) }));
        return listing(inquiry, [...callers, ...added], given, spot, { ...found, mentions: [], total: 0 });
      });
    }
    return inquireAbout(context, path, async (inquiry, document) => {
      if (action === "symbols") {
        return listing(
          inquiry,
          symbol ? await projectSymbols(inquiry, symbol) : await fileSymbols(inquiry, document),
          given,
        );
      }
      const spot = await findSpot(inquiry, document, given);
      if (action === "hover") return hover(inquiry, spot);
      if (action === "completion") return completion(inquiry, spot, given);
      return listing(inquiry, await QUESTIONS[action](inquiry, spot), given, spot);
    });
  },
});

function pageOf<T>(all: T[], { offset, limit }: Input): { page: T[]; more: string[]; counts: object } {
  const truncated = offset + limit < all.length;
  return {
    page: all.slice(offset, offset + limit),
    more: truncated ? [`[${all.length} in all. Use offset ${offset + limit} for more.]`] : [],
    counts: { total: all.length, truncated },
  };
}

async function listing(
  inquiry: Inquiry,
  found: Labelled[],
  given: Input,
  spot?: Spot,
  surveyed?: Survey,
): Promise<ToolResult> {
  const rank = ({ uri }: Labelled): number => Number(!inquiry.session.watch.has(pathOf(uri) ?? ""));
  // The project's own places come before those in libraries.
  const { page, more, counts } = pageOf(visible(inquiry, found).sort((a, b) => rank(a) - rank(b)), given);
  const locations = await placesOf(inquiry, page);
  const subject = !spot ? "" : spot.word ? ` for "${spot.word}"` : ": no name stands at that position";
  const lines = page.length ? locations.map(describePlace) : [`No ${given.action.replace("_", " ")} found${subject}.`];
  const { unjudged = [], notes = [], data } = surveyed ? reportOf(inquiry, surveyed) : {};
  return answer(
    [...lines, ...more, ...unjudged, ...notes],
    { server: inquiry.server, locations, ...counts, ...data },
    inquiry.caveats,
  );
}

async function hover(inquiry: Inquiry, spot: Spot): Promise<ToolResult> {
  const found = await inquiry.askIfAble<lsp.Hover>("hoverProvider", "textDocument/hover", positionParams(spot));
  const parts = [found?.contents ?? []].flat().map((part) => typeof part === "string" ? part : part.value);
  const text = parts.join("\n\n").trim();
  return answer(
    [text || "The server has nothing to say there."],
    { server: inquiry.server, hover: text },
    inquiry.caveats,
  );
}

async function completion(inquiry: Inquiry, spot: Spot, given: Input): Promise<ToolResult> {
  type Found = lsp.CompletionList | lsp.CompletionItem[];
  const found = await inquiry.askIfAble<Found>("completionProvider", "textDocument/completion", positionParams(spot));
  // Servers leave the filtering by what has been typed to their client.
  const typed = nameAround(spot.document.lines.text.slice(0, spot.offset), spot.offset).toLowerCase();
  const order = ({ sortText, label }: lsp.CompletionItem): string => sortText ?? label;
  const items = (Array.isArray(found) ? found : found?.items ?? [])
    .filter(({ filterText, label }) => [filterText, label].some((it) => it?.trim().toLowerCase().startsWith(typed)))
    .sort((a, b) => order(a) < order(b) ? -1 : Number(order(a) > order(b)));
  const { page, more, counts } = pageOf(items, given);
  const completions = page.map(({ label, kind, detail, labelDetails }) => (
    { label: label.trim(), kind: kindName(lsp.CompletionItemKind, kind), detail: detail ?? labelDetails?.description }
  ));
  const lines = completions.map(({ label, kind, detail }) => `${label} [${kind}]${detail ? ` ${detail}` : ""}`);
  const data = { server: inquiry.server, completions, ...counts };
  return answer([...lines.length ? lines : ["No completions found."], ...more], data, inquiry.caveats);
}
