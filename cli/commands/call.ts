import { parseJsonc } from "../../core/base/jsonc.ts";
import type { Run } from "../command.ts";
import { cliInput } from "../typed_input.ts";

export const call: Run = async (values, session) => {
  const { tool, input = "{}" } = values as { tool: string; input?: string };
  const parsed = input === "-" ? parseJsonc(await cliInput.readText("-"), "stdin") : parseJsonc(input, "the input");
  return await session.invoke(tool, parsed, { ...session.terminal.caller(), stdin: undefined });
};
