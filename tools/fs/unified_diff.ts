import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { messageOf } from "../../core/kit/tool.ts";
import { type FilePatch, type Hunk, invalidPatch } from "./hunks.ts";

/** Stands for the line number of a hunk whose heading is a bare `@@`. */
const UNSTATED = 999_999_999;
const NO_FILE = "/dev/null";

export function parseUnifiedDiff(patch: string, strip?: number): FilePatch[] {
  if (/^(GIT binary patch|Binary files .* differ)$/m.test(patch)) {
    throw invalidPatch("The patch changes a binary file, which only `git apply` can do.");
  }
  const counted = recount(patch.replace(/\n$/, "").split("\n"));
  let sections: StructuredPatch[];
  try {
    sections = parsePatch(`${counted.join("\n")}\n`);
  } catch (error) {
    throw invalidPatch(`The patch is not a valid unified diff: ${messageOf(error)}`);
  }
  return sections.filter(({ hunks, isGit }) => hunks.length > 0 || isGit).map((section) => filePatchOf(section, strip));
}

/** Models and hands miscount lines, so each heading is given the counts of the lines that follow it. */
function recount(lines: string[]): string[] {
  const counted: string[] = [];
  for (let at = 0; at < lines.length;) {
    if (!lines[at].startsWith("@@")) {
      counted.push(lines[at++]);
      continue;
    }
    const heading = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(lines[at]);
    const stated = heading && [Number(heading[2] ?? 1), Number(heading[4] ?? 1)];
    const first = ++at;
    while (at < lines.length && /^([ +\\-]|$)/.test(lines[at]) && !isHeading(lines, at)) at++;
    const body = lines.slice(first, at);
    // What follows a hunk may be blank lines, or the signature of `git format-patch`.
    const isSpare = (line?: string): boolean => line === "" || (line === "-- " && stated !== null);
    while (isSpare(body.at(-1)) && (!stated || sizeOf(body)[0] > stated[0])) body.pop();
    const [old, added] = sizeOf(body);
    if (stated?.join() !== [old, added].join()) refuseIfBroken(lines, at, body, stated);
    const start = heading ? Number(heading[1]) : UNSTATED;
    counted.push(`@@ -${start},${old} +${heading?.[3] ?? 1},${added} @@`);
    for (const line of body) counted.push(line || " ");
  }
  return counted;
}

function isHeading(lines: string[], at: number): boolean {
  return /^(@@|diff |Index: )/.test(lines[at]) ||
    (lines[at].startsWith("--- ") && lines[at + 1]?.startsWith("+++ ") && lines[at + 2]?.startsWith("@@"));
}

function sizeOf(body: string[]): number[] {
  return ["+", "-"].map((other) => body.filter((line) => line[0] !== other && line[0] !== "\\").length);
}

/** Wrong counts are forgiven, but not where they show that a part of the hunk would be lost. */
function refuseIfBroken(lines: string[], end: number, body: string[], stated: number[] | null): void {
  for (let at = end; at < lines.length && !isHeading(lines, at); at++) {
    if (!/^[+-]/.test(lines[at])) continue;
    throw invalidPatch(
      `Line ${end + 1} of the patch is in a hunk, but starts with none of space, - and +: ${lines[end].slice(0, 200)}`,
    );
  }
  const short = stated && sizeOf(body).some((size, side) => size < stated[side]);
  if (body.length === 0 || (short && end === lines.length && body.at(-1)![0] !== " ")) {
    throw invalidPatch(
      `The hunk that ends at line ${end} has fewer lines than its heading says, so it may be cut short.`,
    );
  }
}

function filePatchOf(section: StructuredPatch, strip?: number): FilePatch {
  const { oldFileName, newFileName, oldMode, newMode } = section;
  if (!oldFileName || !newFileName) throw invalidPatch("A hunk has no `--- old` and `+++ new` lines to name its file.");
  if ([oldMode, newMode].some((mode) => mode && !mode.startsWith("100"))) {
    throw invalidPatch(`The patch changes the link or submodule ${newFileName}, which only \`git apply\` can do.`);
  }
  const depth = strip ?? (hasPrefixes(oldFileName, newFileName) ? 1 : 0);
  const [from, to] = [oldFileName, newFileName].map((name) => name.split("/").slice(depth).join("/"));
  const hunks = section.hunks.map(hunkOf);
  const mode = newMode === undefined ? undefined : parseInt(newMode, 8) & 0o777;
  if (section.isCreate || oldFileName === NO_FILE || isEpoch(section.oldHeader, hunks, "+")) {
    if (!hunks.every(({ lines }) => lines.every((line) => line[0] === "+"))) {
      throw invalidPatch(`${to} is a new file, so each of its lines must start with +.`);
    }
    return { action: "add", path: to, hunks, mode: mode === 0o644 ? undefined : mode };
  }
  if (section.isDelete || newFileName === NO_FILE || isEpoch(section.newHeader, hunks, "-")) {
    return { action: "delete", path: from, hunks: hunks.length > 0 ? hunks : undefined };
  }
  if (section.isCopy) return { action: "copy", path: from, destination: to, hunks, mode };
  if (section.isRename) return { action: "update", path: from, destination: to, hunks, mode };
  // `diff -u a.orig a` names one file twice, and patch(1) takes the shorter name too.
  return { action: "update", path: to.length < from.length ? to : from, hunks, mode };
}

/** git's `a/` and `b/`, or the other letters of diff.mnemonicPrefix. */
function hasPrefixes(from: string, to: string): boolean {
  const [old, current] = [/^[acio]\//.test(from), /^[biw]\//.test(to)];
  return from === NO_FILE ? current : to === NO_FILE ? old : old && current && from[0] !== to[0];
}

/** `diff -N` dates an absent file to 1970, in the local time zone. */
function isEpoch(time: string | undefined, hunks: Hunk[], mark: string): boolean {
  return /^(1970-01-01|1969-12-31) /.test(time ?? "") &&
    hunks.every(({ lines }) => lines.every((it) => it[0] === mark));
}

function hunkOf({ lines, oldStart }: StructuredPatchHunk): Hunk {
  const unterminated = lines.filter((_, index) => lines[index + 1]?.[0] === "\\").map((line) => line[0]);
  return {
    lines: lines.filter((line) => line[0] !== "\\"),
    start: oldStart >= UNSTATED ? undefined : Math.max(0, oldStart - 1),
    atEnd: unterminated.length > 0,
    finalNewline: unterminated.length > 0 ? unterminated.every((mark) => mark === "-") : undefined,
  };
}
