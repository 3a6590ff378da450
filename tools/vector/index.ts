import * as z from "zod";
import { globFilter } from "../../core/kit/glob.ts";
import { parseJsonc } from "../../core/kit/input.ts";
import { lstatIfPresent } from "../../core/kit/system.ts";
import { counted, defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { FileTree } from "../../core/kit/tree.ts";
import { Collection, collectionInput, metadataInput } from "./collection.ts";
import { findEmbedder, NO_MODEL } from "./embedder.ts";
import { MAX_SOURCE_BYTES } from "./file_text.ts";
import { Indexer } from "./indexer.ts";

const MAX_SKIPPED_SHOWN = 10;
const LEFT_OUT: Record<string, string> = {
  ignored: "ignored path",
  denied: "denied file",
  links: "link",
  unreadable: "unreadable folder",
};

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
  keywords: "embed, embeddings, ingest, RAG, knowledge base, searchable, index, build an index, reindex, " +
    "vectorize, add documents, corpus",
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
    const listing = path ? await listFiles(context, path, glob) : undefined;
    const { collection, hides } = await Collection.openOwn(context, name);
    if (embedder) collection.requireModel(embedder.id);
    const indexer = new Indexer(context, collection, metadata);
    if (listing) await indexer.files(files.display(files.resolve(path!)), listing.present, listing.wanted);
    const ids = documents && await indexer.documents(documents);
    if (embedder) await indexer.embed(embedder);
    const { model, dimensions } = collection.row;
    const unindexed = model && await collection.store.indexEmbeddings?.(model, dimensions!);

    const { counts, skipped } = indexer;
    const names = skipped.slice(0, MAX_SKIPPED_SHOWN).map(({ path, reason }) => `${path} (${reason})`).join(", ");
    const chunks = counted(counts.chunks, "chunk");
    const left_out = listing?.leftOut ?? {};
    const reasons = Object.entries(left_out).map(([reason, count]) => counted(count, LEFT_OUT[reason]));
    const lines = [
      `${name}: ${counts.indexed} indexed (${chunks}), ${counts.unchanged} unchanged, ${counts.removed} removed.`,
      skipped.length && `Skipped ${skipped.length}: ${names}${skipped.length > MAX_SKIPPED_SHOWN ? ", …" : ""}`,
      reasons.length && `Left out ${reasons.join(", ")}.`,
      documents?.some(({ id }) => !id) && `Ids: ${ids!.join(", ")}`,
      embedder ? `Embedded ${counted(counts.embedded, "chunk")} with ${embedder.id}.` : NO_MODEL,
      embedder?.engine?.()?.fallback,
      unindexed && `Approximate searches will be no faster than exact ones: ${unindexed}`,
      hides && `This is a new collection of this folder. To update the one of ${hides}, index from there.`,
    ];
    return {
      text: lines.filter(Boolean).join("\n"),
      data: { collection: name, ...counts, skipped, left_out, ids, model: embedder?.id ?? null },
    };
  },
});

/** The real paths of every file under the path and of those to index, and how many that might match were passed over. */
async function listFiles(
  context: ToolContext,
  path: string,
  globs: string[] = [],
): Promise<{ present: string[]; wanted: string[]; leftOut: Record<string, number> }> {
  const tree = new FileTree(context, { path });
  const matches = globFilter(globs);
  // Only in its debug output does ripgrep name what it passes over.
  const names = await tree.list(undefined, ["--debug"]);
  const mightMatch = (name: string): boolean => matches(name) || lstatIfPresent(tree.realPath(name))?.isFile === false;
  const counts = Object.keys(LEFT_OUT).map((reason) =>
    [reason, [...tree.skipped[reason as keyof typeof tree.skipped]].filter(mightMatch).length] as const
  );
  const real = (name: string): string => tree.realPath(name);
  return {
    present: names.map(real),
    wanted: names.filter((name) => matches(name)).map(real),
    leftOut: Object.fromEntries(counts.filter(([, count]) => count > 0)),
  };
}
