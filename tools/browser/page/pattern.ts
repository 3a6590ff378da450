import * as z from "zod";
import { messageOf, ToolError } from "../../../core/kit/tool.ts";

/** Only the flag i counts, so that `/api/users` and `/cart/id` stay text. */
const REGEX = /^\/(.+)\/(i?)$/s;

export const patternSchema = z.string().min(1).max(1000);

/** A test for some text in any case, or for a `/regex/`. */
export function patternOf(pattern: string): (text: string) => boolean {
  const lower = pattern.toLowerCase();
  const [, source, flags] = REGEX.exec(pattern) ?? [];
  if (source === undefined) return (text) => text.toLowerCase().includes(lower);
  const regex = compile(source, flags);
  return (text) => regex.test(text);
}

function compile(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags);
  } catch (error) {
    throw new ToolError("invalid_input", `${messageOf(error)}. Leave out the slashes to match plain text.`);
  }
}
