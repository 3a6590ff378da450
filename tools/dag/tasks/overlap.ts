import { isWithin, parentOf } from "../../../core/kit/system.ts";
import { closureOf, listOf, type Plan, type Task } from "../plan.ts";
import { followPath } from "./names.ts";
import type { Needs } from "./select.ts";

/** Warnings of tasks in no order whose outputs overlap, since restoring one would undo the other. Globs are not judged. */
export function sharedOutputs({ tasks }: Plan, needs: Needs): string[] {
  const named = tasks.flatMap((task) =>
    listOf(task.outputs).filter((text) => !text.startsWith("!")).map((text) => text.replace(/\/\*\*(\/\*)?$/, ""))
      .filter((text) => !/[*?[{]/.test(text)).map((text) => ({ task, text, path: followPath(task.cwd!, text) }))
  );
  const owners = Map.groupBy(named.filter(({ task }) => task.inputs !== undefined), ({ path }) => path);
  const isAfter = (task: Task, other: Task): boolean => closureOf([task], (it) => needs.get(it)).has(other);
  const excludes = ({ outputs, cwd }: Task, path: string): boolean =>
    listOf(outputs).some((it) =>
      it.startsWith("!") && (/[*?[{]/.test(it) || isWithin(followPath(cwd!, it.slice(1)), path))
    );
  const warnings = new Map<string, string>();
  for (const { task, text, path } of named) {
    for (let folder = path; folder !== "/" && !warnings.has(path); folder = parentOf(folder)) {
      const other = owners.get(folder)?.map((it) => it.task).find((it) =>
        it !== task && !excludes(it, path) && !isAfter(it, task) && !isAfter(task, it)
      );
      if (!other) continue;
      const remedy = "Give each its own outputs, or put one after the other.";
      warnings.set(
        path,
        `${other.label} and ${task.label} both have ${text} among their outputs, so restoring one can undo the other. ${remedy}`,
      );
    }
  }
  return [...warnings.values()];
}
