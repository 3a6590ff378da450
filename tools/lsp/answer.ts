import type { ToolResult } from "../../core/kit/tool.ts";

/** A result that says so when the server could not give a whole answer. */
export function answer(lines: string[], data: object, caveats: Iterable<string>): ToolResult {
  const reasons = [...caveats];
  return {
    text: [...lines, ...reasons.map((reason) => `[Incomplete: ${reason}]`)].join("\n"),
    data: { ...data, complete: reasons.length === 0, ...reasons.length > 0 && { caveats: reasons } },
  };
}
