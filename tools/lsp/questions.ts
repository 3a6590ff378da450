// The questions of `lsp_query` whose answers are places.
import * as lsp from "vscode-languageserver-protocol";
import { dotted } from "../../core/kit/syntax.ts";
import { ToolError } from "../../core/kit/tool.ts";
import type { Document } from "./documents.ts";
import type { Inquiry } from "./inquiry.ts";
import { inSourceOrder, type Labelled, type LocationAnswer, locationsOf } from "./locations.ts";
import { rangeAt } from "./positions.ts";
import { kindName, reportedSymbols } from "./symbols.ts";
import { definingSpot, positionParams, type Spot } from "./target.ts";

type Question = (inquiry: Inquiry, spot: Spot) => Promise<Labelled[]>;

function places(kind: "definition" | "typeDefinition" | "implementation", wide: boolean): Question {
  return async (inquiry, spot) => {
    // Without its index, clangd knows only the declaration.
    if (wide || inquiry.session.spec.indexesOnCheck) await inquiry.widen(spot.word);
    const answer = await inquiry.askIfAble<LocationAnswer>(
      `${kind}Provider`,
      `textDocument/${kind}`,
      positionParams(spot),
    );
    return locationsOf(answer).sort(inSourceOrder);
  };
}

/** A caller is shown where it makes the call, and a callee where it is defined. */
function calls(direction: "incoming" | "outgoing"): Question {
  return async (inquiry, spot) => {
    await inquiry.widen(spot.word);
    const prepare = "textDocument/prepareCallHierarchy";
    const items = await inquiry.askIfAble<lsp.CallHierarchyItem[]>(
      "callHierarchyProvider",
      prepare,
      positionParams(await definingSpot(inquiry, spot)),
    );
    if (!items?.length) {
      throw new ToolError("symbol_not_found", `${inquiry.server} sees no function at "${spot.word}".`);
    }
    const found: Labelled[] = [];
    for (const item of items) {
      type Call = lsp.CallHierarchyIncomingCall | lsp.CallHierarchyOutgoingCall;
      for (const call of await inquiry.ask<Call[]>(`callHierarchy/${direction}Calls`, { item }) ?? []) {
        const { uri, name, kind, selectionRange } = "from" in call ? call.from : call.to;
        const ranges = "from" in call && call.fromRanges.length ? call.fromRanges : [selectionRange];
        found.push(...ranges.map((range) => ({ uri, range, name, kind: kindName(lsp.SymbolKind, kind) })));
      }
    }
    return found.sort(inSourceOrder);
  };
}

export const QUESTIONS = {
  definition: places("definition", false),
  type_definition: places("typeDefinition", false),
  implementation: places("implementation", true),
  callers: calls("incoming"),
  callees: calls("outgoing"),
};

export async function fileSymbols(inquiry: Inquiry, document: Document): Promise<Labelled[]> {
  await inquiry.loaded();
  return (await reportedSymbols(inquiry, document)).map(({ qualifiedName: name, kind, nameStart }) => (
    { uri: document.uri, range: rangeAt(document.lines, nameStart, nameStart), name, kind }
  ));
}

/** Servers match loosely, so exact names come first. */
export async function projectSymbols(inquiry: Inquiry, symbol: string): Promise<Labelled[]> {
  const query = dotted(symbol).split(".").at(-1)!;
  await inquiry.widen(query);
  const found = await inquiry.askIfAble<lsp.SymbolInformation[]>("workspaceSymbolProvider", "workspace/symbol", {
    query,
  });
  const rank = ({ name }: lsp.SymbolInformation): number => Number(!`.${name}`.endsWith(`.${query}`));
  return (found ?? []).sort((a, b) => rank(a) - rank(b))
    .map(({ location, name, kind }) => ({ ...location, name, kind: kindName(lsp.SymbolKind, kind) }));
}
