// Making a task's outputs what a stored result says. The result may come from anywhere, so none of it is trusted.
import type { Replacement } from "../../../core/kit/files.ts";
import { Deadline } from "../../../core/kit/runtime.ts";
import type { ContentStore, Entry } from "../../../core/kit/snapshot.ts";
import { childOf, isWithin, lstatIfPresent, parentOf, realPath, StateFolder } from "../../../core/kit/system.ts";
import { Pace, ToolContext, ToolError } from "../../../core/kit/tool.ts";
import type { FileSet } from "./file_set.ts";
import type { StoredFile } from "./local.ts";
import { joined } from "./patterns.ts";

type Placed = StoredFile & { real: string };

/** Why these outputs could not be put into another checkout, if they could not. */
export function whyUnrestorable(
  { scope: { permissions } }: ToolContext,
  root: string,
  files: readonly { path: string; real: string; kind: string; hash: string }[],
): string | undefined {
  for (const { path, real, kind, hash } of files) {
    if (permissions.isDenied(real, kind === "folder")) return "one of them is a denied file";
    if (path.startsWith("/") || !isWithin(root, real)) return `${path} is not inside the project`;
    if (kind === "other") return `${path} is neither a file, a folder nor a link`;
    if (kind === "link" && !staysInside(root, real, hash)) return `the link ${path} leads out of the project`;
  }
}

/** Resolves to the change, if anything had to change. It changes all or nothing. */
export async function restore(
  context: ToolContext,
  root: string,
  current: FileSet,
  stored: readonly StoredFile[],
  content: ContentStore,
): Promise<{ id?: string } | undefined> {
  const pace = new Pace(context.signal);
  const wanted = new Map(
    await pace.map(stored, (file) => {
      const real = locate(current, file);
      return [real, { ...file, real }] as const;
    }),
  );
  const problem = whyUnrestorable(context, root, [...wanted.values()]);
  if (problem) throw hostile(`Of its files, ${problem}.`);
  const present = new Map(current.files().map(({ real, entry }) => [real, entry]));

  /** What each replaced path is to hold, parents first. */
  const trees = new Map<string, Placed[]>();
  const checked = new Set<string>();
  for (const file of [...wanted.values()].sort((a, b) => a.real < b.real ? -1 : 1)) {
    const top = above(file.real, (it) => trees.has(it));
    if (above(file.real, (it) => (wanted.get(it)?.kind ?? "folder") !== "folder")) {
      throw hostile(`It puts ${file.path} below a file or a link.`);
    }
    if (top === undefined) refuseDetour(file, checked);
    if (top === undefined && isSame(file, present.get(file.real))) continue;
    if (top === undefined) trees.set(file.real, [file]);
    else trees.get(top)!.push(file);
    if (pace.due) await pace.rest();
  }

  const removed = new Set<string>();
  for (const [real, entry] of [...present].sort(([a], [b]) => a < b ? -1 : 1)) {
    const goes = (it: string): boolean => trees.has(it) || removed.has(it);
    if (wanted.has(real) || above(real, goes)) continue;
    if (isAllOutput(real, entry)) removed.add(real);
  }
  for (const [real, [file]] of trees) {
    const [entry, info] = [present.get(real), lstatIfPresent(real)];
    if (entry ? isAllOutput(real, entry) : !info) continue;
    throw new ToolError("already_exists", `${file.path} holds something that is no output.`);
  }
  // The engine judges only the top of each tree.
  await pace.map([...trees.values()].flat(), ({ real }) => context.scope.permissions.checkReal(real, "write"));

  const replacements: Replacement[] = [...removed].map((path) => ({ path }));
  for (const [path, files] of trees) {
    const make = async (draft: string): Promise<void> => {
      for (const file of files) {
        await content.makeAt(draft + file.real.slice(path.length), file);
        if (pace.due) await pace.rest();
      }
    };
    replacements.push({ path, make });
  }
  if (replacements.length === 0) return undefined;
  // A stop waits for the restore. It is not the change that the call was made for, so a later stop need not mention it.
  const { files } = new ToolContext({ ...context.call, deadline: new Deadline("restore", null) });
  return await context.commits.waitFor(files.replacePaths(replacements));
}

/** The real path of a stored file, which one of the task's own patterns must select. */
function locate({ patterns }: FileSet, { path }: StoredFile): string {
  for (const { base, root, literal, selects } of patterns) {
    if (path === (base || ".") && literal) return root;
    const start = joined(base, "-").slice(0, -1);
    const inner = path.slice(start.length);
    const isPlain = inner.split("/").every((name) =>
      name !== "" && name !== "." && name !== ".." && !name.includes("\0")
    );
    if (path.startsWith(start) && isPlain && selects(inner)) return childOf(root, inner);
  }
  throw hostile(`It names ${JSON.stringify(path.slice(0, 200))}, which is not among the task's outputs.`);
}

/** A link on the way would lead the file to some other place. */
function refuseDetour({ path, real }: Placed, checked: Set<string>): void {
  const folder = parentOf(real);
  if (!checked.has(folder) && realPath(folder, "/") !== folder) throw hostile(`${path} lies behind a link.`);
  checked.add(folder);
}

/** The nearest folder above a path that passes the test. */
function above(real: string, test: (folder: string) => boolean): string | undefined {
  for (let folder = parentOf(real); folder !== "/"; folder = parentOf(folder)) if (test(folder)) return folder;
}

function isSame(file: StoredFile, entry?: Entry): boolean {
  if (entry?.kind !== file.kind) return false;
  return file.kind === "folder" ||
    (entry.hash === file.hash && (file.kind === "link" || !((entry.mode ^ file.mode) & 0o100)));
}

/** False for a folder that also holds something excluded. */
function isAllOutput(real: string, { entries }: Entry): boolean {
  return !entries || (new StateFolder(real).list().length === entries.length &&
    entries.every((inner) => isAllOutput(childOf(real, inner.name), inner)));
}

/** Judged by its text. A `..` after a name is refused, since that name could be a link. */
function staysInside(root: string, link: string, target: string): boolean {
  const names = target.split("/").filter((name) => name !== "" && name !== ".");
  let folder = parentOf(link);
  for (; names[0] === ".."; names.shift()) folder = parentOf(folder);
  return target !== "" && !target.startsWith("/") && !names.includes("..") && isWithin(root, folder);
}

function hostile(message: string): ToolError {
  return new ToolError("damaged_state", message);
}
