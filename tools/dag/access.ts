import { type Access, passedOn, type Scope, ToolError } from "../../core/kit/tool.ts";
import type { ToolSet } from "../../core/kit/runtime.ts";
import { accessFor } from "../shell/run/access.ts";
import type { RunOptions } from "../shell/run/options.ts";
import { probeOf } from "../shell/run/ready.ts";
import type { Plan, Task } from "./plan.ts";

/** All that a plan will run, so that it is approved at once. */
export function accessOf({ tasks }: Plan, { escalate, ready }: RunOptions): Access {
  const { hosts = [], ...access } = accessFor(tasks.flatMap(commandsOf), escalate);
  // An input that holds an earlier step's result is not known yet, so that call is judged when it is made.
  const calls = tasks.flatMap(({ tool, input = {}, consumes }) => tool && !consumes ? [{ tool, input }] : []);
  return { ...access, calls, hosts: hosts.concat(ready === undefined ? [] : probeOf(ready).host ?? []) };
}

function commandsOf(task: Task): Parameters<typeof accessFor>[0] {
  const { origin, shell, cwd, ready } = task;
  // Arguments change what a command means, as variables do.
  const env = origin
    ? { ...origin.variables, ...task.env, ...origin.path.length && { PATH: "" }, ...origin.args.length && { "$@": "" } }
    : task.env;
  const commands = [task.run, task.finally, ...origin?.runtime_inputs ?? []];
  return commands.flatMap((command) => command === undefined ? [] : [{ command, shell, cwd, env, ready }]);
}

/** Finds unknown and disabled tools, and input that they would refuse, before any step runs. */
export async function checkTools({ tasks }: Plan, tools: ToolSet, scope: Scope): Promise<void> {
  for (const { tool: name, input, consumes, path } of tasks) {
    if (name === undefined) continue;
    try {
      const { tool, declaration } = await tools.resolve(name, scope);
      if (!consumes) await (await import("../../core/kit/runtime.ts")).parseInput(tool, declaration, input);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      const key = error.code === "invalid_input" ? "input" : "tool";
      throw passedOn(error, error.message, { data: { path: [...path, key] } });
    }
  }
}
