// A program's streams are masked as they come. This covers what reaches a result another way, as from a kernel.
import { passedOn, ToolError } from "../base/error.ts";
import { maskText } from "../base/mask.ts";
import { knownSecrets } from "../base/redact.ts";
import type { Success } from "../base/result.ts";

/** The same attempt, with the guard's secrets masked in what it returns or throws. */
export function masking<A extends unknown[]>(attempt: (...args: A) => Promise<Success>): typeof attempt {
  return async (...args) => {
    try {
      const result = await attempt(...args);
      return masked(result, [...knownSecrets]);
    } catch (error) {
      if (!(error instanceof ToolError) || !knownSecrets.size) throw error;
      const { message, text, data, exitCode } = error;
      const shown = masked({ message, text, data, exitCode }, [...knownSecrets]);
      throw passedOn(error, shown.message, shown);
    }
  };
}

function masked<T>(value: T, secrets: readonly string[]): T {
  if (typeof value === "string") return maskText(value, secrets) as T;
  if (Array.isArray(value)) return value.map((item) => masked(item, secrets)) as T;
  if (!secrets.length || !value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, masked(item, secrets)])) as T;
}
