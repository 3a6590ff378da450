import type { ToolPackage } from "../../core/tool/package.ts";

export const shell: ToolPackage = {
  name: "shell",
  summary: "Run commands, graphs of steps and background jobs",
  tools: {
    shell: async () => (await import("./shell.ts")).ShellTool,
  },
};
