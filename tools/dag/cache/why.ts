// Saying what made a step run.
import { fingerprint, realEntryPath } from "../../../core/kit/system.ts";
import { listed, type ToolContext } from "../../../core/kit/tool.ts";
import type { FileSet } from "./file_set.ts";
import { listingOf, type Records, type StepRecord } from "./records.ts";

const MAX_NAMED = 5;

export function whyOf(
  context: ToolContext,
  records: Records,
  last: StepRecord | undefined,
  now: { parts: Record<string, string>; inputs?: FileSet; cwd: string; outputs: string },
): string {
  if (!last) return "it has not run here before";
  const names = [...new Set([...Object.keys(now.parts), ...Object.keys(last.parts)])];
  const reasons = names.flatMap((name) => {
    const [before, after] = [last.parts[name], name in now.parts ? fingerprint(now.parts[name]) : undefined];
    if (before === after) return [];
    const files = name === "its inputs" && now.inputs
      ? changedFiles(context, records.readInputs(), now.inputs, now.cwd)
      : [];
    return files.length ? files : [`${name} ${verb(before, after)}`];
  });
  if (reasons.length) return listed([...new Set(reasons)], MAX_NAMED);
  if (last.written) return "its inputs were written while it last ran";
  if (!last.key) return "it did not succeed last time";
  return last.outputs === now.outputs ? "the cache no longer has its result" : "its outputs changed";
}

function changedFiles(
  { scope }: ToolContext,
  before: Map<string, string> | undefined,
  inputs: FileSet,
  cwd: string,
): string[] {
  if (!before) return [];
  const after = listingOf(inputs);
  const changed = [...new Set([...after.keys(), ...before.keys()])].filter((it) => before.get(it) !== after.get(it));
  const files = changed.filter((path) => (after.get(path) ?? before.get(path)) !== "/");
  return (files.length ? files : changed).map((path) => {
    // A name that the step itself spells out is no secret.
    const isShown = inputs.patterns.some(({ base }) => base === path) || isVisible(scope, realEntryPath(path, cwd));
    return `${isShown ? printable(path) : "a denied file"} ${verb(before.get(path), after.get(path))}`;
  });
}

/** Whether a file's name may be shown to the caller. */
export function isVisible({ permissions, driver }: ToolContext["scope"], real: string): boolean {
  return driver === "model" ? permissions.isPathAllowed(real) : !permissions.isDenied(real);
}

/** A name on one line. */
export function printable(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}

function verb(before: string | undefined, after: string | undefined): string {
  return before === undefined ? "is new" : after === undefined ? "is gone" : "changed";
}
