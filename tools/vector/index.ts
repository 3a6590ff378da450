import * as z from "zod";
import { parseJsonc } from "../../core/kit/input.ts";
import { counted, defineTool, ToolError } from "../../core/kit/tool.ts";
import { Collection, collectionInput, metadataInput } from "./collection.ts";
import { findEmbedder, NO_MODEL } from "./embedder.ts";
import { Indexer, MAX_SOURCE_BYTES } from "./indexer.ts";

const MAX_SKIPPED_SHOWN = 10;

const documentInput = z.strictObject({
  id: z.string().regex(/^[^\p{Cc}\p{Cs}]{1,500}$/u, "must be one line of 1 to 500 characters").optional().describe(
    "Replaces the document that has this id.",
  ),
  content: z.string().min(1).max(MAX_SOURCE_BYTES).describe("Its text."),
  metadata: metadataInput.optional().describe("Its own fields."),
});

/** The `vector_index` tool: index a file, a folder or documents into a named collection for vector_search. */
export const VectorIndexTool = defineTool({
  name: "vector_index",
  description: "Index a file, a folder or documents into a named collection for vector_search. " +
    "Run it again to catch up: only what changed or was deleted is handled. Ignored and denied files stay out. " +
    "Returns how many were indexed, unchanged and removed, and which files were skipped.",
  effect: "write",
  title: "Index documents",
  keywords: "embed, embeddings, ingest, RAG, knowledge base, searchable",
  timeout: null,
  input: z.strictObject({
    collection: collectionInput,
    path: z.string().min(1).optional().describe("A file or a folder."),
    glob: z.array(z.string().min(1)).optional().describe(
      "Only files that match, such as *.md. A leading ! leaves files out.",
    ),
    documents: z.array(documentInput).optional().describe("Texts to index, in place of files."),
    metadata: metadataInput.optional().describe("Fields for everything in this call, which a search can filter on."),
  }),
  cli: {
    positionals: ["collection", "path"],
    flags: { documents_file: { type: "string", description: "A JSON list of documents, or - for stdin." } },
    async prepare(input, { documents_file: file }, terminal) {
      return typeof file === "string"
        ? { ...input, documents: parseJsonc(await terminal.readText(file), file) }
        : input;
    },
    examples: ["hanzo vector index code src", "hanzo vector index docs . --glob '*.md' --metadata team=web"],
  },
  access: ({ path }) => ({ read: path ? [path] : [] }),
  async call(context, { collection: name, path, glob, documents, metadata = {} }) {
    if (!path === !documents) throw new ToolError("invalid_input", "Give either path or documents.");
    const { files } = context;
    const embedder = await findEmbedder(context);
    const present = path ? await files.find({ path }) : [];
    const collection = await Collection.open(context, name, { create: true });
    if (embedder) collection.requireModel(embedder.id);
    const indexer = new Indexer(context, collection, metadata);
    if (path) {
      const wanted = glob ? await files.find({ path, globs: glob }) : present;
      await indexer.files(files.display(files.resolve(path)), present, wanted);
    }
    const ids = documents && await indexer.documents(documents);
    if (embedder) await indexer.embed(embedder);

    const { counts, skipped } = indexer;
    const names = skipped.slice(0, MAX_SKIPPED_SHOWN).map(({ path, reason }) => `${path} (${reason})`).join(", ");
    const chunks = counted(counts.chunks, "chunk");
    const lines = [
      `${name}: ${counts.indexed} indexed (${chunks}), ${counts.unchanged} unchanged, ${counts.removed} removed.`,
      skipped.length && `Skipped ${skipped.length}: ${names}${skipped.length > MAX_SKIPPED_SHOWN ? ", …" : ""}`,
      documents?.some(({ id }) => !id) && `Ids: ${ids!.join(", ")}`,
      embedder ? `Embedded ${counted(counts.embedded, "chunk")} with ${embedder.id}.` : NO_MODEL,
    ];
    return {
      text: lines.filter(Boolean).join("\n"),
      data: { collection: name, ...counts, skipped, ids, model: embedder?.id ?? null },
    };
  },
});
