import { ToolError } from "../../core/kit/tool.ts";
import { complete, type Prompt } from "./complete.ts";
import { answerChecker } from "./json_answer.ts";
import type { Model, ModelHost } from "./model.ts";
import { addUsage, NO_USAGE, type Usage } from "./usage.ts";

export interface Structured {
  /** The JSON as the model wrote it, so that long numbers keep their digits. */
  text: string;
  value: unknown;
  usage: Usage;
}

const ATTEMPTS = 2;

/** An answer that is JSON and fits the schema. A model that misses is told why, and gets one more try. */
export async function completeJson(
  host: ModelHost,
  model: Model,
  prompt: Prompt,
  schema: Record<string, unknown>,
): Promise<Structured> {
  const check = answerChecker(schema);
  // Not every server enforces the schema, or even shows it to the model.
  const rule = `Answer with nothing but JSON that fits this JSON Schema: ${JSON.stringify(schema)}`;
  const system = prompt.system ? `${prompt.system}\n\n${rule}` : rule;
  const messages = [...prompt.messages];
  let usage = NO_USAGE;
  for (let attempt = 1;; attempt++) {
    const native = schema.type === "object" ? schema : undefined;
    const answer = await complete(host, model, { ...prompt, system, messages, schema: native });
    usage = addUsage(usage, answer.usage);
    const { text, ...checked } = check(answer.text);
    if ("value" in checked) return { text, value: checked.value, usage };
    if (attempt === ATTEMPTS) {
      const message = `The answer of ${model.name} does not fit the schema: ${checked.problem}. ` +
        "Simplify the schema or use a stronger model.";
      throw new ToolError("schema_mismatch", message, { data: { text, model: model.name, usage } });
    }
    messages.push(...answer.messages, { role: "user", content: `That does not fit: ${checked.problem}. Try again.` });
  }
}
