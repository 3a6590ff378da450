import { hanzoHome } from "../core/os/environment.ts";
import { resolveWorkspace } from "../core/os/paths.ts";
import type { PluginLoader, ToolSet } from "../core/tool/tool_set.ts";
import type { Command } from "./command.ts";
import { BUILT_IN_COMMANDS } from "./commands/list.ts";
import { toolCommand } from "./tool_command.ts";

export const pluginLoader: PluginLoader = async (tools, place) =>
  (await import("./plugins.ts")).addPlugins(tools, place);

/** The commands that these arguments can mean. Plugins are loaded only if the first word is none of hanzo's own. */
export async function commandsFor(args: readonly string[], tools: ToolSet): Promise<Command[]> {
  const word = args[args[0] === "help" ? 1 : 0];
  const current = async (): Promise<Command[]> => {
    const all = (await tools.declarations()).filter(({ cli }) => cli);
    const named = all.filter(({ cli }) => cli!.command[0] === word);
    // Only a listing or a suggestion needs every command.
    const known = named.length > 0 || BUILT_IN_COMMANDS.some(({ path }) => path[0] === word);
    return [...(known ? named : all).map(toolCommand), ...BUILT_IN_COMMANDS];
  };
  const commands = await current();
  if (word === undefined || word.startsWith("-") || commands.some(({ path }) => path[0] === word)) return commands;
  tools.place = { home: hanzoHome(), workspace: resolveWorkspace(workspaceFlag(args)) };
  await tools.plugins();
  return await current();
}

/** The parser cannot run until the command is known, and the command may be the workspace's. */
function workspaceFlag(args: readonly string[]): string | undefined {
  const at = args.findIndex((arg) => /^--(workspace(=|$)|$)/.test(arg));
  return args[at] === "--workspace" ? args[at + 1] : args[at]?.slice("--workspace=".length) || undefined;
}
