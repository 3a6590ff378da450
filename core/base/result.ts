import { passedOn, type ToolError } from "./error.ts";

/** A picture in a tool's result. */
export interface Image {
  /** Base64. */
  data: string;
  mimeType: string;
}

/** Other content for an MCP client, in the protocol's own form. Binary data is base64. */
export type Attachment =
  | { type: "audio"; data: string; mimeType: string }
  | { type: "resource"; resource: { uri: string; mimeType?: string } & ({ text: string } | { blob: string }) };

export type Data = Record<string, unknown>;

/** What a tool returns. */
export interface ToolResult<D extends object = object> {
  /** Everything that a model needs. The command line prints it, unless the tool has streamed its output. */
  text: string;
  /** What `--json` and `structuredContent` carry. */
  data?: D;
  images?: Image[];
  attachments?: Attachment[];
  /** For the command line alone: 124 for work that is still running in the background. */
  exitCode?: number;
}

/** A call that succeeded. */
export interface Success {
  ok: true;
  text: string;
  data: Data;
  images?: Image[];
  attachments?: Attachment[];
  exitCode: number;
}

/** A call that failed, with any partial result. */
export interface Failure {
  ok: false;
  error: { code: string; message: string };
  /** Output that came with the failure, without the message. */
  text: string;
  data?: Data;
  exitCode: number;
}

/** How a call ended. `invoke` never throws. */
export type Outcome = Success | Failure;

/** A document that renders itself, such as an `MCPResourceDocument`. */
export interface Readable {
  toReadableString(): string;
  toDict(): object;
}

export type ToolReturn = ToolResult | Readable | string;

export function success(returned: ToolReturn): Success {
  if (typeof returned === "string") return success({ text: returned });
  if (typeof returned === "object" && returned !== null) {
    if ("toReadableString" in returned) return success({ text: returned.toReadableString(), data: returned.toDict() });
    const { text, data, images, attachments, exitCode = 0 } = returned;
    if (typeof text === "string") {
      return { ok: true, text, data: (data ?? { text }) as Data, images, attachments, exitCode };
    }
  }
  throw new TypeError("A tool must return a string, or an object with `text` and optional `data`.");
}

export function failure({ code, message, text = "", data, exitCode }: ToolError): Failure {
  return { ok: false, error: { code, message }, text, data, exitCode };
}

/** The whole outcome as a model reads it. */
export function outcomeText(outcome: Outcome): string {
  if (outcome.ok) return outcome.text;
  const heading = `Error (${outcome.error.code}): ${outcome.error.message}`;
  return outcome.text ? `${heading}\n${outcome.text}` : heading;
}

/** Turns a nested call's outcome into this call's own result or error. */
export function unwrap(outcome: Outcome): Success {
  if (outcome.ok) return outcome;
  throw passedOn(outcome.error, outcome.error.message, outcome);
}
