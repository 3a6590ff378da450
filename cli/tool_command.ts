import type { Data, Outcome } from "../core/base/result.ts";
import type { Declaration } from "../core/tool/declaration.ts";
import { type Command, COMMON_FLAGS } from "./command.ts";
import type { Session } from "./session.ts";
import { cliInput } from "./typed_input.ts";

/** A plugin's input may have one of these names. */
const TAKEN_FLAGS = [...Object.keys(COMMON_FLAGS), "help", "h"];

/** The command that a tool's declaration describes. */
export function toolCommand(declaration: Declaration): Command {
  const { description, inputSchema: { properties = {}, required = [] } } = declaration;
  const { command: path, flags, omit = [], stdin, ...shape } = declaration.cli!;
  const inputs = Object.entries(properties).filter(([key]) => !omit.includes(key));
  return {
    ...shape,
    rename: { ...Object.fromEntries(TAKEN_FLAGS.map((key) => [key, `input_${key}`])), ...shape.rename },
    path,
    description,
    parameters: { ...Object.fromEntries(inputs), ...flags },
    required: required.filter((key) => key !== stdin),
    run: (values, session) => runTool(declaration, values, session),
  };
}

async function runTool({ name, cli }: Declaration, values: Data, session: Session): Promise<Outcome> {
  const isFlag = ([key]: [string, unknown]) => Object.hasOwn(cli!.flags ?? {}, key);
  const flags = Object.fromEntries(Object.entries(values).filter(isFlag));
  let input = Object.fromEntries(Object.entries(values).filter((entry) => !isFlag(entry)));
  // Its files, views and reports are the command line's own.
  if (name === "dag") return await (await import("./dag/command.ts")).runDag(input, flags, session);
  if (name === "run") return await (await import("./dag/run_command.ts")).runTasks(input, flags, session);
  const key = cli!.stdin;
  if (key && !cli!.stdinAsBytes && (input[key] === "-" || (input[key] === undefined && !cliInput.stdinIsTerminal))) {
    input[key] = await cliInput.readText("-");
  }
  const hooks = (cli!.hooks && (await session.tools.load(name)).cli) || {};
  if (hooks.prepare) input = await hooks.prepare(input, flags, cliInput);
  const outcome = await session.invoke(name, input, { ...session.terminal.caller(), flags });
  const text = outcome.ok && hooks.render ? hooks.render(outcome, flags) : outcome.text;
  const diff = outcome.data?.diff;
  if (!diff || typeof diff !== "string" || !session.terminal.coloured) return { ...outcome, text };
  return { ...outcome, text: (await import("./colour.ts")).withColouredDiff(text, diff) };
}
