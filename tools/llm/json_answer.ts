import { Ajv, type ValidateFunction } from "ajv";
import addFormats from "ajv-formats";
import { Ajv2020 } from "ajv/dist/2020.js";
import { matchInTime } from "../../core/kit/regex.ts";
import { messageOf, ToolError } from "../../core/kit/tool.ts";

/** `text` is the JSON as the model wrote it, so that long numbers keep their digits. */
export type Checked = { text: string } & ({ value: unknown } | { problem: string });

const MAX_PROBLEMS = 10;

/** Gives a check of answers against a JSON Schema, or an error if it is not one. */
export function answerChecker(schema: Record<string, unknown>): (answer: string) => Checked {
  const validate = compile(schema);
  return (answer) => {
    const text = answer.trim().replace(/^```\w*\s*\n([^]*?)\s*```$/, "$1");
    return { text, ...check(text, validate) };
  };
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
