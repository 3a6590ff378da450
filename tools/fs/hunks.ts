import { splitLines, type TextEdit, withoutEnding } from "../../core/kit/files.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { describeNearest, describePlaces } from "./nearest_lines.ts";
import type { DiffHunk } from "./unified_diff.ts";

export interface Hunk {
  /** Each starts with a space, `-` or `+`. */
  lines: string[];
  /** The index of its first old line, if the patch says. */
  start?: number;
  /** Lines that come before it, such as a function's heading. */
  anchors?: string[];
  atEnd?: boolean;
  /** Whether the file ends with a newline afterwards, if the patch says. */
  finalNewline?: boolean;
}

/** What a patch does to one file, in either format. */
export interface FilePatch {
  action: "add" | "update" | "delete" | "copy";
  path: string;
  destination?: string;
  /** Of the `*** Begin Patch` format, as text. */
  hunks?: Hunk[];
  /** Of a unified diff, as bytes. */
  diff?: DiffHunk[];
  executable?: boolean;
  /** A program made the diff from real files, so its bytes are meant as they are. */
  verbatim?: boolean;
  /** The start of git's id for the result. */
  newBlob?: string;
  /** Those that it has needed so far. */
  leniencies: string[];
}

/** Every way in which a unified diff may apply where `git apply` refuses it or reads it otherwise. */
export const LENIENCIES = {
  crlf: "the patch was saved with CRLF, and was read with LF",
  unprefixed: "names without a/ and b/ were taken whole",
  otherName: "of two names, the one that exists was taken",
  link: "a symbolic link was followed",
  unnumbered: "hunks without line numbers were placed by their text",
  miscounted: "wrong line counts were corrected",
  noContext: "a hunk that lacks context on one side, or shares it, was placed by its line number or text",
  inexact: "lines differ from the file's in line endings, trailing whitespace, byte order mark or encoding",
  transcoded: "new text was written in the file's encoding",
  unstated: "deleted although the patch does not state the content",
};

export function ambiguousHunk(name: string, lines: readonly string[], places: readonly number[]): ToolError {
  const cause = `${name} fits in ${Math.max(2, places.length)} places. Give it more context.`;
  return new ToolError("patch_conflict", `${cause}\n${describePlaces(lines, places)}`);
}

export function invalidPatch(message: string): ToolError {
  return new ToolError("invalid_patch", message);
}

/** The edits that the hunks come to. Context lines are never rewritten. */
export function editsOf(path: string, text: string, hunks: readonly Hunk[]): TextEdit[] {
  const whole = splitLines(text);
  const lines = whole.map(withoutEnding);
  const offsets = [0];
  for (const line of whole) offsets.push(offsets.at(-1)! + line.length);
  // A patch that spells out CRs means its line endings exactly.
  const exact = hunks.some((hunk) => hunk.lines.some((line) => line.endsWith("\r")));
  const edits: TextEdit[] = [];
  let [cursor, drift] = [0, 0];
  for (const [number, hunk] of hunks.entries()) {
    cursor = locate(lines, hunk, cursor, drift, `Hunk ${number + 1} of ${path}`);
    drift = cursor - (hunk.start ?? cursor);
    let run: TextEdit | undefined;
    for (const line of hunk.lines) {
      if (line[0] === " ") run = undefined;
      else if (!run) edits.push(run = { start: offsets[cursor], end: offsets[cursor], text: "", exact });
      if (line[0] === "+") run!.text += `${run!.start === 0 && run!.text === "" ? bare(line) : line.slice(1)}\n`;
      else cursor++;
      if (line[0] === "-") run!.end = offsets[cursor];
    }
  }
  const last = edits.findLast((edit) => edit.end === text.length);
  if (last) settleEnd(last, text, hunks.findLast((hunk) => hunk.finalNewline !== undefined)?.finalNewline);
  return edits;
}

/** Without the mark, and without the byte order mark that git shows as part of a first line. */
function bare(line: string): string {
  return line.slice(line[1] === "\ufeff" ? 2 : 1);
}

/** A file keeps or lacks its last newline as before, unless the patch says otherwise. */
function settleEnd(edit: TextEdit, text: string, stated?: boolean): void {
  const had = text === "" || /[\r\n]/.test(text.at(-1)!);
  if (!had && edit.start === text.length) edit.text = `\n${edit.text}`;
  if (stated ?? had) return;
  if (edit.text !== "") edit.text = edit.text.slice(0, -1);
  else edit.start = withoutEnding(text.slice(0, edit.start)).length;
}

/** Where a hunk's old lines are: at its stated line, or else at the only place that they can be. */
function locate(lines: string[], hunk: Hunk, cursor: number, drift: number, name: string): number {
  const old = hunk.lines.filter((line) => line[0] !== "+").map((line) => bare(line).replace(/\r$/, ""));
  const from = (hunk.anchors ?? []).reduce((after, anchor) => findAnchor(lines, anchor, after, name) + 1, cursor);
  if (old.length === 0) {
    const at = hunk.start === undefined
      ? (hunk.anchors?.length && !hunk.atEnd ? from : lines.length)
      : hunk.start + drift;
    if (at >= 0 && at <= lines.length) return at;
    throw new ToolError("patch_conflict", `${name} starts at line ${at + 1}, but the file has ${lines.length} lines.`);
  }
  for (const same of [(a: string, b: string) => a === b, (a: string, b: string) => a.trimEnd() === b.trimEnd()]) {
    const fits = (at: number): boolean =>
      at >= 0 && (hunk.atEnd ? at + old.length === lines.length : at + old.length <= lines.length) &&
      old.every((line, index) => same(line, lines[at + index]));
    const stated = hunk.start === undefined ? undefined : [hunk.start + drift, hunk.start].find(fits);
    if (stated !== undefined) return stated;
    const all = [...lines.keys()].filter(fits);
    // The anchor may be repeated as the first line of context.
    const later = all.filter((at) => at >= (hunk.anchors?.length ? from - 1 : from));
    if (hunk.anchors?.length && later.length > 0) return later[0];
    const places = later.length > 0 || hunk.anchors?.length ? later : all;
    if (places.length === 1) return places[0];
    if (places.length > 1) throw ambiguousHunk(name, lines, places);
  }
  throw new ToolError("patch_conflict", `${name} does not fit, so nothing was changed. ${describeNearest(lines, old)}`);
}

function findAnchor(lines: string[], anchor: string, from: number, name: string): number {
  for (const start of [from, 0]) {
    for (const matches of [(line: string) => line.trim() === anchor, (line: string) => line.includes(anchor)]) {
      const at = lines.findIndex((line, index) => index >= start && matches(line));
      if (at !== -1) return at;
    }
  }
  throw new ToolError(
    "patch_conflict",
    `${name} follows "${anchor}", which is not there. ${describeNearest(lines, [anchor])}`,
  );
}
