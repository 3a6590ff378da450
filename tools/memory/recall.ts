import * as z from "zod";
import { defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { findEmbedder } from "../vector/embedder.ts";
import type { Query } from "../vector/searchable.ts";
import type { Sql } from "../vector/sql.ts";
import { longQueryNote } from "../vector/words.ts";
import { Memories } from "./memories.ts";
import { describe, filterInputs } from "./memory.ts";

/** Some memory is always the nearest. Below this cosine it is about something else. */
const MIN_SIMILARITY = 0.2;
/** How long a recall spends on memories that are not embedded yet. */
const CATCH_UP_MS = 5000;

/** The `memory_recall` tool: find the stored memories that bear on a question. */
export const MemoryRecallTool = defineTool({
  name: "memory_recall",
  description: "Find the stored memories that bear on a question. Use it before you start on a task. " +
    "Returns the most relevant first, each with its id, scope, date, tags and text.",
  effect: "read",
  title: "Recall",
  keywords: "remember, look up, earlier, previous, past, last time, session, decided, know, preferences, " +
    "do you remember, do you know, what did, did I say, did I tell, search notes, search memories, " +
    "find a note, find a memory, context, history, before",
  input: z.strictObject({
    query: z.string().trim().min(1).max(100_000).describe("A question or keywords, as plain text."),
    limit: z.int().min(1).max(1000).default(10).describe("The most memories to return."),
    ...filterInputs,
  }),
  cli: { positionals: ["query"], aliases: { t: "tags" }, examples: ["hanzo memory recall 'how to run tests'"] },
  async call(context, { query: text, limit, ...filter }) {
    const all = await Memories.open(context);
    const condition = all.condition(filter);
    const { semantic, note: ofMeaning } = await meaningOf(context, all, condition, text);
    const note = [ofMeaning, longQueryNote(text)].filter(Boolean).join(" ") || undefined;
    const memories = await all.search({ text, condition, limit, lexical: true, semantic });
    const none = semantic ? "No memory matches." : "No memory has these words. Try others, or memory_list.";
    const lines = [...memories.length ? memories.map(describe) : [none], ...note ? [`[${note}]`] : []];
    return { text: lines.join("\n"), data: { memories, mode: semantic ? "hybrid" : "lexical", note } };
  },
});

/** Memories are embedded here and not as they are stored, so that storing never waits for a model or fails with it. */
async function meaningOf(
  context: ToolContext,
  { searchable }: Memories,
  condition: Sql,
  text: string,
): Promise<{ semantic?: Query["semantic"]; note?: string }> {
  try {
    const found = await findEmbedder(context);
    if (!found) return {};
    const [embedding] = await found.embed([text]);
    // An endpoint may change its size under the same name.
    const embedder = { ...found, id: `${found.id}/${embedding.length}` };
    const until = Date.now() + CATCH_UP_MS;
    const done = await searchable.embed(embedder, condition, () => Date.now() < until);
    const left = done && await searchable.countUnembedded(embedder.id, condition);
    const note = left
      ? `${left} memories are not embedded yet, and are found by words alone. Each recall embeds more.`
      : undefined;
    return { semantic: { model: embedder.id, embedding, minSimilarity: MIN_SIMILARITY }, note };
  } catch (error) {
    if (!(error instanceof ToolError) || !["unavailable", "provider_error", "network_error"].includes(error.code)) {
      throw error;
    }
    return { note: `Lexical search only. ${error.message}` };
  }
}
