import { statIfPresent } from "../os/paths.ts";

/** Whether a value passed a check, and if not, why. */
export class ValidationResult {
  constructor(readonly isValid: boolean, readonly errorMessage?: string) {}

  get isError(): boolean {
    return !this.isValid;
  }
}

export interface PathRules {
  /** How messages name the parameter. */
  paramName?: string;
  mustExist?: boolean;
  mustBeFile?: boolean;
  mustBeDir?: boolean;
}

/** Checks a path's form and kind. Whether it is allowed is for `PermissionManager` to say. */
export function validatePathParameter(path: unknown, rules: PathRules = {}): ValidationResult {
  const invalid = (problem: string) => new ValidationResult(false, `${rules.paramName ?? "path"} ${problem}`);
  if (typeof path !== "string" || path.trim() === "") return invalid("must not be empty");
  if (path.includes("\0")) return invalid("must not contain a NUL character");
  if (rules.mustExist || rules.mustBeFile || rules.mustBeDir) {
    const info = statIfPresent(path);
    if (!info) return invalid(`does not exist: ${path}`);
    if (rules.mustBeFile && !info.isFile) return invalid(`is not a file: ${path}`);
    if (rules.mustBeDir && !info.isDirectory) return invalid(`is not a directory: ${path}`);
  }
  return new ValidationResult(true);
}
