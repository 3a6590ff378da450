import { Runtime } from "../../core/call/runtime.ts";
import { VectorSetupTool } from "../../tools/vector/setup.ts";
import type { Run } from "../command.ts";

export const setUp: Run = async (_values, session) => {
  const { config } = await session.config();
  await using runtime = new Runtime({ tools: [VectorSetupTool], workspace: session.flags.workspace, config });
  return await runtime.invoke(VectorSetupTool.name, {}, session.terminal.caller());
};
