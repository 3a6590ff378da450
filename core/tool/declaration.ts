import type { JsonSchema } from "../base/json_schema.ts";
import type { Effect } from "../protocol/access.ts";
import type { CliShape } from "./tool.ts";

/** A tool without its code: all that listings and the command line need. The build computes these ahead. */
export interface Declaration {
  name: string;
  package: string;
  description: string;
  effect: Effect;
  inputSchema: JsonSchema;
  /** The tool gave the schema itself, to be listed unchanged. */
  exactSchema?: true;
  title?: string;
  keywords?: string;
  stateful?: boolean | readonly string[];
  joinsKeeper?: boolean;
  clientCapabilities?: readonly string[];
  /** For a proxied tool: the tool whose rules also cover it. */
  gate?: string;
  /** `hooks` says that the command line must load the tool for its `prepare` or `render`. */
  cli?: CliShape & { command: string[]; hooks?: true };
}

export function summaryOf(description: string): string {
  return description.split(/\.(?:\s|$)|\n/)[0];
}
