import { childOf, isWithin, realPath } from "../../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { Trees } from "../cache/trees.ts";
import { listOf, type Task } from "../plan.ts";
import type { TaskFile } from "./files.ts";
import type { Prepared } from "./prepare.ts";
import { withoutGroups } from "./select.ts";

/** Those of the wanted tasks that differ from a git revision, themselves or in anything that they need. */
export async function affectedTasks(context: ToolContext, prepared: Prepared, revision: string): Promise<Task[]> {
  const { catalogue, plan, needs, root, state } = prepared;
  const changed = await changedSince(context, root, revision);
  const fileOf = new Map(catalogue.all.map(({ id, file }) => [id, file]));
  const trees = new Trees(context, state, false);
  const isEdited = (file?: TaskFile): boolean =>
    file !== undefined && (isEdited(file.includer) ||
      [file.path, ...listOf(file.value.env_files)].some((it) => changed.includes(realPath(it, file.folder))));
  const differs = async ({ id, run, tool, inputs, cwd }: Task): Promise<boolean> => {
    if (isEdited(fileOf.get(id))) return true;
    if (!(run ?? tool) || changed.length === 0) return false;
    // Of a task that names no inputs, the best guess is that it reads its folder.
    const anywhere = (): boolean => changed.some((path) => isWithin(cwd!, path) || isWithin(path, cwd!));
    const files = await trees.select(cwd!, listOf(inputs), "inputs").catch(() => context.signal.throwIfAborted());
    if (!files?.patterns.length) return anywhere();
    // git names only the top of a submodule, which may be above a pattern or hold its matches.
    return changed.some((path) =>
      files.covers(path) || files.parts.some(({ real }) => isWithin(path, real)) || files.leadsInto(path)
    );
  };
  const affected = new Set<Task>();
  for (const { task } of plan.vertices) {
    if (needs.get(task!)!.some((it) => affected.has(it)) || await differs(task!)) affected.add(task!);
  }
  return withoutGroups(prepared.wanted!, needs).filter((task) => affected.has(task));
}

/** Real paths: committed, staged, unstaged and untracked, with both names of a file that has moved. */
async function changedSince({ processes }: ToolContext, root: string, revision: string): Promise<string[]> {
  const git = async (cwd: string, args: string[], hint = ""): Promise<string> => {
    const { exitCode, stdout, stderr } = await processes.run({
      program: "git",
      args: ["--no-optional-locks", "-c", "core.fsmonitor=false", ...args],
      cwd,
      install: "--affected needs it.",
    });
    if (exitCode === 0) return new TextDecoder("utf-8", { ignoreBOM: true }).decode(stdout);
    const reason = stderr.trim().split("\n")[0].replace(/^fatal: /, "").replace(/\.?$/, ".");
    throw new ToolError("invalid_input", `The changes since ${revision} cannot be listed. git says: ${reason}${hint}`);
  };
  if (revision.startsWith("-")) throw new ToolError("invalid_input", `"${revision}" is no git revision.`);
  const top = realPath((await git(root, ["rev-parse", "--show-toplevel"])).replace(/\n$/, ""), "/");
  const hint = " A shallow clone may lack it: fetch it, or check out with fetch-depth: 0.";
  // As in `git diff`, `main...` means from where this branch left main. The working tree still counts.
  const base = revision.endsWith("...")
    ? (await git(top, ["merge-base", revision.slice(0, -3), "HEAD"], hint)).trim()
    : revision;
  const lists = await Promise.all([
    git(top, ["diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-relative", base, "--"], hint),
    git(top, ["ls-files", "--others", "--exclude-standard", "-z"]),
  ]);
  return lists.join("").split("\0").filter(Boolean).map((path) => childOf(top, path.replace(/\/$/, "")));
}
