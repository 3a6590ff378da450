import * as z from "zod";
import { defineTool, type ToolContext, type ToolResult } from "../../core/kit/tool.ts";
import type { Prompt } from "./complete.ts";
import { type Model, resolveModel } from "./model.ts";
import { promptFor, questionFields, withPipedInput } from "./question.ts";
import { isReadByModel } from "./reader.ts";
import { SCHEMA_FLAG, withSchemaFile } from "./schema_flag.ts";
import { describeUsage } from "./usage.ts";

/** The `llm_query` tool: ask a language model one question. */
export const LlmQueryTool = defineTool({
  name: "llm_query",
  description: "Ask a language model one question. Use it for a second opinion, or to digest files and images " +
    "without reading them yourself. Returns its answer and token usage; with `schema`, JSON that fits the schema.",
  effect: "network",
  title: "Ask a model",
  keywords: "LLM, AI, GPT, Claude, Gemini, prompt, summarize, translate, classify, describe an image, " +
    "second opinion, another model, ChatGPT, OpenAI, Ollama, consult, generate text, completion",
  timeout: 1800,
  input: z.strictObject({
    ...questionFields,
    model: z.string().min(1).optional().describe("PROVIDER/MODEL, as llm_models lists. The user's default if absent."),
    schema: z.record(z.string(), z.unknown()).optional().describe("A JSON Schema that the answer must fit."),
  }),
  cli: {
    positionals: ["prompt"],
    stdin: "prompt",
    aliases: { m: "model", s: "system_prompt", f: "files" },
    rename: { files: "file" },
    flags: SCHEMA_FLAG,
    examples: [
      `git diff | hanzo llm query "Write a commit message for this"`,
      `hanzo llm query "What does this show?" -f screen.png -m openai/gpt-5.6`,
      `hanzo llm query "List the people" -f notes.md --schema-file people.schema.json`,
    ],
    async prepare(input, flags, terminal) {
      return await withPipedInput(await withSchemaFile(input, flags, terminal), terminal);
    },
  },
  access: ({ files }) => ({ read: files }),
  async call(context, input) {
    const prompt = promptFor(context.files, input);
    const model = await resolveModel(context, input.model);
    if (!input.schema) return await askForText(context, model, prompt);
    const { completeJson } = await import("./structured.ts");
    const { text, value, usage } = await completeJson(context, model, prompt, input.schema);
    context.info(`${model.name}: ${describeUsage(usage)}`);
    return { text, data: { text, value, model: model.name, usage } };
  },
});

async function askForText(context: ToolContext, model: Model, prompt: Prompt): Promise<ToolResult> {
  const { complete } = await import("./complete.ts");
  const { output } = context.caller;
  const encoder = new TextEncoder();
  let held = "";
  let lineOpen = false;
  const onText = output && ((piece: string): void => {
    // A provider may end a piece between the halves of a surrogate pair.
    const text = held + piece;
    held = /[\ud800-\udbff]$/.test(text) ? text.slice(-1) : "";
    lineOpen = !text.endsWith("\n");
    output("stdout", encoder.encode(text.slice(0, text.length - held.length)));
  });
  const { text, usage } = await complete(context, model, { ...prompt, onText }).finally(() => {
    if (lineOpen) onText!("\n");
  });
  const note = `${model.name}: ${describeUsage(usage)}`;
  const data = { text, model: model.name, usage };
  if (isReadByModel(context)) return { text: `${text}\n\n[${note}]`, data };
  context.info(note);
  return { text: output ? "" : text, data };
}
