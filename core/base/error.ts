import type { ErrorCode } from "./error_codes.ts";

export interface ToolErrorDetails {
  /** The partial result, when there is one. */
  data?: Record<string, unknown>;
  /** What a reader needs beside the message, such as a failed command's output. */
  text?: string;
  /** Replaces the exit code that the error code implies. */
  exitCode?: number;
  cause?: unknown;
}

const EXIT_CODES: Partial<Record<ErrorCode, number>> = {
  invalid_input: 2,
  invalid_config: 2,
  unknown_tool: 2,
  timeout: 124,
  permission_denied: 126,
  path_outside_workspace: 126,
  approval_required: 126,
  tool_disabled: 126,
  cancelled: 130,
};

/** A failure with a stable code. Its message names the cause and the way out. */
export class ToolError extends Error {
  override readonly name = "ToolError";
  /** An `ErrorCode`, or a plugin's own. */
  readonly code: string;
  readonly data?: Record<string, unknown>;
  readonly text?: string;
  readonly exitCode: number;

  constructor(code: ErrorCode, message: string, details: ToolErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.code = code;
    this.data = details.data;
    this.text = details.text;
    this.exitCode = details.exitCode ?? EXIT_CODES[code] ?? 1;
  }
}

const SYSTEM_CODES: Record<string, ErrorCode> = {
  NotFound: "path_not_found",
  NotADirectory: "not_a_directory",
  IsADirectory: "not_a_file",
  FilesystemLoop: "invalid_path",
  AlreadyExists: "already_exists",
  PermissionDenied: "filesystem_error",
};

/** An error with the code of an earlier one, which may be a plugin's, and by default with its message. */
export function passedOn(
  earlier: { code: string; message: string },
  message: string = earlier.message,
  details?: ToolErrorDetails,
): ToolError {
  return new ToolError(earlier.code as ErrorCode, message, details);
}

export function abortedByUser(): ToolError {
  return new ToolError("cancelled", "The user aborted. Stop this task, and wait for their instructions.");
}

export function newerFormat(name: string): ToolError {
  return new ToolError("newer_format", `${name} was written by a newer hanzo. Upgrade to read it.`);
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** Gives anything thrown a code, so that no caller ever sees a bare exception. */
export function toToolError(thrown: unknown): ToolError {
  if (thrown instanceof ToolError) return thrown;
  const message = messageOf(thrown);
  if (thrown instanceof Deno.errors.NotCapable) {
    const lacking = `hanzo runs without Deno's permission for this (${message.split(/, (run again|specify)/)[0]}).`;
    return new ToolError("unavailable", `${lacking} Use the full build, with the tool enabled.`, { cause: thrown });
  }
  const known = thrown instanceof Error ? SYSTEM_CODES[thrown.name] : undefined;
  const code = known ?? (/\(os error \d+\)/.test(message) ? "filesystem_error" : "internal_error");
  return new ToolError(code, message, { cause: thrown });
}

/** The change can be made, but not foreseen. Whoever approves it is told so. */
export class NoPreview extends ToolError {
  constructor(message: string) {
    super("unsupported", message);
  }
}
