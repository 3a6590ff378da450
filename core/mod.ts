/** The public API. Code inside this project imports the files themselves, which keeps start-up small. */
export type { Answer, ApprovalRequest, Ask, AskRequest, QuestionsRequest } from "./call/ask.ts";
export type { Caller, LogLevel } from "./call/caller.ts";
export { autoTimeout, handleConnectionErrors, retry, withErrorLogging } from "./call/decorators.ts";
export type { RetryOptions } from "./call/retry.ts";
export { Runtime, type RuntimeOptions, type Service } from "./call/runtime.ts";
export { suspendOnQuestions, type Turn, type Waiting } from "./call/suspend.ts";
export { loadConfig } from "./config/load.ts";
export type { Config, Settings } from "./config/settings.ts";
export type { Enabled, HostServer, RegisterTools } from "./mcp/register.ts";
export type { Access } from "./policy/access.ts";
export { childScope } from "./policy/child_scope.ts";
export { PermissionManager, type PermissionOptions } from "./policy/permission_manager.ts";
export type { Driver, Scope } from "./policy/scope.ts";
export * from "./protocol/mod.ts";
export { ToolRegistry } from "./registry/registry.ts";
export { ToolSet } from "./registry/tool_set.ts";
export { BaseTool, FileSystemTool } from "./tool/base_tool.ts";
export { ToolContext } from "./tool/context.ts";
export { ToolError } from "./tool/error.ts";
export { packageOf, type ToolPackage } from "./tool/package.ts";
export { MCPResourceDocument } from "./tool/resource_document.ts";
export {
  type Attachment,
  type Failure,
  type Image,
  type Outcome,
  type Success,
  type ToolResult,
  unwrap,
} from "./tool/result.ts";
export { type CliShape, defineTool, type Effect, type Tool } from "./tool/tool.ts";
export { validatePathParameter, ValidationResult } from "./tool/validation.ts";
export { VERSION } from "./version.ts";
