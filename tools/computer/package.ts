import { ALL_PERMISSIONS, definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** See the desktop, and drive its mouse and keyboard. */
export const computer: ToolPackage = definePackage({
  name: "computer",
  summary: "See the desktop, and drive its mouse and keyboard",
  tools: {
    computer_screenshot: async () => (await import("./screenshot.ts")).ComputerScreenshotTool,
    computer_act: async () => (await import("./act.ts")).ComputerActTool,
    computer_windows: async () => (await import("./windows.ts")).ComputerWindowsTool,
  },
  permissions: ALL_PERMISSIONS,
  bundles: ["extras"],
});
