/** Tokens as the provider counted them. A kind of which there were none is left out. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  /** The part of `input_tokens` that came from the provider's prompt cache. */
  cached_input_tokens?: number;
  /** The part of `input_tokens` that was written to that cache. */
  cache_write_tokens?: number;
  /** The part of `output_tokens` that the model spent on thinking. */
  reasoning_tokens?: number;
  /** In the currency of `llm.prices`. It is left out unless every token has a price. */
  cost?: number;
  /** The provider gave no count, so this holds a guess of four characters of text a token. */
  estimated?: true;
}

/** What a million tokens of each kind cost. */
export interface Price {
  input: number;
  output: number;
  cached_input?: number;
  cache_write?: number;
}

const PARTS = ["cached_input_tokens", "cache_write_tokens", "reasoning_tokens"] as const;

export const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0, total_tokens: 0 };

export function usageOf(counts: Omit<Usage, "total_tokens">): Usage {
  const { input_tokens, output_tokens, cost, estimated } = counts;
  return {
    input_tokens,
    output_tokens,
    total_tokens: input_tokens + output_tokens,
    ...Object.fromEntries(PARTS.filter((kind) => counts[kind]).map((kind) => [kind, counts[kind]])),
    // Sums of binary fractions would print as 0.30000000000000004.
    ...cost !== undefined && { cost: Number(cost.toPrecision(12)) },
    ...estimated && { estimated },
  };
}

export function addUsage(a: Usage, b: Usage): Usage {
  const spent = [a, b].filter(({ total_tokens }) => total_tokens > 0);
  const isPriced = spent.length > 0 && spent.every(({ cost }) => cost !== undefined);
  return usageOf({
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    ...Object.fromEntries(PARTS.map((kind) => [kind, (a[kind] ?? 0) + (b[kind] ?? 0)])),
    cost: isPriced ? (a.cost ?? 0) + (b.cost ?? 0) : undefined,
    estimated: a.estimated || b.estimated,
  });
}

export function withCost(usage: Usage, price?: Price): Usage {
  if (!price) return usage;
  const { input_tokens, output_tokens, cached_input_tokens: read = 0, cache_write_tokens: written = 0 } = usage;
  const { input, output, cached_input = input, cache_write = input } = price;
  const millions = (input_tokens - read - written) * input + read * cached_input + written * cache_write +
    output_tokens * output;
  return usageOf({ ...usage, cost: millions / 1e6 });
}

export function describeUsage({ input_tokens, output_tokens, cached_input_tokens, cost, estimated }: Usage): string {
  const cached = cached_input_tokens ? ` (${cached_input_tokens} cached)` : "";
  const paid = cost === undefined ? "" : `, cost ${Number(cost.toPrecision(4))}`;
  return `${estimated ? "about " : ""}${input_tokens} tokens in${cached}, ${output_tokens} out${paid}`;
}
