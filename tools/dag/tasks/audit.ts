// Proving a task's `inputs` and `outputs`, by watching which of the project's files are opened while it runs.
import { childOf, lstatIfPresent, nameOf, parentOf, realPath } from "../../../core/kit/system.ts";
import { counted, Pace, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { type Accesses, AccessWatch, IgnoreRules } from "../../../core/kit/tree.ts";
import type { FileSet } from "../cache/file_set.ts";
import { printable } from "../cache/why.ts";
import type { ProjectRun } from "../graph.ts";
import type { Node } from "../node.ts";
import { closureOf, listOf, namesFiles } from "../plan.ts";
import { relativePath } from "./names.ts";
import type { Prepared } from "./prepare.ts";

const DRAIN_MS = 5;
const MAX_NAMED = 200;
/** These count as ignored even with no .gitignore. */
const ALWAYS_IGNORED = [".git", "node_modules", "__pycache__"];

export function auditor(context: ToolContext, prepared: Prepared): ProjectRun["audit"] {
  const home = realPath(context.scope.home, "/");
  const open = (): AccessWatch => {
    const watch = AccessWatch.open((folder) => folder !== home);
    if (watch) return watch;
    throw new ToolError(
      "unavailable",
      "An audit needs inotify, which only Linux has. Run it there, as in CI or a container.",
    );
  };
  open().close();
  return async (node, cwd, work) => {
    const { task, graph } = node;
    if (!namesFiles(task) || task.ready !== undefined) {
      graph.notes.push(`${task.label} was not audited: it is never cached, and has no outputs.`);
      return await work();
    }
    const watch = open();
    const timer = setInterval(() => watch.drain(), DRAIN_MS);
    try {
      await new Pace(graph.context.signal).map(watch.add(prepared.root), () => {});
      watch.take();
      await work();
      await judge(node, cwd, watch.take(), watch.unwatched, prepared);
    } finally {
      clearInterval(timer);
      watch.close();
    }
  };
}

async function judge(node: Node, cwd: string, seen: Accesses, unwatched: string[], prepared: Prepared): Promise<void> {
  const { task, graph } = node;
  const { trees } = graph.freshness!;
  graph.freshness!.invalidate();
  const inputs = [
    await trees.select(cwd, listOf(task.inputs), "inputs"),
    ...node.check?.inputs ? [node.check.inputs] : [],
  ];
  // Outputs are selected as inputs are, so that a file behind one of their links counts.
  const outputs = await trees.select(cwd, listOf(task.outputs), "inputs");
  const provided: FileSet[] = [];
  for (const other of closureOf(graph.needs.get(task)!, (it) => graph.needs.get(it))) {
    if (other.outputs) provided.push(await trees.select(realPath(other.cwd!, "/"), listOf(other.outputs), "inputs"));
  }
  // What these say is in the key.
  const own = prepared.catalogue.files.all.flatMap(({ path, folder, value }) =>
    [path, ...listOf(value.env_files)].map((it) => realPath(it, folder))
  );
  const isDeclared = (real: string): boolean => outputs.covers(real) || inputs.some((it) => it.covers(real));
  const written = [...seen.written].filter((real) =>
    !isDeclared(real) && !(seen.created.has(real) && !lstatIfPresent(real))
  );
  const read = task.inputs === undefined
    ? []
    : [...seen.read].filter((real) =>
      !seen.written.has(real) && !isDeclared(real) && !own.includes(real) && !provided.some((it) => it.covers(real))
    );

  const ignoredFolder = ignoredFolders(prepared.root);
  const named = (paths: string[]): string[] =>
    paths.filter((real) => !ignoredFolder(parentOf(real))).sort().map((real) =>
      graph.context.scope.driver === "model" && graph.context.scope.permissions.isDenied(real)
        ? "a denied file"
        : relativePath(cwd, real)
    );
  for (const [verb, paths] of [["read", read], ["wrote", written]] as const) {
    const folders = [...Map.groupBy(paths, (real) => ignoredFolder(parentOf(real)))].filter(([folder]) => folder);
    const sums = folders.map(([folder, { length }]) =>
      `${counted(length, "file")} in ${printable(relativePath(cwd, folder!))}`
    );
    if (sums.length) graph.notes.push(`In ignored folders, ${task.label} ${verb} ${shortList(sums, 8)}.`);
  }
  const undeclared = { read: named(read), written: named(written) };
  if (undeclared.read.length + undeclared.written.length > 0) {
    node.state.undeclared = undeclared;
    const lines = [
      ...undeclared.read.length
        ? [`It read ${shortList(undeclared.read.map(printable), MAX_NAMED)}, outside its inputs.`]
        : [],
      ...undeclared.written.length
        ? [`It wrote ${shortList(undeclared.written.map(printable), MAX_NAMED)}, outside its outputs.`]
        : [],
    ];
    throw new ToolError("undeclared_files", lines.join(" "));
  }
  if (seen.overflowed || unwatched.some((folder) => !ignoredFolder(folder))) {
    const limit = seen.overflowed ? "max_queued_events" : "max_user_watches";
    throw new ToolError("incomplete", `Not all that it opened could be seen. Raise the sysctl fs.inotify.${limit}.`);
  }
}

/** Gives the topmost ignored folder that is or holds a folder. */
function ignoredFolders(root: string): (folder: string) => string | undefined {
  const known = new Map<string, IgnoreRules | string>([[root, new IgnoreRules(root)]]);
  const lookUp = (folder: string): IgnoreRules | string => {
    if (known.has(folder)) return known.get(folder)!;
    const above = lookUp(parentOf(folder));
    if (typeof above === "string") return above;
    const rules = new IgnoreRules(folder, above);
    const isIgnored = ALWAYS_IGNORED.includes(nameOf(folder)) || above.ignores(folder, true) || rules.hidesItself ||
      lstatIfPresent(childOf(folder, "CACHEDIR.TAG"));
    return known.set(folder, isIgnored ? folder : rules).get(folder)!;
  };
  return (folder) => {
    const found = lookUp(folder);
    return typeof found === "string" ? found : undefined;
  };
}

function shortList(items: readonly string[], most: number): string {
  return [...items.slice(0, most), ...items.length > most ? [`and ${items.length - most} more`] : []].join(", ");
}
