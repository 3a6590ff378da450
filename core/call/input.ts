import { coerce } from "../base/coerce.ts";
import { ToolError } from "../base/error.ts";
import { Pace } from "../base/sleep.ts";
import type { Declaration } from "../tool/declaration.ts";
import type { Tool } from "../tool/tool.ts";

/** Coerces and validates a tool's input. */
export async function parseInput(tool: Tool, declaration: Declaration, raw: unknown): Promise<unknown> {
  const { inputSchema } = declaration;
  const pace = new Pace();
  let input = coerce(raw ?? {}, inputSchema);
  if (pace.due) await pace.rest();
  let parsed = await tool.input["~standard"].validate(input);
  if (pace.due) await pace.rest();
  if (!parsed.issues) return parsed.value;
  input = coerce((await import("../base/foreign_keys.ts")).withOwnKeys(input, inputSchema), inputSchema);
  parsed = await tool.input["~standard"].validate(input);
  if (!parsed.issues) return parsed.value;
  const { explainIssues } = await import("../base/explain_issues.ts");
  const problems = await explainIssues(tool.input, input, inputSchema);
  throw new ToolError("invalid_input", `Invalid input for ${tool.name}: ${problems.map((it) => it.text).join("; ")}`);
}
