import type * as lsp from "vscode-languageserver-protocol";
import { packageCache } from "../../core/kit/processes.ts";
import { Lines } from "../../core/kit/syntax.ts";
import { isWithin, realPath, statIfPresent } from "../../core/kit/system.ts";
import type { Inquiry } from "./inquiry.ts";
import { offsetAt, pathOf } from "./positions.ts";
import { sourceIfReadable } from "./source.ts";

/** A place that a server named, with what it said of it. */
export interface Labelled extends lsp.Location {
  name?: string;
  kind?: string;
}

export interface Place {
  path: string;
  line: number;
  column: number;
  /** The source line. It is absent for a file outside the allowed folders. */
  text?: string;
  name?: string;
  kind?: string;
}

export type LocationAnswer = lsp.Location | (lsp.Location | lsp.LocationLink)[] | null;

/** Whether a server's answer has the name that starts at this offset. */
export type Covers = (path: string, lines: Lines, offset: number) => boolean;

const WINDOW = 100;

export function locationsOf(answer: LocationAnswer): lsp.Location[] {
  return [answer ?? []].flat().map((it) =>
    "targetUri" in it ? { uri: it.targetUri, range: it.targetSelectionRange } : it
  );
}

/** Each place once, without those in denied files and in files that the server has not yet seen go. */
export function visible({ context: { scope } }: Inquiry, locations: Labelled[]): Labelled[] {
  // A confined server fetches dependencies into hanzo's own folder, which is denied as a whole.
  const isHidden = (path: string): boolean =>
    scope.permissions.isDenied(path, false) && !isWithin(packageCache(scope) ?? "/dev/null", path);
  const shown = new Set([...new Set(locations.map(({ uri }) => uri))].filter((uri) => {
    const path = pathOf(uri);
    return !path ||
      (statIfPresent(path) && ![path, realPath(path, "/")].some(isHidden));
  }));
  const keyOf = ({ uri, range: { start }, name }: Labelled): string =>
    `${uri} ${start.line} ${start.character} ${name}`;
  return [...new Map(locations.filter(({ uri }) => shown.has(uri)).map((it) => [keyOf(it), it])).values()];
}

export function coveredBy(locations: lsp.Location[]): Covers {
  const byLine = Map.groupBy(locations, ({ uri, range }) => `${range.start.line} ${pathOf(uri)}`);
  return (path, lines, offset) =>
    byLine.get(`${lines.lineAt(offset)} ${path}`)?.some(({ range }) =>
      offsetAt(lines, range.start) <= offset && offset < offsetAt(lines, range.end)
    ) ?? false;
}

export function inSourceOrder(a: lsp.Location, b: lsp.Location): number {
  if (a.uri !== b.uri) return a.uri < b.uri ? -1 : 1;
  return a.range.start.line - b.range.start.line || a.range.start.character - b.range.start.character;
}

export async function placesOf({ context: { files }, session }: Inquiry, locations: Labelled[]): Promise<Place[]> {
  const sources = new Map<string, Lines | undefined>();
  const places: Place[] = [];
  for (const { uri, range: { start }, name, kind } of locations) {
    const real = pathOf(uri);
    if (real && !sources.has(uri)) {
      const text = session.documents.get(real) ? undefined : await sourceIfReadable(files, real);
      sources.set(uri, text === undefined ? session.documents.get(real)?.lines : new Lines(text));
    }
    const lines = sources.get(uri);
    const place = lines?.placeOf(offsetAt(lines, start)) ?? { line: start.line + 1, column: start.character + 1 };
    const text = lines && excerpt(lines.textOf(start.line), start.character);
    places.push({ path: real ? files.display(real) : uri, ...place, text, name, kind });
  }
  return places;
}

export function describePlace({ path, line, column, text, name, kind }: Place): string {
  const label = name ? ` [${kind} ${name}]` : "";
  return `${path}:${line}:${column}:${label} ${text ?? "(outside the allowed folders)"}`;
}

export function excerpt(line: string, at: number): string {
  if (line.length <= 3 * WINDOW) return line.trim();
  const [start, end] = [Math.max(0, at - WINDOW), at + 2 * WINDOW];
  return `${start ? "…" : ""}${line.slice(start, end).trim().toWellFormed()}${end < line.length ? "…" : ""}`;
}
