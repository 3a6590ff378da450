import type { CallToolResult, ToolAnnotations } from "@modelcontextprotocol/server";
import type { JsonSchema } from "../base/json_schema.ts";
import { type Outcome, outcomeText } from "../base/result.ts";
import { byteLength } from "../base/utf8.ts";
import type { Effect } from "../protocol/access.ts";
import type { Declaration } from "../tool/declaration.ts";
import { listedSchema } from "../tool/listed_schema.ts";

/** A tool as `tools/list` gives it. */
export function listingOf(
  declaration: Declaration,
): { name: string; title?: string; description: string; inputSchema: JsonSchema; annotations: ToolAnnotations } {
  const { name, title, description, effect } = declaration;
  return { name, title, description, inputSchema: listedSchema(declaration), annotations: annotationsOf(effect) };
}

function annotationsOf(effect: Effect): ToolAnnotations {
  if (effect === "read") return { readOnlyHint: true, openWorldHint: false };
  // A missing `readOnlyHint` means false, and the list has a size to keep to.
  return { destructiveHint: true, openWorldHint: effect !== "write" };
}

/** `structuredContent` is sent only when given room, since some clients show it in place of the text. */
export function toReply(outcome: Outcome, maxStructuredBytes?: number): CallToolResult {
  const images = outcome.ok ? outcome.images ?? [] : [];
  const reply: CallToolResult = {
    content: [
      { type: "text", text: textOf(outcome) },
      ...images.map(({ data, mimeType }) => ({ type: "image" as const, data, mimeType })),
      ...outcome.ok ? outcome.attachments ?? [] : [],
    ],
  };
  if (!outcome.ok) reply.isError = true;
  // Some clients would show the data in place of an image too.
  if (maxStructuredBytes !== undefined && images.length === 0) {
    const json = JSON.stringify(outcome.data ?? {});
    const fits = byteLength(json) <= maxStructuredBytes;
    // Only half of a surrogate pair is written as such an escape, and a model's API would refuse it.
    const valid = /\\ud[89a-f]/.test(json)
      ? JSON.parse(json, (_, it) => typeof it === "string" ? it.toWellFormed() : it)
      : outcome.data;
    const data = fits ? valid : { truncated: true, note: "The data is too large to send. See the text." };
    reply.structuredContent = outcome.ok ? data : { ...data, error: outcome.error };
  }
  return reply;
}

/** A model's API may refuse a text that is blank. */
function textOf(outcome: Outcome): string {
  const text = outcomeText(outcome);
  return text.trim() ? text : text ? `(only white space: ${JSON.stringify(text.slice(0, 100))})` : "(no output)";
}
