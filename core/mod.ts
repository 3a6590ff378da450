/** The public API. Code inside this project imports the files themselves, which keeps start-up small. */
export type { Answer, ApprovalRequest, Ask, AskRequest, QuestionsRequest } from "./protocol/ask.ts";
export type { Caller, LogLevel } from "./protocol/caller.ts";
export { autoTimeout, handleConnectionErrors, retry, withErrorLogging } from "./library/decorators.ts";
export type { RetryOptions } from "./base/retry.ts";
export { Runtime, type RuntimeOptions } from "./call/runtime.ts";
export { type Service } from "./base/service.ts";
export { suspendOnQuestions, type Turn, type Waiting } from "./call/suspend.ts";
export { loadConfig } from "./config/load.ts";
export type { Config, Settings } from "./config/settings.ts";
export type { Enabled, HostServer, RegisterTools } from "./library/register.ts";
export type { Access } from "./protocol/access.ts";
export { childScope } from "./policy/child_scope.ts";
export { PermissionManager, type PermissionOptions } from "./policy/permission_manager.ts";
export type { Driver } from "./protocol/caller.ts";
export type { Scope } from "./policy/scope.ts";
export * from "./protocol/mod.ts";
export { ToolRegistry } from "./library/tool_registry.ts";
export { ToolSet } from "./tool/tool_set.ts";
export { BaseTool, FileSystemTool } from "./library/base_tool.ts";
export { definePrompt, defineResource, type Prompt, type Resource } from "./tool/content.ts";
export { ToolContext } from "./tool/context.ts";
export type { ErrorCode } from "./base/error_codes.ts";
export { ToolError } from "./library/tool_error.ts";
export { type Kit, kit } from "./kit/mod.ts";
export { definePackage, packageOf, type ToolPackage } from "./tool/package.ts";
export { MCPResourceDocument } from "./library/resource_document.ts";
export {
  type Attachment,
  type Failure,
  type Image,
  type Outcome,
  type Success,
  type ToolResult,
  unwrap,
} from "./base/result.ts";
export { type CliShape, defineTool, type Tool } from "./tool/tool.ts";
export type { Effect } from "./protocol/access.ts";
export { validatePathParameter, ValidationResult } from "./library/validation.ts";
export { VERSION } from "./base/version.ts";
