/** Tokens as the provider counted them. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  /** The provider gave no count, so this holds a guess of four characters of text a token. */
  estimated?: true;
}

export const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0, total_tokens: 0 };

export function usageOf(input_tokens: number, output_tokens: number, estimated = false): Usage {
  return { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens, ...estimated && { estimated } };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return usageOf(a.input_tokens + b.input_tokens, a.output_tokens + b.output_tokens, a.estimated || b.estimated);
}

export function describeUsage({ input_tokens, output_tokens, estimated }: Usage): string {
  return `${estimated ? "about " : ""}${input_tokens} tokens in, ${output_tokens} out`;
}
