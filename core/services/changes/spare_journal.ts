// A journal in the temporary folder can be written by confined commands, so it is checked before it is followed.
import { messageOf, passedOn, ToolError } from "../../base/error.ts";
import { childOf, ifPresent, lstatIfPresent } from "../../os/paths.ts";
import { type Files, isDraftName } from "../files.ts";
import { type DiskAction, pathsOf } from "./action.ts";
import type { Entry } from "./journal.ts";

/** A link would lead the journal's own writes elsewhere. */
export function refuseLinks(folder: string, isExpected: (name: string) => boolean = () => false): void {
  if (lstatIfPresent(folder)?.isSymlink) throw foreign(folder);
  const entries = ifPresent(() => [...Deno.readDirSync(folder)]) ?? [];
  const link = entries.find(({ name, isSymlink }) => isSymlink && !isExpected(name));
  if (link) throw foreign(childOf(folder, link.name));
}

/** The only links that a change keeps are those that it removed. */
export function checkEntry(folder: string, id: number, entry: Entry): void {
  const staysInside = (step: DiskAction): boolean => step.kind !== "restore" || /^\d+\/\d+$/.test(step.from);
  if (entry.id !== id || entry.from_command || !/^[\da-f]+$/.test(entry.token) || !entry.steps.every(staysInside)) {
    throw foreign(folder);
  }
  refuseLinks(folder, (name) => isDraftName(name) || entry.steps[Number(name)]?.kind === "remove");
}

/** Recovery may touch only what this call could write itself. */
export function checkRights(folder: string, { steps }: Entry, files: Files): void {
  try {
    for (const step of steps) {
      for (const path of pathsOf(step)) files.scope.permissions.checkWhole(files.resolveEntry(path, "write"));
      if (step.kind === "put" || step.kind === "chmod") files.resolve(step.path, "write");
    }
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    const cause = `A change that was cut short cannot be taken back. ${messageOf(error)}`;
    throw passedOn(error, `${cause} To give that change up, delete ${folder}.`, { cause: error });
  }
}

function foreign(path: string): ToolError {
  return new ToolError("damaged_state", `${path} is not as hanzo wrote it. Delete it.`);
}
