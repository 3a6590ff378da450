// Splits a unified diff into files and hunks. Its lines are byte strings.
import type { Pace } from "../../core/kit/tool.ts";
import { textOf } from "./byte_string.ts";
import { diffHeaderOf, type Exists } from "./diff_header.ts";
import { type FilePatch, invalidPatch, LENIENCIES } from "./hunks.ts";

/** A hunk as the diff has it. */
export interface DiffHunk {
  /** Each starts with a space, `-`, `+` or the `\` of a missing newline. */
  lines: string[];
  /** The index of its first line, before and after the patch. A bare `@@` states neither. */
  starts?: [old: number, current: number];
  miscounted: boolean;
}

interface Section {
  header: string[];
  hunks: DiffHunk[];
}

const HEADING = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const IN_HUNK = /^([ +\\-]|$)/;
const GIT_HEADER = /^((old|new|deleted file|new file) mode|(rename|copy) (from|to)|((dis)?similarity )?index) /;

export async function parseUnifiedDiff(
  lines: string[],
  exists: Exists,
  pace: Pace,
  strip?: number,
): Promise<FilePatch[]> {
  if (lines.some((line) => /^(GIT binary patch|Binary files .* differ)$/s.test(line))) {
    throw invalidPatch("The patch changes a binary file, which only `git apply` can do.");
  }
  const sections = (await sectionsOf(lines, pace)).filter(({ header, hunks }) =>
    hunks.length > 0 || header[0].startsWith("diff --git ")
  );
  return await pace.map(sections, ({ header, hunks }) => {
    const file = diffHeaderOf(header, hunks, exists, strip);
    if (hunks.some(({ starts }) => !starts)) file.leniencies.push(LENIENCIES.unnumbered);
    if (hunks.some(({ miscounted }) => miscounted)) file.leniencies.push(LENIENCIES.miscounted);
    return { ...file, diff: hunks };
  });
}

async function sectionsOf(lines: string[], pace: Pace): Promise<Section[]> {
  const sections: Section[] = [];
  const namesAt = (at: number): boolean => lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ");
  for (let at = 0; at < lines.length;) {
    if (pace.due) await pace.rest();
    const first = at;
    if (lines[at].startsWith("@@")) {
      if (sections.length === 0) throw invalidPatch("A hunk has no `--- old` and `+++ new` lines to name its file.");
      at = readHunk(lines, at, sections.at(-1)!.hunks);
      continue;
    }
    if (lines[at].startsWith("diff --git ")) { for (at++; GIT_HEADER.test(lines[at] ?? "");) at++; }
    if (namesAt(at)) at += 2;
    if (at > first) sections.push({ header: lines.slice(first, at), hunks: [] });
    else if (/^(---|\+\+\+) /.test(lines[at++]) && lines[at]?.startsWith("@@")) {
      throw invalidPatch(`The hunk at line ${at + 1} needs both a \`--- old\` and a \`+++ new\` line before it.`);
    }
  }
  return sections;
}

/** Adds the hunk whose heading is at that line, and says where it ends. Models and hands miscount lines. */
function readHunk(lines: string[], at: number, hunks: DiffHunk[]): number {
  const heading = HEADING.exec(lines[at]);
  const stated = heading && [Number(heading[2] ?? 1), Number(heading[4] ?? 1)];
  const first = at + 1;
  let end = (stated && countedEnd(lines, first, stated)) ?? first;
  while (end < lines.length && IN_HUNK.test(lines[end]) && !isHeading(lines, end)) end++;
  const body = lines.slice(first, end);
  let [old, added] = sizeOf(body);
  // What follows a hunk may be blank lines, or the signature of `git format-patch`.
  const isSpare = (line?: string): boolean => line === "" || (stated !== null && /^(-- | [ \t]*)$/.test(line ?? ""));
  for (; isSpare(body.at(-1)) && (!stated || old > stated[0]); old--) added -= Number(body.pop() !== "-- ");
  const miscounted = stated !== null && (stated[0] !== old || stated[1] !== added);
  if (miscounted || !stated) refuseIfBroken(lines, end, body, stated);
  const index = (line: string, count: number): number => Math.max(0, Number(line) - Number(count > 0));
  hunks.push({
    lines: body.map((line) => line || " "),
    starts: heading ? [index(heading[1], old), index(heading[3], added)] : undefined,
    miscounted,
  });
  return end;
}

/** Where the hunk ends if its counts are right. Only they tell a removed `-- x` and an added `++ y` from two names. */
function countedEnd(lines: string[], at: number, [old, added]: number[]): number | undefined {
  for (; old > 0 || added > 0; at++) {
    const mark = lines[at]?.charAt(0);
    if (mark === undefined || !IN_HUNK.test(mark)) return undefined;
    old -= Number(mark !== "+" && mark !== "\\");
    added -= Number(mark !== "-" && mark !== "\\");
  }
  return old === 0 && added === 0 && !(lines[at]?.startsWith("+++ ") && isHeading(lines, at - 1)) ? at : undefined;
}

function isHeading(lines: string[], at: number): boolean {
  return /^(@@|diff |Index: )/.test(lines[at]) ||
    (lines[at].startsWith("--- ") && lines[at + 1]?.startsWith("+++ ") && lines[at + 2]?.startsWith("@@"));
}

function sizeOf(body: string[]): number[] {
  return ["+", "-"].map((other) =>
    body.reduce((size, line) => size + Number(line[0] !== other && line[0] !== "\\"), 0)
  );
}

/** Wrong counts are forgiven, but not where they show that a part of the hunk would be lost. */
function refuseIfBroken(lines: string[], end: number, body: string[], stated: number[] | null): void {
  for (let at = end; at < lines.length && !isHeading(lines, at); at++) {
    if (!/^[+-]/.test(lines[at])) continue;
    const line = textOf(lines[end]).slice(0, 200);
    throw invalidPatch(`Line ${end + 1} of the patch is in a hunk, but starts with none of space, - and +: ${line}`);
  }
  const short = stated && sizeOf(body).some((size, side) => size < stated[side]);
  if (body.length === 0 || (short && end === lines.length && body.at(-1)![0] !== " ")) {
    throw invalidPatch(
      `The hunk that ends at line ${end} has fewer lines than its heading says, so it may be cut short.`,
    );
  }
}
