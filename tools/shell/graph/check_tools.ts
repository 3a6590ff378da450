import { parseInput } from "../../../core/call/input.ts";
import type { Scope } from "../../../core/policy/scope.ts";
import type { ToolSet } from "../../../core/registry/tool_set.ts";
import { ToolError } from "../../../core/tool/error.ts";
import type { Plan } from "./plan.ts";

/** Finds unknown and disabled tools, and input that they would refuse, before any step runs. */
export async function checkTools({ tasks }: Plan, tools: ToolSet, scope: Scope): Promise<void> {
  for (const { tool: name, input, consumes, path } of tasks) {
    if (name === undefined) continue;
    try {
      const { tool, declaration } = await tools.resolve(name, scope);
      if (!consumes) await parseInput(tool, declaration, input);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      const key = error.code === "invalid_input" ? "input" : "tool";
      throw new ToolError(error.code, error.message, { data: { path: [...path, key] } });
    }
  }
}
