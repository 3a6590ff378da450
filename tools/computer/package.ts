import type { ToolPackage } from "../../core/tool/package.ts";

export const computer: ToolPackage = {
  name: "computer",
  summary: "See the desktop, and drive its mouse and keyboard",
  tools: {
    computer_screenshot: async () => (await import("./screenshot.ts")).ComputerScreenshotTool,
    computer_act: async () => (await import("./act.ts")).ComputerActTool,
    computer_windows: async () => (await import("./windows.ts")).ComputerWindowsTool,
  },
};
