import { editJsonc } from "../../core/base/jsonc_edit.ts";
import { success } from "../../core/base/result.ts";
import { readConfigFile } from "../../core/config/config_file.ts";
import { narrowOnly } from "../../core/config/narrowing.ts";
import { configJsonSchema } from "../../core/config/schema.ts";
import { withoutSecrets } from "../../core/config/secrets.ts";
import { revokeTrust, trustWorkspace } from "../../core/config/trust.ts";
import { statIfPresent } from "../../core/os/paths.ts";
import { createScope } from "../../core/policy/scope.ts";
import { pluginsIn } from "../../core/registry/plugin_folders.ts";
import { type ConfigLevel, levelFolder, updateConfig } from "../../core/services/config_update.ts";
import { editSettingsFile } from "../../core/services/settings_file.ts";
import type { Run } from "../command.ts";

const SCHEMA_FILE = "config.schema.json";
const STARTER = `{
  "$schema": "./${SCHEMA_FILE}",
  "version": 1,

  // "tools": { "browser": false },
  // "timeouts": { "search": 300 },
  // "allowed_paths": ["../docs"],
  // "approval_policy": "on-request",
  // "sandbox_policy": { "mode": "workspace-write", "network_access": true },
}
`;

/** A command and not a tool, so that no model can call it. */
export const trust: Run = async ({ revoke }, { flags }) => {
  const scope = createScope({ workspace: flags.workspace });
  const { home, workspace } = scope;
  const folder = levelFolder(scope, "workspace");
  if (revoke) {
    revokeTrust(home, workspace);
    return success({ text: `${workspace} is no longer trusted.`, data: { workspace, trusted: false } });
  }
  const file = `${folder}/config.json`;
  const config = statIfPresent(file) ? await readConfigFile(file) : {};
  const keys = new Set(narrowOnly(config, {}).ignored.map((key) => key.split(/[. ]/)[0]));
  const settings = withoutSecrets(Object.fromEntries(Object.entries(config).filter(([key]) => keys.has(key))))!;
  const plugins = pluginsIn(folder).map(({ name }) => name);
  await trustWorkspace(home, workspace);
  const lines = [
    `Trusted ${workspace}, until its config or plugins change.`,
    ...Object.entries(settings).map(([key, value]) => `  ${key} = ${JSON.stringify(value)}`),
    ...plugins.map((name) => `  plugin ${name}`),
  ];
  return success({ text: lines.join("\n"), data: { workspace, trusted: true, settings, plugins } });
};

export const init: Run = async ({ scope: level = "user" }, { flags }) => {
  const scope = createScope({ workspace: flags.workspace });
  const schemaFile = `${levelFolder(scope, level as ConfigLevel)}/${SCHEMA_FILE}`;
  const { file, changed } = await updateConfig(scope, level as ConfigLevel, (text, file) => {
    if (!text.trim()) return STARTER;
    return text.includes('"$schema"') ? text : editJsonc(text, ["$schema"], `./${SCHEMA_FILE}`, file);
  });
  await editSettingsFile(scope.home, schemaFile, schemaText, {
    within: level === "user" ? undefined : scope.workspace,
  });
  return success({
    text: `${changed ? "Wrote" : "Kept"} ${file}. Editors complete it from ${schemaFile}.`,
    data: { file, schema: schemaFile, changed },
  });
};

export const schema: Run = async () =>
  success({ text: await schemaText(), data: { schema: await configJsonSchema() } });

async function schemaText(): Promise<string> {
  // The last two are VS Code's: they make it read the file as JSONC.
  const schema = { title: "hanzo config", ...await configJsonSchema(), allowComments: true, allowTrailingCommas: true };
  return `${JSON.stringify(schema, null, 2)}\n`;
}
