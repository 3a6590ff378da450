// The reply to a search, which a model pays for in every later request.
import { byteLength, type JsonSchema, summaryOf } from "../../core/kit/tool.ts";

export interface Found {
  name: string;
  description: string;
  input_schema: JsonSchema;
}

const MAX_SUMMARY = 110;
const MAX_INPUTS = 6;
const MORE = "Search for a tool's name to get its whole schema.";

export function inFull({ name, description, input_schema }: Found): string {
  return `${name}: ${description}\ninput: ${JSON.stringify(input_schema)}`;
}

/** The best matches in full for as long as they fit, and a line for each of the others. */
export function describeWithin(bytes: number, tools: Found[]): string {
  const parts = tools.map(inBrief);
  const text = (): string => [...parts, MORE].join("\n\n");
  for (const [index, tool] of tools.entries()) {
    const room = bytes - byteLength(text()) + byteLength(parts[index]);
    const forms = [inFull(tool), ...index === 0 ? [inFull({ ...tool, input_schema: bare(tool.input_schema) })] : []];
    const form = forms.find((it) => byteLength(it) <= room);
    if (form) parts[index] = form;
    if (form !== forms[0]) return text();
  }
  return parts.join("\n\n");
}

function inBrief({ name, description, input_schema: { properties = {}, required = [] } }: Found): string {
  const inputs = [...required, ...Object.keys(properties).filter((it) => !required.includes(it)).map((it) => `${it}?`)];
  const shown = inputs.length > MAX_INPUTS ? [...inputs.slice(0, MAX_INPUTS), "…"] : inputs;
  const summary = summaryOf(description);
  const cut = summary.length > MAX_SUMMARY ? `${summary.slice(0, summary.lastIndexOf(" ", MAX_SUMMARY))}…` : summary;
  return `${name}(${shown.join(", ")}): ${cut}`;
}

/** Each input's type and choices. */
function bare({ type, properties = {}, required }: JsonSchema): JsonSchema {
  const inputs = Object.entries(properties).map(([key, it]) => [key, { type: it.type, enum: it.enum }]);
  return { type, properties: Object.fromEntries(inputs), required };
}
