import { Ajv, type ValidateFunction } from "ajv";
import addFormats from "ajv-formats";
import { Ajv2020 } from "ajv/dist/2020.js";
import { matchInTime } from "../../core/kit/regex.ts";
import { messageOf, ToolError } from "../../core/kit/tool.ts";
import { complete, type Prompt } from "./complete.ts";
import type { Model, ModelHost } from "./model.ts";
import { addUsage, NO_USAGE, type Usage } from "./usage.ts";

export interface Structured {
  /** The JSON as the model wrote it, so that long numbers keep their digits. */
  text: string;
  value: unknown;
  usage: Usage;
}

const ATTEMPTS = 2;
const MAX_PROBLEMS = 10;

/** An answer that is JSON and fits the schema. A model that misses is told why, and gets one more try. */
export async function completeJson(
  host: ModelHost,
  model: Model,
  prompt: Prompt,
  schema: Record<string, unknown>,
): Promise<Structured> {
  const validate = compile(schema);
  // Not every server enforces the schema, or even shows it to the model.
  const rule = `Answer with nothing but JSON that fits this JSON Schema: ${JSON.stringify(schema)}`;
  const system = prompt.system ? `${prompt.system}\n\n${rule}` : rule;
  const messages = [...prompt.messages];
  let usage = NO_USAGE;
  for (let attempt = 1;; attempt++) {
    const native = schema.type === "object" ? schema : undefined;
    const answer = await complete(host, model, { ...prompt, system, messages, schema: native });
    usage = addUsage(usage, answer.usage);
    const text = answer.text.trim().replace(/^```\w*\s*\n([^]*?)\s*```$/, "$1");
    const checked = check(text, validate);
    if ("value" in checked) return { text, value: checked.value, usage };
    if (attempt === ATTEMPTS) {
      const message = `The answer of ${model.name} does not fit the schema: ${checked.problem}. ` +
        "Simplify the schema or use a stronger model.";
      throw new ToolError("schema_mismatch", message, { data: { text, model: model.name, usage } });
    }
    messages.push(...answer.messages, { role: "user", content: `That does not fit: ${checked.problem}. Try again.` });
  }
}

function compile({ $schema, $async: _async, ...schema }: Record<string, unknown>): ValidateFunction {
  const options = { strict: false, allErrors: true, logger: false } as const;
  const ajv = /draft-0\d/.test(String($schema)) ? new Ajv(options) : new Ajv2020(options);
  // The package is CommonJS, and its types put the function one level down.
  addFormats.default(ajv);
  try {
    return ajv.compile(schema);
  } catch (error) {
    throw new ToolError("invalid_input", `The schema is not a valid JSON Schema: ${messageOf(error)}`);
  }
}

function check(text: string, validate: ValidateFunction): { value: unknown } | { problem: string } {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return { problem: `it is not JSON (${messageOf(error)})` };
  }
  if (matchInTime("A pattern of the schema", () => validate(value))) return { value };
  const problems = validate.errors!.slice(0, MAX_PROBLEMS).map((it) => `${it.instancePath || "it"} ${it.message}`);
  return { problem: problems.join("; ") };
}
