import { messageOf } from "../core/base/error.ts";
import { divertStdout } from "../core/os/stdio.ts";
import { findPlugins } from "../core/registry/plugin_folders.ts";
import type { PluginPlace, PluginReport, ToolSet } from "../core/tool/tool_set.ts";
import { BUILT_IN_COMMANDS } from "./commands/list.ts";

/** Loads the plugins into the executable's tools, and reports on stderr those that it skips. */
export async function addPlugins(tools: ToolSet, place: PluginPlace): Promise<PluginReport[]> {
  if (Object.values(findPlugins(place)).flat().length === 0) return [];
  const { loadPlugins, skippedNote } = await import("../core/registry/plugins.ts");
  divertStdout();
  const { default: process } = await import("node:process");
  process.stdout.write = (...args: unknown[]) => Reflect.apply(process.stderr.write, process.stderr, args);
  // A callback that throws, or a promise that a plugin forgets, must not end a server.
  addEventListener("error", (event) => {
    event.preventDefault();
    console.error(`warning: an error was thrown and nothing caught it: ${messageOf(event.error)}`);
  });
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    console.error(`warning: a promise failed and nothing waited for it: ${messageOf(event.reason)}`);
  });
  const loadApi = async (): Promise<object> => (await import("../core/plugin_api.ts")).PLUGIN_API;
  const reports = await loadPlugins(tools, place, loadApi, await commandWords(tools));
  for (const report of reports) if (report.problem) console.error(`warning: ${skippedNote(report)}`);
  return reports;
}

/** The words that can follow `hanzo`. */
export async function commandWords(tools: ToolSet): Promise<string[]> {
  const fromTools = (await tools.declarations()).flatMap(({ cli }) => cli?.command[0] ?? []);
  return ["help", ...fromTools, ...BUILT_IN_COMMANDS.map(({ path }) => path[0])];
}
