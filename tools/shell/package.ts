import type { ToolPackage } from "../../core/tool/package.ts";
import { JQ_WASM } from "./web/jq_asset.ts";

export const shell: ToolPackage = {
  name: "shell",
  summary: "Run commands, graphs of steps and background jobs",
  tools: {
    shell: async () => (await import("./shell.ts")).ShellTool,
    open: async () => (await import("./open.ts")).OpenTool,
    curl: async () => (await import("./web/curl.ts")).CurlTool,
    jq: async () => (await import("./web/jq.ts")).JqTool,
    wget: async () => (await import("./web/wget.ts")).WgetTool,
  },
  assets: [JQ_WASM],
};
