import type { JsonSchema } from "../core/base/json_schema.ts";
import type { Data, Outcome } from "../core/base/result.ts";
import { APPROVAL_POLICIES, SANDBOX_MODES } from "../core/protocol/names.ts";
import type { CliShape } from "../core/tool/tool.ts";
import type { Session } from "./session.ts";

/** Anything that can follow `hanzo`. Parsing, help and completions all derive from this. */
export interface Command extends Pick<CliShape, "positionals" | "trailing" | "aliases" | "rename" | "examples"> {
  path: string[];
  description: string;
  /** Its positionals and flags, by their `snake_case` names. */
  parameters: Record<string, JsonSchema>;
  required?: string[];
  run(values: Data, session: Session): Promise<Outcome>;
}

export type Run = Command["run"];

export function lazy(load: () => Promise<Run>): Run {
  return async (values, session) => await (await load())(values, session);
}

/** The flags that every command takes. */
export const COMMON_FLAGS: Record<string, JsonSchema> = {
  json: { type: "boolean", description: "Print one JSON object" },
  workspace: { type: "string", description: "The folder to work in (default: the current one)" },
  allow: { type: "array", description: "Let file tools use this path too" },
  config: { type: "string", description: "Read this config file last" },
  sandbox: { type: "string", description: "How commands are confined", enum: [...SANDBOX_MODES] },
  approval: { type: "string", description: "When to ask first", enum: [...APPROVAL_POLICIES] },
  no_network: { type: "boolean", description: "Keep tools and commands off the network" },
  network_host: { type: "array", description: "Reach only this host, and others given so" },
  guard: { type: "boolean", description: "Hide secrets from commands, and protect hooks" },
  checkpoint: { type: "boolean", description: "Record what commands change, for undo" },
};

export interface CommonFlags {
  json?: boolean;
  workspace?: string;
  allow?: string[];
  config?: string;
  sandbox?: typeof SANDBOX_MODES[number];
  approval?: typeof APPROVAL_POLICIES[number];
  no_network?: boolean;
  network_host?: string[];
  guard?: boolean;
  checkpoint?: boolean;
}
