// How a step's commands are started, and what of that goes into its key.
import { type Environment, nameOf } from "../../core/kit/system.ts";
import { plainText, type StartOptions } from "../../core/kit/processes.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { type Launch, shellArguments, variablesFor } from "../shell/run/launch.ts";
import type { Definition } from "./cache/step_check.ts";
import type { Graph } from "./graph.ts";
import { listOf, type Task } from "./plan.ts";
import { relativePath } from "./tasks/names.ts";
import { type Variables, variablesOf } from "./variables.ts";

/** A task's script stops at its first failure, in the shells that can do that. */
const STRICT: Record<string, string[]> = {
  bash: ["-eo", "pipefail"],
  zsh: ["-eo", "pipefail"],
  ksh: ["-e"],
  dash: ["-e"],
  sh: ["-e"],
};
const MAX_PROBE_BYTES = 1024 * 1024;

/** One step's shell, folder and variables, as they are when it starts. */
export class Commands {
  readonly cwd: string;
  readonly #variables: Variables;

  /** `own` is its `env`, with the results of earlier steps in place. */
  constructor(readonly graph: Graph, readonly task: Task, readonly own: Environment) {
    this.cwd = task.tool === undefined || task.origin ? graph.folderFor(task) : graph.context.workspace;
    this.#variables = variablesOf(task, own, graph.inherited);
  }

  launch(
    command: string,
    args: readonly string[] = this.task.origin?.args ?? [],
  ): Launch & Pick<StartOptions, "exactEnv"> {
    const { graph, task, cwd } = this;
    const program = graph.shellFor(task);
    const script = shellArguments(graph.context, program, command);
    const env = variablesFor(graph.context, this.#variables.env);
    if (!task.origin) return { program, args: script, cwd, env };
    const strict = STRICT[nameOf(program)];
    // The word after the script is `$0`, which the shell puts before its own messages.
    const words = strict ? [...strict, ...script, task.origin.name, ...args] : [...script, ...args];
    return { program, args: words, cwd, env, exactEnv: this.#variables.exact };
  }

  /** `input` is that of a tool step. */
  definition(input: unknown, context: ToolContext): Definition {
    const { graph, task, task: { origin }, cwd } = this;
    const shell = task.run ?? task.finally ? graph.shellFor(task) : "";
    const place = origin && [relativePath(graph.project!.root, cwd), origin.path.map((it) => relativePath(cwd, it))];
    const parts: Record<string, string> = {
      "its command": JSON.stringify([task.run, task.tool, input, task.finally, origin?.interactive ?? graph.input.pty]),
      "its shell": origin ? nameOf(shell) : shell,
      "the platform": Deno.build.target,
      "its list of files": JSON.stringify([listOf(task.inputs), listOf(task.outputs)]),
      ...origin && { "its name": origin.name, "its folder or path": JSON.stringify(place) },
      ...origin && { "the arguments": JSON.stringify(origin.args) },
    };
    for (const [name, value] of Object.entries(this.#variables.keyed())) parts[`the variable ${name}`] = value;
    return {
      cwd,
      parts,
      signal: context.signal,
      probe: (command) => this.#probe(command, context),
      probeId: () => JSON.stringify(this.launch(":", []), (key, it) => key === "args" ? undefined : it),
    };
  }

  /** Both streams count, since `java -version` prints on stderr. */
  async #probe(command: string, { processes }: ToolContext): Promise<string> {
    const { exitCode, stdout, stderr } = await processes.run({
      ...this.launch(command, []),
      maxBytes: MAX_PROBE_BYTES,
    });
    if (exitCode === 0) return JSON.stringify([stdout.toBase64(), stderr]);
    const last = plainText(this.graph.masked(stderr)).trim().split("\n").at(-1)!.slice(0, 200);
    throw new ToolError("command_failed", `\`${command}\` exited with ${exitCode}. ${last}`.trim());
  }
}
