// The format that OpenAI's models write: `*** Begin Patch`, a section a file, and `*** End Patch`.
import { type FilePatch, type Hunk, invalidPatch } from "./hunks.ts";

export function parseBeginPatch(patch: string): FilePatch[] {
  const lines = patch.split("\n");
  const begin = lines.findIndex((line) => line.trim() === "*** Begin Patch");
  const end = lines.findLastIndex((line) => line.trim() === "*** End Patch");
  if (end < begin) throw invalidPatch("The patch has no `*** End Patch` line, so it may have been cut short.");
  const files: FilePatch[] = [];
  for (let at = begin + 1; at < end; at++) {
    const line = lines[at];
    const heading = /^\*\*\* (Add|Update|Delete) File: (.+)$/.exec(line.trimEnd());
    if (heading) {
      const action = heading[1].toLowerCase() as FilePatch["action"];
      files.push({ action, path: heading[2].trim(), hunks: action === "delete" ? undefined : [], leniencies: [] });
    } else if (!isPadding(lines, at) && !addLine(files.at(-1), line)) {
      const expected = "Each line of a file's section starts with a space, - or + (only + in a new file).";
      throw invalidPatch(`Line ${at + 1} of the patch is not understood: ${line.slice(0, 200)}\n${expected}`);
    }
  }
  for (const { action, path, destination, hunks = [] } of files) {
    if (action === "update" && (hunks.some(({ lines }) => lines.length === 0) || (!destination && !hunks.length))) {
      throw invalidPatch(`The patch has an empty hunk for ${path}.`);
    }
  }
  return files;
}

/** An empty line is context that lost its space, unless it only sets a heading apart. */
function isPadding(lines: string[], at: number): boolean {
  if (lines[at] !== "") return false;
  let [before, after] = [at, at];
  while (lines[before] === "") before--;
  while (lines[after] === "") after++;
  return /^\s*\*\*\* /.test(lines[before]) || /^(@@|\s*\*\*\* )/.test(lines[after]);
}

function addLine(file: FilePatch | undefined, line: string): boolean {
  if (!file?.hunks) return false;
  const { hunks } = file;
  const current = (): Hunk => hunks.at(-1) ?? hunks[hunks.push({ lines: [] }) - 1];
  if (file.action === "add") return /^(\+|$)/.test(line) && current().lines.push(line || "+") > 0;
  if (line.startsWith("*** Move to: ")) {
    file.destination = line.slice("*** Move to: ".length).trim();
  } else if (line.trimEnd() === "*** End of File") {
    current().atEnd = true;
  } else if (line.startsWith("@@")) {
    if (current().lines.length > 0) hunks.push({ lines: [] });
    const anchor = line.replace(/^@@( -\d+(,\d+)? \+\d+(,\d+)? @@)?/, "").replace(/@@\s*$/, "").trim();
    if (anchor) (current().anchors ??= []).push(anchor);
  } else if (/^([ +-]|$)/.test(line)) {
    current().lines.push(line || " ");
  } else {
    return false;
  }
  return true;
}
