import * as z from "zod";
import type { Tool } from "../../../core/kit/tool.ts";
import { runCommand } from "./command.ts";
import { accessFor } from "./access.ts";
import { anyArgument, argument, type RunOptions, runOptions } from "./options.ts";

export const packageOptions = {
  package: argument.refine((it) => !it.startsWith("-"), "must be a package, not a flag").describe("NAME[@VERSION]."),
  args: z.array(anyArgument).optional().describe("Passed intact."),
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
