import type { AssistantContent, ModelMessage, ToolResultPart } from "ai";
import type { Image } from "../../../core/kit/tool.ts";
import type { TranscriptEntry } from "../backend.ts";

type Entry<Type> = Extract<TranscriptEntry, { type: Type }>;

/** One answer of the model, with all that it was told before the next. */
export interface Turn {
  answer: Entry<"model">;
  /** The answer as its provider wants it back, with reasoning and signatures. The transcript does not keep that. */
  original?: ModelMessage[];
  /** In the order of the calls. */
  results: (Entry<"result"> & { images?: Image[] })[];
  prompts: Entry<"prompt">[];
}

const SUMMARY = "Your earlier turns were replaced by this summary of them, to make room:";
const [NO_ANSWER, STOPPED] = ["[No answer.]", "[Stopped here.]"];
/** An image costs about as much as this many characters. */
const IMAGE_CHARACTERS = 6000;

/**
 * What the model is shown of a transcript. A running agent and a resumed one both build it entry by entry.
 * Only a summary changes what is already there, since providers cache a prompt by its start.
 */
export class Conversation {
  turns: Turn[] = [];
  summary?: string;
  /** The first task, and then those that a summary would otherwise have taken. */
  readonly tasks: string[] = [];

  constructor(entries: readonly TranscriptEntry[]) {
    for (const entry of entries) this.add(entry);
  }

  add(entry: TranscriptEntry, extras: { original?: ModelMessage[]; images?: Image[] } = {}): void {
    const turn = this.turns.at(-1);
    if (entry.type === "model") this.turns.push({ answer: entry, original: extras.original, results: [], prompts: [] });
    else if (entry.type === "result") {
      const index = turn!.answer.calls.findIndex(({ id }, index) => id === entry.id && !turn!.results[index]);
      turn!.results[index] = { ...entry, images: extras.images };
    } else if (entry.kind === "summary") {
      const older = this.turns.splice(0, this.turns.length - entry.kept_turns!);
      this.tasks.push(...older.flatMap(({ prompts }) => prompts).filter(({ kind }) => !kind).map(({ text }) => text));
      this.summary = entry.text;
    } else if (turn) turn.prompts.push(entry);
    else this.tasks.push(entry.text);
  }

  /** Signed reasoning holds only after the very turns that it followed, so providers refuse it after a summary. */
  dropReasoning(): void {
    for (const turn of this.turns) turn.original = turn.original?.map(withoutReasoning);
  }

  messages(): ModelMessage[] {
    const ids = new Set<string>();
    const [task, ...later] = this.tasks;
    const opening = [task, ...this.summary ? [`${SUMMARY}\n\n${this.summary}`] : [], ...later];
    return [fromUser(opening), ...this.turns.flatMap((turn) => messagesOf(turn, ids))];
  }

  get characters(): number {
    const opening = [...this.tasks, this.summary ?? ""].reduce((sum, text) => sum + text.length, 0);
    return this.turns.reduce((sum, turn) => sum + charactersOf(turn), opening);
  }
}

export function charactersOf({ answer, results, prompts }: Turn): number {
  const texts = [answer, ...results, ...prompts].reduce((sum, entry) => sum + (entry?.text.length ?? 0), 0);
  const images = results.flatMap((result) => result.images ?? []).length;
  return texts + JSON.stringify(answer.calls).length + images * IMAGE_CHARACTERS;
}

/** One message, since the chat templates of many open models refuse two in a row from the user. */
function fromUser(texts: string[]): ModelMessage {
  return { role: "user", content: texts.join("\n\n") };
}

function messagesOf({ answer, original, results, prompts }: Turn, taken: Set<string>): ModelMessage[] {
  const ids = answer.calls.map(({ id }) => original ? id : portableId(id, taken));
  const content: AssistantContent = [
    ...answer.text.trim() ? [{ type: "text" as const, text: answer.text }] : [],
    ...answer.calls.map(({ name, input }, index) => (
      {
        type: "tool-call" as const,
        toolCallId: ids[index],
        toolName: name,
        input: isObject(input) ? input : {},
      }
    )),
  ];
  const messages: ModelMessage[] = original?.map(withoutBlanks) ??
    [{ role: "assistant", content: content.length ? content : NO_ANSWER }];
  const outputs = results.map(({ name, ok, text }, index): ToolResultPart => ({
    type: "tool-result",
    toolCallId: ids[index],
    toolName: name,
    output: { type: ok ? "text" : "error-text", value: text.trim() ? text : "(no output)" },
  }));
  if (outputs.length) messages.push({ role: "tool", content: outputs });
  // Only some APIs take an image inside a tool's result, and all take one from the user.
  const images = results.flatMap((result) => result.images ?? [])
    .map(({ data, mimeType }) => ({ type: "file" as const, data, mediaType: mimeType }));
  if (images.length) messages.push({ role: "user", content: [{ type: "text", text: "Those calls gave:" }, ...images] });
  if (!prompts.length) return messages;
  // That ends the model's turn, within which providers want its signed reasoning, and some take no word from the user.
  if (outputs.length) messages.push({ role: "assistant", content: STOPPED });
  return [...messages, fromUser(prompts.map(({ text }) => text))];
}

/** Another provider may have made this id. Some use one again in each turn, and others refuse that. */
function portableId(id: string, taken: Set<string>): string {
  const portable = /^[\w-]{1,40}$/.test(id) && !taken.has(id) ? id : `resumed_${taken.size}`;
  taken.add(portable);
  return portable;
}

function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A model may put a blank line before its calls, and Anthropic's API refuses to get that back. */
function withoutBlanks(message: ModelMessage): ModelMessage {
  if (message.role !== "assistant" || typeof message.content === "string") return message;
  return {
    ...message,
    content: message.content.filter((it) => it.type !== "text" || it.text.trim() || it.providerOptions),
  };
}

function withoutReasoning(message: ModelMessage): ModelMessage {
  if (message.role !== "assistant" || typeof message.content === "string") return message;
  const content = message.content.filter(({ type }) => !type.startsWith("reasoning")).map((part) => {
    if (!("providerOptions" in part) || !part.providerOptions?.openai) return part;
    // OpenAI refuses an item that is named by its id without the reasoning that led to it.
    const { itemId: _id, ...openai } = part.providerOptions.openai;
    return { ...part, providerOptions: { ...part.providerOptions, openai } };
  });
  return { ...message, content };
}
