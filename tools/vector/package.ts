import { RIPGREP } from "../../core/host/ripgrep.ts";
import { SYNTAX_ASSETS } from "../../core/syntax/assets.ts";
import type { ToolPackage } from "../../core/tool/package.ts";
import { ONNX_RUNTIME, SQLITE_VEC } from "./assets.ts";

export const vector: ToolPackage = {
  name: "vector",
  summary: "Index files and documents, and search them by meaning",
  tools: {
    vector_index: async () => (await import("./index.ts")).VectorIndexTool,
    vector_search: async () => (await import("./search.ts")).VectorSearchTool,
    vector_collections: async () => (await import("./collections.ts")).VectorCollectionsTool,
    vector_delete: async () => (await import("./delete.ts")).VectorDeleteTool,
  },
  assets: [SQLITE_VEC, ONNX_RUNTIME, RIPGREP, ...SYNTAX_ASSETS],
};
