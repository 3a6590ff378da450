import type { ToolContext } from "../../core/kit/tool.ts";

/** Whether a model reads the result. In a graph the text is data for later steps, so nothing may be added to it. */
export function isReadByModel({ scope, caller }: ToolContext): boolean {
  return scope.driver === "model" && !caller.flags?.step_of_graph;
}
