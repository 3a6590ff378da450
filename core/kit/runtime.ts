// Calls and runtimes of its own, for a tool that runs other tools.
export { Deadline } from "../base/deadline.ts";
export { parseInput } from "../call/input.ts";
export { Runtime } from "../call/runtime.ts";
export { childScope } from "../policy/child_scope.ts";
export { PermissionManager } from "../policy/permission_manager.ts";
export { createScope } from "../policy/scope.ts";
export { selectTools } from "../registry/selection.ts";
export { ToolSet } from "../tool/tool_set.ts";
