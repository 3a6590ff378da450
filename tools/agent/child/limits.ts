/** The defaults of the config's `agent` section. */
export const LIMITS = {
  max_instruction_bytes: 32_768,
  max_steps: 100,
  max_tokens: 5_000_000,
  max_depth: 3,
  max_concurrent: 4,
  keep_count: 500,
  keep_days: 30,
} as const;

export function lowest(...limits: (number | undefined)[]): number | undefined {
  const given = limits.filter((it) => it !== undefined);
  return given.length ? Math.min(...given) : undefined;
}
