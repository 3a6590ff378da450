import { Deadline, timeoutFor } from "../call/deadline.ts";
import { ToolContext } from "../tool/context.ts";
import { ToolError } from "../tool/error.ts";
import { success } from "../tool/result.ts";
import type { Call, Request } from "./authorize.ts";

/** The change can be made, but not foreseen. Whoever approves it is told so. */
export class NoPreview extends ToolError {
  constructor(message: string) {
    super("unsupported", message);
  }
}

/** The exact change that a call would make, if its tool can tell. */
export async function previewOf({ tool: { name }, access }: Call, request: Request): Promise<string | undefined> {
  if (!access?.previewInput) return await access?.preview?.();
  const { previewInput } = access;
  const { runtime, scope, caller } = request;
  const { tool, declaration } = await runtime.tools.resolve(name, scope);
  const seconds = timeoutFor([name, declaration.package], scope.settings.timeouts, tool.timeout);
  const deadline = new Deadline(name, seconds, [runtime.signal, caller.signal]);
  const { signal } = deadline;
  const context = new ToolContext({ runtime, tool: declaration, scope, caller: {}, signal, deadline, depth: 0 });
  try {
    return success(await deadline.run(() => tool.call(context, previewInput), caller.waiting)).data.diff as string;
  } catch (error) {
    if (error instanceof NoPreview) return error.message;
    throw error;
  }
}
