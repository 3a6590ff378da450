import type { ModelMessage, UserContent } from "ai";
import * as z from "zod";
import { decodeDocument, type Files } from "../../core/kit/files.ts";
import { type CliInput, type Data, ToolError } from "../../core/kit/tool.ts";
import type { Prompt } from "./complete.ts";

const MAX_FILES = 100;
const MAX_BYTES = 32 * 1024 * 1024;
const SIGNATURES: [RegExp, string][] = [
  [/^‰PNG\r\n/, "image/png"],
  [/^ÿØÿ/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF[^]{4}WEBP/, "image/webp"],
  [/^%PDF-/, "application/pdf"],
];

/** The inputs that say what a model is asked. */
export const questionFields = {
  prompt: z.string().regex(/\S/, "must not be blank").describe("What to ask."),
  input: z.string().optional().describe("Text that the prompt is about. On the command line, a pipe fills it."),
  files: z.array(z.string().min(1)).max(MAX_FILES).optional().describe("Text files, images or PDFs to attach."),
  system_prompt: z.string().optional().describe("Standing instructions for the model."),
  temperature: z.number().min(0).max(2).optional().describe("Higher is more varied. The model's own by default."),
  max_tokens: z.int().min(1).optional().describe("The longest answer to allow. Reaching it is an error."),
};

export type Question = z.infer<z.ZodObject<typeof questionFields>>;

export function promptFor(files: Files, question: Question): Prompt {
  const { prompt, input, system_prompt: system, temperature, max_tokens: maxTokens } = question;
  const parts: Exclude<UserContent, string> = [];
  let room = MAX_BYTES;
  for (const path of question.files ?? []) {
    const bytes = files.readBytes(path, MAX_BYTES);
    if ((room -= bytes.length) < 0) {
      throw new ToolError("file_too_large", `With ${path}, the files are over the limit of ${MAX_BYTES} bytes.`);
    }
    parts.push(attachment(path, bytes));
  }
  // Models do best with the question after the material.
  const text = input ? `${input}\n\n${prompt}` : prompt;
  const message: ModelMessage = { role: "user", content: parts.length ? [...parts, { type: "text", text }] : text };
  return { system, messages: [message], temperature, maxTokens };
}

/** Lets `git diff | hanzo llm query "Review this"` send both. */
export async function withPipedInput(input: Data, terminal: CliInput): Promise<Data> {
  const piped = input.input === "-" || (input.input === undefined && !terminal.stdinIsTerminal);
  // A slow command looks just like a pipe that never closes, and giving up on it would drop its text.
  const hint = "Waiting for text on stdin. If none will come, run this with </dev/null.";
  return piped ? { ...input, input: await terminal.readText("-", hint) || undefined } : input;
}

function attachment(path: string, bytes: Uint8Array): Exclude<UserContent, string>[number] {
  const start = new TextDecoder("windows-1252").decode(bytes.subarray(0, 12));
  const mediaType = SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  if (mediaType) return { type: "file", data: bytes, mediaType, filename: path.split("/").at(-1) };
  const text = decodeDocument(bytes, path);
  if (text.includes("\0")) {
    throw new ToolError("binary_file", `${path} is not text, a PDF, or a PNG, JPEG, GIF or WebP image.`);
  }
  return { type: "text", text: `<file path=${JSON.stringify(path)}>\n${text}\n</file>` };
}
