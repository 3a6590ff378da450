import { type Change, type ChangedFile, previewChanges, type Transfer } from "../../core/kit/files.ts";
import { nameOf } from "../../core/kit/system.ts";
import { type Access, listed, type Scope, ToolError } from "../../core/kit/tool.ts";
import { printable } from "./page.ts";

const NAMED_FILES = 3;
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

/** The first few, and how many more there are. */
export function namesOf(paths: readonly string[]): string {
  return listed(paths.map(printable), NAMED_FILES);
}

export function fromBase64(content: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(content);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new ToolError("invalid_input", `The content is not base64: ${error.message}`);
  }
}

export const PREVIEW_SUMMARY = "Preview: nothing was changed.";
