import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { ToolError } from "../../core/base/error.ts";
import { parseJsonc } from "../../core/base/jsonc.ts";
import { editJsonc } from "../../core/base/jsonc_edit.ts";
import { redactText } from "../../core/base/redact.ts";
import { success } from "../../core/base/result.ts";
import { realPath } from "../../core/os/paths.ts";
import { findProgram } from "../../core/os/programs.ts";
import { executablePath } from "../../core/os/self.ts";
import { selectTools } from "../../core/registry/selection.ts";
import { editSettingsFile } from "../../core/services/settings_file.ts";
import type { CommonFlags, Run } from "../command.ts";
import { CLIENTS, type McpClient } from "./clients.ts";
import { editToml, parseToml } from "./toml_edit.ts";

const NAME = "hanzo";

export const install: Run = async (values, session) => {
  const { client: name, scope: level = "user", tools, print = false } = values as {
    client: string;
    scope?: string;
    tools?: string;
    print?: boolean;
  };
  if (!Object.hasOwn(CLIENTS, name)) {
    throw new ToolError(
      "invalid_input",
      `"${name}" is not a known client. Choose from ${Object.keys(CLIENTS).join(", ")}.`,
    );
  }
  const client = CLIENTS[name];
  if (level === "workspace" && !client.workspace) {
    throw new ToolError("invalid_input", `${name} has no config for one project. Leave out --scope.`);
  }
  const runtime = await session.runtime();
  const { home, workspace } = runtime.scope;
  // A list that the server would refuse is better refused now.
  if (tools) await selectTools(runtime.tools, tools.split(",").map((word) => word.trim()));
  const file = level === "workspace" ? `${workspace}/${client.workspace}` : client.user();
  const within = level === "workspace" ? workspace : undefined;
  const pinned = !client.workspace || (level === "user" && session.flags.workspace !== undefined);
  const entry = {
    ...client.typed ? { type: "stdio" } : {},
    command: command(level === "workspace"),
    args: serverArguments({ ...session.flags, workspace: pinned ? workspace : client.folderVariable }, tools),
  };
  const { before, after } = await editSettingsFile(home, file, (text) => withEntry(text, client, entry, file), {
    preview: print,
    within,
  });
  const changed = before !== after;
  // No lines of context, since the entries nearby may hold keys.
  const options = { context: 0, stripTrailingCr: true, headerOptions: FILE_HEADERS_ONLY };
  const diff = changed
    ? redactText(createTwoFilesPatch(file, file, before, after, undefined, undefined, options), Infinity)
    : "";
  const done = print ? diff : `Added hanzo to ${file}. Restart ${name} to use it.`;
  return success({
    text: changed ? done : `${file} already starts hanzo this way.`,
    data: { client: name, file, entry, changed: changed && !print, diff },
  });
};

/** A desktop program has a short PATH, and needs the whole path. A project's file is shared, and is better without. */
function command(shared: boolean): string {
  const onPath = findProgram(NAME, Deno.cwd());
  const own = executablePath() ?? onPath;
  if (!own) throw new ToolError("unavailable", "There is no hanzo executable to point to. Run `make install` first.");
  if (!onPath || realPath(onPath, "/") !== realPath(own, "/")) return own;
  return shared ? NAME : onPath;
}

function serverArguments(flags: CommonFlags, tools?: string): string[] {
  const { workspace, sandbox, approval, allow = [], config, no_network } = flags;
  const absolute = (path: string) => realPath(path, Deno.cwd());
  const valued = Object.entries({ workspace, tools, sandbox, approval, config: config && absolute(config) });
  return [
    "mcp",
    ...valued.flatMap(([flag, value]) => value ? [`--${flag}`, value] : []),
    ...allow.flatMap((path) => ["--allow", absolute(path)]),
    ...no_network ? ["--no-network"] : [],
  ];
}

/** Keys that the user has added to the entry, such as `env`, stay. */
function withEntry(text: string, { section }: McpClient, entry: Record<string, unknown>, file: string): string {
  const isToml = file.endsWith(".toml");
  const current = Object(isToml ? parseToml(text, file) : parseJsonc(text, file, "invalid_config"))[section]?.[NAME];
  // With both a URL and a command, a client would ignore one or refuse the file.
  if (current?.url || current?.httpUrl) {
    throw new ToolError(
      "already_exists",
      `${file} already reaches ${NAME} by a URL. Remove or rename that entry first.`,
    );
  }
  if (isToml) return editToml(text, section, NAME, entry, file);
  return Object.entries(entry).filter(([key, value]) => JSON.stringify(current?.[key]) !== JSON.stringify(value))
    .reduce((edited, [key, value]) => editJsonc(edited, [section, NAME, key], value, file), text);
}
