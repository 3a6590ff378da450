import * as z from "zod/mini";

/** An optional config key with its description. */
export function setting<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> {
  return z.optional(schema).check(z.describe(description));
}
