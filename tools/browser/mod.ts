import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { browser } from "./package.ts";
import "../core.ts";

export { BrowserActTool } from "./act.ts";
export { BrowserCloseTool } from "./close.ts";
export { BrowserConfigureTool } from "./configure.ts";
export { BrowserEvaluateTool } from "./evaluate.ts";
export { BrowserLogsTool } from "./logs.ts";
export { BrowserNavigateTool } from "./navigate.ts";
export { BrowserPdfTool } from "./pdf.ts";
export { BrowserReadTool } from "./read.ts";
export { BrowserScreenshotTool } from "./screenshot.ts";
export { BrowserSnapshotTool } from "./snapshot.ts";
export { BrowserTabsTool } from "./tabs.ts";
export { BrowserWaitTool } from "./wait.ts";
export { browser };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(browser);
