import { formatPatch, type StructuredPatchHunk } from "diff";
import { Pace } from "../../base/sleep.ts";
import { changedRuns, linesOf, type Run } from "../../os/line_runs.ts";
import { lstatIfPresent } from "../../os/paths.ts";
import { firstEnding, TextFile } from "../../os/text_file.ts";
import type { Files } from "../files.ts";
import type { Content, PlannedAction } from "./action.ts";
import type { ObservedFile } from "./change.ts";

const CONTEXT = 3;
const LINES_AT_ONCE = 4096;
const MAX_DIFFED_BYTES = 16 * 1024 * 1024;

export interface Described {
  diff: string;
  /** The text files that the steps write. */
  texts: ObservedFile[];
  /** Which files a write gives another encoding or line ending. A model sees neither. */
  notes: string[];
}

/** It reads what the steps will replace, so it must run before they do. */
export async function describeSteps(steps: readonly PlannedAction[], files: Files): Promise<Described> {
  const described: Described = { diff: "", texts: [], notes: [] };
  const pace = new Pace(files.signal);
  for (const step of steps) {
    const name = files.display(step.path);
    if (step.kind === "mkdir" && !step.implied) described.diff += `Make the folder ${name}\n`;
    if (step.kind === "chmod") described.diff += `Set the mode of ${name} to ${step.mode.toString(8)}\n`;
    if (step.kind === "move") {
      const to = files.display(step.destination);
      described.diff += formatPatch({ ...headers(name, to), hunks: [], isGit: true, isRename: true });
    }
    if (step.staged || (step.content === undefined && step.previous === undefined)) continue;
    if (pace.due) await pace.rest();
    const [before, after] = [await textOf(step.previous, step.encoding), await textOf(step.content, step.encoding)];
    if (before === null || after === null) {
      const verb = after === undefined ? "Remove" : before === undefined ? "Create" : "Replace";
      described.diff += `${verb} ${name} (${step.size ?? step.saved ?? 0} bytes, not shown as text)\n`;
      continue;
    }
    const isGit = step.kind === "put" && step.mode !== undefined && step.mode !== step.previous_mode;
    const modes = isGit
      ? { isGit, isCreate: before === undefined, oldMode: gitMode(step.previous_mode), newMode: gitMode(step.mode) }
      : {};
    const names = headers(before === undefined ? undefined : name, after === undefined ? undefined : name);
    const hunks = await hunksBetween(before?.text ?? "", after?.text ?? "", pace);
    if (pace.due) await pace.rest();
    const patch = formatPatch({ ...names, ...modes, hunks });
    described.diff += patch.replace(/^=+\n/, "");
    if (after) described.texts.push({ path: step.path, before: before?.text, after: after.text });
    const rewritten = step.content instanceof Uint8Array && !step.encoding && before && after;
    if (rewritten && formOf(before) !== formOf(after)) {
      described.notes.push(`${name} goes from ${formOf(before)} to ${formOf(after)}.`);
    }
  }
  return described;
}

function formOf({ encoding: { name, bom }, text }: TextFile): string {
  return name + (bom ? " with a byte order mark" : "") + (firstEnding(text) === "\r\n" ? " (CRLF)" : "");
}

function gitMode(mode?: number): string | undefined {
  return mode === undefined ? undefined : (0o100000 | mode).toString(8);
}

function headers(
  from?: string,
  to?: string,
): { oldFileName: string; newFileName: string; oldHeader: undefined; newHeader: undefined } {
  const label = (side: string, name?: string): string =>
    name === undefined ? "/dev/null" : name.startsWith("/") ? name : `${side}/${name}`;
  return { oldFileName: label("a", from), newFileName: label("b", to), oldHeader: undefined, newHeader: undefined };
}

/** `null` for a folder, a link, and a file that is binary or too large. */
async function textOf(content?: Content, encoding?: string): Promise<TextFile | null | undefined> {
  if (content === undefined) return undefined;
  if (typeof content === "string") {
    const info = lstatIfPresent(content);
    return info?.isFile && info.size <= MAX_DIFFED_BYTES ? await textOf(Deno.readFileSync(content), encoding) : null;
  }
  return content.length > MAX_DIFFED_BYTES ? null : await TextFile.from(content, encoding) ?? null;
}

async function hunksBetween(before: string, after: string, pace: Pace): Promise<StructuredPatchHunk[]> {
  const [old, wanted] = [await linesOf(before, pace), await linesOf(after, pace)];
  const groups: Run[][] = [];
  for (const run of await changedRuns(old, wanted, pace)) {
    const group = groups.at(-1);
    if (group && run.oldStart - group.at(-1)!.oldEnd <= 2 * CONTEXT) group.push(run);
    else groups.push([run]);
  }
  const hunks: StructuredPatchHunk[] = [];
  for (const runs of groups) {
    const [first, last] = [runs[0], runs.at(-1)!];
    const [lead, trail] = [Math.min(CONTEXT, first.oldStart), Math.min(CONTEXT, old.length - last.oldEnd)];
    const lines: string[] = [];
    const add = async (mark: string, side: string[], start: number, end: number): Promise<void> => {
      // Many lines go in as one, since joining millions could not rest.
      for (; start < end; start += LINES_AT_ONCE) {
        const text = mark + side.slice(start, Math.min(end, start + LINES_AT_ONCE)).join(mark);
        lines.push(text.endsWith("\n") ? text.slice(0, -1) : `${text}\n\\ No newline at end of file`);
        if (pace.due) await pace.rest();
      }
    };
    for (const [index, run] of runs.entries()) {
      await add(" ", old, runs[index - 1]?.oldEnd ?? run.oldStart - lead, run.oldStart);
      await add("-", old, run.oldStart, run.oldEnd);
      await add("+", wanted, run.newStart, run.newEnd);
    }
    await add(" ", old, last.oldEnd, last.oldEnd + trail);
    hunks.push({
      oldStart: first.oldStart - lead + 1,
      oldLines: last.oldEnd - first.oldStart + lead + trail,
      newStart: first.newStart - lead + 1,
      newLines: last.newEnd - first.newStart + lead + trail,
      lines,
    });
  }
  return hunks;
}
