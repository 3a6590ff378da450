import { RIPGREP } from "../../core/host/ripgrep.ts";
import type { ToolPackage } from "../../core/tool/package.ts";

export const fs: ToolPackage = {
  name: "fs",
  summary: "Read, change and search files",
  tools: {
    read: async () => (await import("./read.ts")).ReadTool,
  },
  assets: [RIPGREP],
};
