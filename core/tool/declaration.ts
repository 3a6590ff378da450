import type { CliShape, Effect } from "./tool.ts";

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: boolean | JsonSchema;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  enum?: unknown[];
  default?: unknown;
  [keyword: string]: unknown;
}

/** A tool without its code: all that listings and the command line need. The build computes these ahead. */
export interface Declaration {
  name: string;
  package: string;
  description: string;
  effect: Effect;
  inputSchema: JsonSchema;
  stateful?: boolean | readonly string[];
  joinsKeeper?: boolean;
  clientCapabilities?: readonly string[];
  /** For a proxied tool: the tool whose rules also cover it. */
  gate?: string;
  /** `hooks` says that the command line must load the tool for its `prepare` or `render`. */
  cli?: CliShape & { command: string[]; hooks?: true };
}

export function typesOf(schema: JsonSchema): string[] {
  return [schema.type ?? []].flat();
}

export function summaryOf(description: string): string {
  return description.split(/\.(?:\s|$)|\n/)[0];
}
