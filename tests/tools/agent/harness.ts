import { Runtime } from "../../../core/mod.ts";
import type { ModelRequest, Reply } from "../../support/models.ts";
import type { Project } from "../../support/project.ts";
import { lacksBackend } from "../../support/sandbox.ts";
import { until } from "../../support/wait.ts";
import { createToolSet } from "../../../tools/catalog.ts";

/** A child's commands run only in a sandbox. */
export const UNCONFINABLE = await lacksBackend("agents that run commands");

export function confinedTest(name: string, test: () => Promise<void>) {
  Deno.test(name, { ignore: UNCONFINABLE }, test);
}

/** One turn of a scripted model. `hang` keeps its stream open, and `$N` in its text is tool result number N. */
export type ScriptedTurn = Omit<Reply, "hold"> & { hang?: boolean };

/** A prompt that carries its own script for `obey`. The random tag tells its requests from any other's. */
export function script(...steps: ScriptedTurn[]) {
  return JSON.stringify({ tag: crypto.randomUUID(), steps });
}

/** Plays the turn of the prompt's script that the conversation has reached. The last turn repeats. */
export function obey({ prompt, results }: ModelRequest): Reply {
  const steps: ScriptedTurn[] = JSON.parse(prompt.split("\n")[0]).steps;
  let calls = 0;
  const step = steps.find((it) => (calls += it.calls?.length ?? Infinity) > results.length) ?? steps.at(-1)!;
  const text = (step.text as string | undefined)?.replace(/\$(\d)/g, (_, index) => results[index]);
  return { ...step, text, hold: step.hang ? new Promise(() => {}) : undefined };
}

export function call(name: string, input: object | string): ScriptedTurn {
  return { calls: [[name, input]] };
}

/** A runtime with every built-in tool, in the project's workspace. */
export function runtimeFor(project: Project, config: object) {
  return new Runtime({ tools: createToolSet(), workspace: project.dir, home: project.home, config });
}

/** A command that notes its process id in a file and then waits for as long as that file exists. */
export function lingering(file: string) {
  return `echo $$ > ${file}.new && mv ${file}.new ${file} && while [ -e ${file} ]; do sleep 0.2; done`;
}

export async function pidIn(project: Project, file: string) {
  await until(file, () => [...Deno.readDirSync(project.dir)].some(({ name }) => name === file));
  return Number(project.read(file));
}
