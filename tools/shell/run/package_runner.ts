import * as z from "zod";
import type { Tool } from "../../../core/tool/tool.ts";
import { runCommand } from "./command.ts";
import { accessFor, argument, type RunOptions, runOptions } from "./options.ts";

export const packageOptions = {
  package: argument.regex(/^[^-]/, "must be a package, not a flag").describe("Name, with an optional version."),
  args: z.array(argument).optional().describe("Arguments, passed as they are."),
  ...runOptions,
};

/** The shared part of tools that fetch a package and run it. `words` gives the program and its arguments. */
export function packageRunner<Input extends RunOptions>(
  install: string,
  words: (input: Input) => string[],
): Pick<Tool<z.ZodType<Input>>, "effect" | "timeout" | "access" | "call"> {
  return {
    effect: "execute",
    timeout: null,
    access: (input) => accessFor([{ ...input, command: words(input) }], input.escalate),
    call(context, input) {
      const [program, ...args] = words(input);
      return runCommand(context, input, [program, ...args].join(" "), { program, args, install });
    },
  };
}
