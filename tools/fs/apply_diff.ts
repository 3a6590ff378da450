// One file's part of a unified diff: as git applies it, or else by a leniency that the reply names.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { encodingName, TextFile } from "../../core/kit/files.ts";
import { Pace, ToolError } from "../../core/kit/tool.ts";
import { fromByteString, textOf, toByteString } from "./byte_string.ts";
import { ExactFile, lacksContext, sideOf } from "./exact_hunks.ts";
import { editsOf, type FilePatch, type Hunk, LENIENCIES } from "./hunks.ts";
import type { DiffHunk } from "./unified_diff.ts";

export interface Reading {
  /** Whether the whole patch is UTF-8, and so may be meant as text. */
  isText: boolean;
  /** The caller's word for the files' encoding. */
  encoding?: string;
}

const BOM = "\xef\xbb\xbf";
const NOT_ASCII = /[\x80-\xff]/;

export async function applyDiff(file: FilePatch, bytes: Uint8Array, reading: Reading): Promise<Uint8Array> {
  const { path, diff: hunks = [], leniencies } = file;
  const pace = new Pace();
  const exact = new ExactFile(path, toByteString(bytes));
  if (pace.due) await pace.rest();
  const isNumbered = hunks.every(({ starts, miscounted }) => starts && !miscounted);
  const isBlind = lacksContext(hunks) && bytes.length > 0 && hunks.some((hunk) => sideOf(hunk, "-").length === 0);
  const isTranscoded = reading.encoding !== undefined && encodingName(reading.encoding) !== "utf-8";
  // An insertion with no context shows nothing of the file's line endings, so one written by hand takes the file's.
  const applied = isNumbered && !isTranscoded && (file.verbatim || !isBlind) ? exact.apply(hunks) : undefined;
  if (pace.due) await pace.rest();
  if ((!applied || applied.unanchored) && isApplied(file, bytes, isNumbered ? exact : undefined)) {
    throw alreadyApplied(path);
  }
  if (applied) {
    const result = fromByteString(applied.content);
    if (!mixesEncodings(file, bytes, result, reading)) {
      if (applied.unanchored) leniencies.push(LENIENCIES.noContext);
      return result;
    }
    if (file.verbatim) {
      const remedy = "Pass the file's encoding, or utf-8 to write the patch's own bytes.";
      throw new ToolError("unencodable_text", `${path} is not UTF-8, and the patch adds UTF-8 to it. ${remedy}`);
    }
  }
  const text = await TextFile.orRefuse(path, bytes, reading.encoding);
  const result = await text.edited(editsOf(path, text.text, asText(path, hunks, text)));
  if (result.length === bytes.length && result.every((byte, index) => byte === bytes[index])) {
    if (hunks.some((hunk) => sideOf(hunk, "-").join("") !== sideOf(hunk, "+").join(""))) throw alreadyApplied(path);
  }
  if (applied || isTranscoded) leniencies.push(LENIENCIES.transcoded);
  else if (!hunks.every((hunk) => exact.has(sideOf(hunk, "-")))) leniencies.push(LENIENCIES.inexact);
  else if (isNumbered) leniencies.push(LENIENCIES.noContext);
  return result;
}

/** Whether UTF-8 would go into a file in another encoding, with nothing to show that this is meant. */
function mixesEncodings(file: FilePatch, before: Uint8Array, after: Uint8Array, reading: Reading): boolean {
  if (!reading.isText || reading.encoding !== undefined || isUtf8(before) || isUtf8(after)) return false;
  const addsUtf8 = file.diff!.some(({ lines }) => lines.some((line) => line[0] === "+" && NOT_ASCII.test(line)));
  return addsUtf8 && !isBlob(after, file.newBlob);
}

/** Leniency must not let a patch apply twice. */
function isApplied({ diff: hunks = [], newBlob }: FilePatch, bytes: Uint8Array, exact?: ExactFile): boolean {
  if (isBlob(bytes, newBlob)) return true;
  const addsLines = hunks.some(({ lines }) => lines.some((line) => line[0] === "+"));
  if (!exact || !addsLines || lacksContext(hunks)) return false;
  const opposite: Record<string, string> = { "+": "-", "-": "+" };
  const reversed = hunks.map(({ lines, starts, miscounted }): DiffHunk => ({
    lines: lines.map((line) => (opposite[line[0]] ?? line[0]) + line.slice(1)),
    starts: [starts![1], starts![0]],
    miscounted,
  }));
  try {
    return exact.apply(reversed) !== undefined;
  } catch (error) {
    // That the opposite patch is unclear says nothing of this one.
    if (error instanceof ToolError) return false;
    throw error;
  }
}

/** Whether git would give these bytes an id that starts so. */
function isBlob(bytes: Uint8Array, id?: string): boolean {
  return id !== undefined && id.length >= 7 &&
    ["sha1", "sha256"].some((it) =>
      createHash(it).update(`blob ${bytes.length}\0`).update(bytes).digest("hex").startsWith(id)
    );
}

/** It refuses what would be lost in text: bytes that the file's encoding lacks, and its mark. */
function asText(path: string, hunks: readonly DiffHunk[], { encoding, text }: TextFile): Hunk[] {
  const isUnicode = hunks.every(({ lines }) => isUtf8(fromByteString(lines.join("\n"))));
  const hasMark = (mark: "-" | "+"): boolean => hunks.some((hunk) => sideOf(hunk, mark)[0]?.startsWith(BOM));
  const staysOpen = hunks.some(({ lines }) => lines.at(-1)?.[0] === "\\" && lines.at(-2)?.[0] === " ");
  const obstacle = !isUnicode && encoding.name.startsWith("utf-")
    ? "is not UTF-8"
    : hasMark("-") !== hasMark("+")
    ? "changes the byte order mark"
    : staysOpen && text.endsWith("\n")
    ? "says that the file has no last newline"
    : undefined;
  if (obstacle) {
    throw new ToolError("patch_conflict", `The patch of ${path} ${obstacle}, so it must fit exactly, and it does not.`);
  }
  return hunks.map(({ lines, starts }) => {
    const unterminated = lines.filter((_, index) => lines[index + 1]?.[0] === "\\").map((line) => line[0]);
    return {
      lines: lines.filter((line) => line[0] !== "\\").map((line) => textOf(line, isUnicode ? "utf-8" : encoding.name)),
      start: starts?.[0],
      atEnd: unterminated.length > 0,
      finalNewline: unterminated.length > 0 ? unterminated.every((mark) => mark === "-") : undefined,
    };
  });
}

function alreadyApplied(path: string): ToolError {
  return new ToolError("patch_conflict", `${path} already is as the patch would make it, so nothing was changed.`);
}
