// The protocol counts lines and UTF-16 units from 0, and names files by URI.
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Position, Range } from "vscode-languageserver-protocol";
import type { Lines } from "../../core/kit/syntax.ts";

export function uriOf(path: string): string {
  return pathToFileURL(path).href;
}

/** `undefined` for what is not a file, such as a library inside the server. */
export function pathOf(uri: string): string | undefined {
  return uri.startsWith("file:") ? fileURLToPath(uri) : undefined;
}

export function positionAt(lines: Lines, offset: number): Position {
  const line = lines.lineAt(offset);
  return { line, character: offset - lines.startOf(line) };
}

export function rangeAt(lines: Lines, start: number, end: number): Range {
  return { start: positionAt(lines, start), end: positionAt(lines, end) };
}

/** A character past the end of its line means that end. */
export function offsetAt(lines: Lines, { line, character }: Position): number {
  return Math.min(lines.startOf(line) + character, lines.endOf(line));
}

/** Equal for one place, however the server has spelled its URI. */
export function placeKey(uri: string, { line, character }: Position): string {
  return `${pathOf(uri) ?? uri}:${line}:${character}`;
}
