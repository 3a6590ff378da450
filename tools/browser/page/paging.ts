import * as z from "zod";
import { byteLength, type ToolContext, ToolError } from "../../../core/kit/tool.ts";

export interface PageOptions {
  offset?: number;
  limit?: number;
  maxBytes?: number;
  /** Page for a person too, who otherwise gets everything. */
  always?: boolean;
}

export interface PageOfLines {
  text: string;
  /** The offset of the next page, if there is one. */
  next?: number;
  rest: number;
}

export const pagingFields = {
  offset: z.int().min(1).optional().describe("The first line, from 1."),
  limit: z.int().min(1).optional().describe("How many lines."),
};

const PAGE_BYTES = 20_000;

/** As many whole lines as fit in one reply. */
export function pageOfLines(context: ToolContext, lines: readonly string[], options: PageOptions): PageOfLines {
  const { offset = 1, limit = Infinity, maxBytes = PAGE_BYTES, always } = options;
  if (offset > Math.max(1, lines.length)) {
    throw new ToolError("invalid_input", `The offset ${offset} is past the end: there are ${lines.length} lines.`);
  }
  const isBounded = always || context.scope.driver === "model";
  let room = isBounded ? Math.min(maxBytes, context.settings.max_output_bytes / 2) : Infinity;
  let end = offset - 1;
  for (const last = Math.min(lines.length, end + limit); end < last; end++) {
    if ((room -= byteLength(lines[end]) + 1) < 0 && end >= offset) break;
  }
  const rest = lines.length - end;
  return { text: lines.slice(offset - 1, end).join("\n"), next: rest ? end + 1 : undefined, rest };
}

/** The page's text, with how to go on. */
export function withContinuation({ text, next, rest }: PageOfLines): string {
  return next ? `${text}\n[${rest} more lines: use offset ${next}.]` : text;
}

/** As much of a text as fits in one reply, from a character that counts from 1. `text` also says how to go on. */
export function pageOfText(
  context: ToolContext,
  whole: string,
  offset: number,
): { text: string; content: string; next?: number } {
  if (offset > Math.max(1, whole.length)) {
    throw new ToolError("invalid_input", `The offset ${offset} is past the end: there are ${whole.length} characters.`);
  }
  const rest = whole.slice(offset - 1);
  const room = Math.floor(Math.min(PAGE_BYTES, context.settings.max_output_bytes / 2));
  const { read } = new TextEncoder().encodeInto(rest, new Uint8Array(room));
  if (context.scope.driver !== "model" || read === rest.length) return { text: rest, content: rest };
  const lineEnd = rest.lastIndexOf("\n", read - 1) + 1;
  const content = rest.slice(0, lineEnd > read / 2 ? lineEnd : read);
  const next = offset + content.length;
  return { text: `${content}\n[${rest.length - content.length} more characters: use offset ${next}.]`, content, next };
}
