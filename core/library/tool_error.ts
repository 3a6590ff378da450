import { ToolError as CheckedToolError, type ToolErrorDetails } from "../base/error.ts";

/** A failure with a stable code. Its message names the cause and the way out. */
export type ToolError = CheckedToolError;

/** hanzo's own class, less the check that the code is an `ErrorCode`: your tool may throw a code of its own. */
export const ToolError = CheckedToolError as new (
  code: string,
  message: string,
  details?: ToolErrorDetails,
) => ToolError;
