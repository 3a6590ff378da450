import {
  ALL_PERMISSIONS,
  definePackage,
  PDF_CHARACTER_MAPS,
  RIPGREP,
  SYNTAX_ASSETS,
  type ToolPackage,
} from "../../core/kit/package.ts";
import { SEARCH_ASSETS } from "./assets.ts";

/** Index files and documents, and search them by meaning. */
export const vector: ToolPackage = definePackage({
  name: "vector",
  summary: "Index files and documents, and search them by meaning",
  tools: {
    vector_index: async () => (await import("./index.ts")).VectorIndexTool,
    vector_search: async () => (await import("./search.ts")).VectorSearchTool,
    vector_collections: async () => (await import("./collections.ts")).VectorCollectionsTool,
    vector_delete: async () => (await import("./delete.ts")).VectorDeleteTool,
  },
  assets: [...SEARCH_ASSETS, RIPGREP, PDF_CHARACTER_MAPS, ...SYNTAX_ASSETS],
  permissions: ALL_PERMISSIONS,
  config: {
    embeddings: { schema: async () => (await import("./config.ts")).embeddingsSection },
    shared_store: { schema: async () => (await import("./config.ts")).sharedStoreSection },
  },
  bundles: ["extras"],
});
