// Declaring a tool, its context, its result and its errors.
export { coerce, parseJson } from "../base/coerce.ts";
export { messageOf, newerFormat, NoPreview, passedOn, ToolError, toToolError } from "../base/error.ts";
export type { ErrorCode } from "../base/error_codes.ts";
export { type JsonSchema, typesOf } from "../base/json_schema.ts";
export { HIDDEN, redactText, withoutKnownSecrets } from "../base/redact.ts";
export {
  type Attachment,
  type Data,
  failure,
  type Image,
  type Outcome,
  outcomeText,
  success,
  type ToolResult,
  type ToolReturn,
  unwrap,
} from "../base/result.ts";
export { withRetries } from "../base/retry.ts";
export type { Service } from "../base/service.ts";
export { abortable, LONGEST_TIMER_MS, Pace, runToEnd, settlesWithin, sleep } from "../base/sleep.ts";
export { byteLength, characterStart, isUtf8 } from "../base/utf8.ts";
export { VERSION } from "../base/version.ts";
export { listed } from "../base/words.ts";
export { type Config, mergeConfig, needsSandbox, type Settings } from "../config/settings.ts";
export { drivenByModel, isConfined, linesThatFit, type Scope } from "../policy/scope.ts";
export type { Access } from "../protocol/access.ts";
export type { Answer, Ask, AskRequest } from "../protocol/ask.ts";
export type { Caller } from "../protocol/caller.ts";
export { changeResult, counted, diffResult } from "../tool/change_result.ts";
export type { Content, Prompt, PromptMessage, Resource, ResourcePart } from "../tool/content.ts";
export { ToolContext } from "../tool/context.ts";
export { type Declaration, summaryOf } from "../tool/declaration.ts";
export { type CliInput, defineTool, type Tool } from "../tool/tool.ts";
