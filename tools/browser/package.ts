import {
  ALL_PERMISSIONS,
  type Asset,
  definePackage,
  PDF_CHARACTER_MAPS,
  type ToolPackage,
} from "../../core/kit/package.ts";

/** Embedded as files, since Playwright looks for its own parts on disk. */
export const PLAYWRIGHT: Asset = {
  name: "playwright-core",
  from: "playwright-core",
  path: ".",
  omit: ["types", "bin", "lib/vite", "lib/tools"],
};

/** Drive a web browser: open, read and test pages. */
export const browser: ToolPackage = definePackage({
  name: "browser",
  summary: "Drive a web browser: open, read and test pages",
  tools: {
    browser_navigate: async () => (await import("./navigate.ts")).BrowserNavigateTool,
    browser_snapshot: async () => (await import("./snapshot.ts")).BrowserSnapshotTool,
    browser_act: async () => (await import("./act.ts")).BrowserActTool,
    browser_read: async () => (await import("./read.ts")).BrowserReadTool,
    browser_screenshot: async () => (await import("./screenshot.ts")).BrowserScreenshotTool,
    browser_pdf: async () => (await import("./pdf.ts")).BrowserPdfTool,
    browser_evaluate: async () => (await import("./evaluate.ts")).BrowserEvaluateTool,
    browser_wait: async () => (await import("./wait.ts")).BrowserWaitTool,
    browser_tabs: async () => (await import("./tabs.ts")).BrowserTabsTool,
    browser_logs: async () => (await import("./logs.ts")).BrowserLogsTool,
    browser_configure: async () => (await import("./configure.ts")).BrowserConfigureTool,
    browser_close: async () => (await import("./close.ts")).BrowserCloseTool,
  },
  assets: [PLAYWRIGHT, PDF_CHARACTER_MAPS],
  permissions: ALL_PERMISSIONS,
  config: { browser: { schema: async () => (await import("./config.ts")).browserSection } },
  bundles: ["extras"],
});
