import { type Change, type ChangedFile, previewChanges, type Transfer } from "../../core/kit/files.ts";
import { nameOf } from "../../core/kit/system.ts";
import type { Access, Scope } from "../../core/kit/tool.ts";
import { printable } from "./page.ts";

const VERBS = {
  created: "Created",
  overwritten: "Changed",
  unchanged: "Unchanged:",
  removed: "Removed",
  moved: "Moved",
};

export function accessFor(changes: readonly Change[], scope: Scope, preview = false): Access {
  const read = changes.filter(({ kind }) => kind === "copy").map(({ path }) => path);
  const write = changes.flatMap((change) => [
    ...change.kind === "copy" ? [] : [change.path],
    ..."destination" in change ? [change.destination] : [],
  ]);
  const written = [...new Set(write)];
  return preview
    ? { read: [...read, ...written] }
    : { read, write: written, preview: () => previewChanges(scope, changes) };
}

export function transferOf(kind: Transfer["kind"], input: Omit<Transfer, "kind">): Transfer {
  const inside = input.destination.endsWith("/") ? nameOf(input.path.replace(/\/+$/, "")) : "";
  return { kind, ...input, destination: input.destination + inside };
}

export function describeFile({ operation, path, destination }: ChangedFile): string {
  return `${VERBS[operation]} ${printable(path)}${destination === undefined ? "" : ` to ${printable(destination)}`}`;
}

export const PREVIEW_SUMMARY = "Preview: nothing was changed.";
