import { ToolError } from "../base/error.ts";
import { parseJsonc } from "../base/jsonc.ts";
import { checkConfig } from "../config/config_file.ts";
import { narrowOnly } from "../config/narrowing.ts";
import type { Config } from "../config/settings.ts";
import { configTrust, trustConfig } from "../config/trust.ts";
import { ifPresent, realPath } from "../os/paths.ts";
import type { Scope } from "../policy/scope.ts";
import { editSettingsFile } from "./settings_file.ts";

/** Which config file: `~/.hanzo/config.json`, or the workspace's. */
export type ConfigLevel = "user" | "workspace";

export interface ConfigUpdate {
  file: string;
  changed: boolean;
  /** What the workspace's file asks for in vain until it is trusted. */
  needs_trust: string[];
}

type Place = Pick<Scope, "home" | "workspace" | "hasWorkspace">;

/** The folder that holds a level's config and plugins. */
export function levelFolder({ home, workspace, hasWorkspace }: Place, level: ConfigLevel): string {
  if (level === "user") return home;
  if (hasWorkspace) return `${workspace}/.hanzo`;
  throw new ToolError("invalid_input", "There is no workspace, since hanzo started in /. Pass --workspace DIR.");
}

/** Edits a config file, unless the result would be invalid. Only a person, or a call they approved, may get here. */
export async function updateConfig(
  place: Place,
  level: ConfigLevel,
  change: (text: string, file: string) => string,
): Promise<ConfigUpdate> {
  const { home, workspace } = place;
  const file = `${levelFolder(place, level)}/config.json`;
  const isUsers = realPath(file, "/") === realPath(`${home}/config.json`, "/");
  const read = () => ifPresent(() => Deno.readFileSync(file));
  let config: Config = {};
  let trusted = false;
  const { before, after } = await editSettingsFile(home, file, async (text) => {
    // The user's own change to a file that they trust, or to one with nothing in it, needs no second look.
    trusted = isUsers || !text.trim() || await configTrust(home, workspace, read()!) === "trusted";
    const edited = change(text, file);
    config = await checkConfig(parseJsonc(edited, file, "invalid_config") ?? {}, `${file} was not changed`);
    return edited;
  }, { within: isUsers ? undefined : workspace });
  const changed = before !== after;
  if (trusted && changed && !isUsers) await trustConfig(home, workspace, read()!);
  return { file, changed, needs_trust: trusted ? [] : narrowOnly(config, {}).ignored };
}

/** The line to add to a result when part of the file does not count yet. */
export function trustNote({ needs_trust }: ConfigUpdate): string {
  return needs_trust.length ? `\n${needs_trust.join(", ")} will count once the user runs: hanzo config trust` : "";
}
