import * as z from "zod";
import type { ToolReturn } from "../base/result.ts";
import { PermissionManager } from "../policy/permission_manager.ts";
import type { Effect } from "../protocol/access.ts";
import type { ToolContext } from "../tool/context.ts";
import type { Tool } from "../tool/tool.ts";
import { type HostServer, registerOnServer } from "./register.ts";
import { validatePathParameter, ValidationResult } from "./validation.ts";

/** A tool written as a class. It is the same `Tool` that `defineTool` makes. */
export abstract class BaseTool implements Tool {
  abstract readonly name: string;
  abstract readonly description: string;
  readonly input: z.ZodType = z.looseObject({});
  /** The widest effect, until a subclass says otherwise. */
  readonly effect: Effect = "execute";

  abstract call(context: ToolContext, input: unknown): ToolReturn | Promise<ToolReturn>;

  register(server: HostServer): void {
    registerOnServer(server, [this]);
  }
}

/** A tool whose paths, and whose context's paths, are held to one `PermissionManager`. */
export abstract class FileSystemTool extends BaseTool {
  override readonly effect: Effect = "write";

  constructor(readonly permissionManager: PermissionManager = new PermissionManager()) {
    super();
  }

  isPathAllowed(path: string): boolean {
    return this.permissionManager.isPathAllowed(path);
  }

  validatePath(path: string, paramName = "path"): ValidationResult {
    const result = validatePathParameter(path, { paramName });
    if (!result.isValid || this.isPathAllowed(path)) return result;
    return new ValidationResult(false, `${paramName} is not allowed: ${path}`);
  }

  override register(server: HostServer): void {
    registerOnServer(server, [this], this.permissionManager);
  }
}
