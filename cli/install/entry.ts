// hanzo's entry in a client's config file, in any of the clients' forms.
import { isDeepStrictEqual } from "node:util";
import { parseJsonc } from "../../core/base/jsonc.ts";
import { editJsonc } from "../../core/base/jsonc_edit.ts";
import type { Data } from "../../core/base/result.ts";
import type { Environment } from "../../core/os/environment.ts";
import type { McpClient } from "./clients.ts";
import { editToml, parseToml } from "./toml_edit.ts";

export const NAME = "hanzo";

export function entryIn(text: string, { section }: McpClient, file: string): Data | undefined {
  const entry = Object(
    file.endsWith(".toml") ? parseToml(text, file) : parseJsonc(text, file, "invalid_config"),
  )[section]?.[NAME];
  return entry === undefined ? undefined : Object(entry);
}

/** The program and its arguments. */
export function commandLineOf({ command = [], args = [] }: Data = {}): string[] {
  return [command, args].flat().map(String);
}

export function commandKeys({ type }: McpClient, [command, ...args]: string[]): Data {
  return type === "local" ? { type, command: [command, ...args] } : { ...type && { type }, command, args };
}

export function environmentOf({ environmentKey = "env" }: McpClient, entry: Data = {}): Environment {
  return { ...entry[environmentKey] as Environment };
}

/** Sets these keys of the entry. Its other keys stay, and so does the rest of the file. */
export function withKeys(text: string, client: McpClient, keys: Data, file: string): string {
  const current = entryIn(text, client, file);
  const changed = Object.entries(keys).filter(([key, value]) =>
    !isDeepStrictEqual(structuredClone(current?.[key]), value)
  );
  if (file.endsWith(".toml")) return editToml(text, client.section, NAME, Object.fromEntries(changed), file);
  return changed.reduce((edited, [key, value]) => editJsonc(edited, [client.section, NAME, key], value, file), text);
}
