import { pathToFileURL } from "node:url";
import { messageOf } from "../base/error.ts";
import { settlesWithin } from "../base/sleep.ts";
import { workspaceTrust } from "../config/trust.ts";
import { statIfPresent } from "../os/paths.ts";
import { type Content, definePrompt, defineResource } from "../tool/content.ts";
import type { Declaration } from "../tool/declaration.ts";
import { declare } from "../tool/declare.ts";
import { packageOf, PROXY_SEPARATOR } from "../tool/package.ts";
import { defineTool, type Tool } from "../tool/tool.ts";
import type { PluginPlace, PluginReport, ToolSet } from "../tool/tool_set.ts";
import { findPlugins, type PluginFolder } from "./plugin_folders.ts";
import { groupNames } from "./selection.ts";

const LOAD_SECONDS = 10;
const EFFECTS = ["read", "write", "execute", "network"];

/** Loads what a plugin's default export is called with. */
type LoadApi = () => Promise<object>;

/** Adds the user's plugins, then a trusted workspace's. Each is added whole or not at all. */
export async function loadPlugins(
  tools: ToolSet,
  place: PluginPlace,
  loadApi: LoadApi,
  commands: readonly string[] = [],
): Promise<PluginReport[]> {
  const { user, workspace } = findPlugins(place);
  const distrust = workspace.length ? await whyUntrusted(place) : undefined;
  const reports: PluginReport[] = [];
  for (const plugin of [...user, ...workspace]) {
    try {
      if (distrust && workspace.includes(plugin)) throw new Error(distrust);
      reports.push({ ...plugin, tools: await addPlugin(tools, plugin, loadApi, commands) });
    } catch (error) {
      reports.push({ ...plugin, tools: [], problem: messageOf(error).replace(/\p{Cc}\[[\d;]*m/gu, "") });
    }
  }
  return reports;
}

export function skippedNote({ path, problem }: PluginReport): string {
  return `Skipped the plugin ${path}: ${problem}`;
}

/** Throws unless a new plugin may have this name. `commands` are the first words that the command line has taken. */
export function checkPluginName(name: string, tools: ToolSet, commands: readonly string[]): void {
  if (!/^[a-z][a-z\d_-]{0,31}$/.test(name) || name.includes(PROXY_SEPARATOR)) {
    throw new Error('a name is a lower-case letter and up to 31 more letters, digits, "-" or single "_".');
  }
  // Plugins could have this name before a bundle did.
  const groups = groupNames(tools).filter((it) => it !== "extras");
  if ([...commands, ...groups, ...tools.names, ...tools.packages.map((it) => it.name)].includes(name)) {
    throw new Error(`the name ${name} is taken by a command, a package or a tool. Choose another.`);
  }
}

async function whyUntrusted({ home, workspace }: PluginPlace): Promise<string | undefined> {
  try {
    const trust = await workspaceTrust(home, workspace);
    if (trust === "trusted") return undefined;
    const state = trust === "changed" ? "has changed since it was trusted" : "is not trusted";
    return `the workspace ${state}. Read the plugin, then run: hanzo config trust`;
  } catch (error) {
    return messageOf(error);
  }
}

async function addPlugin(
  tools: ToolSet,
  { name, path }: PluginFolder,
  loadApi: LoadApi,
  commands: readonly string[],
): Promise<string[]> {
  const entry = [`${path}/mod.ts`, `${path}/mod.js`].find((it) => statIfPresent(it)?.isFile);
  if (!entry) throw new Error("a plugin is a folder that holds mod.ts.");
  checkPluginName(name, tools, commands);
  const loading = runPlugin(entry, await loadApi());
  if (!await settlesWithin(loading, LOAD_SECONDS * 1000)) throw new Error(`it did not load in ${LOAD_SECONDS}s.`);
  const { summary = `The ${name} plugin`, made: all } = await loading;
  const content = all.flatMap(asContent);
  const made = all.filter((it) => asContent(it).length === 0) as Tool[];
  const offeredTwice = repeated(content.map((it) => "uri" in it ? it.uri : it.name));
  if (offeredTwice) throw new Error(`it offers ${offeredTwice} twice.`);
  const declarations = made.map((tool) => declarePluginTool(tool, name, tools));
  const names = declarations.map((it) => it.name);
  const twice = repeated(names) ?? repeated(declarations.flatMap((it) => it.cli?.command.join(" ") ?? []));
  if (twice) throw new Error(`it has two tools named ${twice}.`);
  const offer = content.length ? { load: () => Promise.resolve(content) } : undefined;
  tools.add({ ...packageOf(name, String(summary), made), content: offer }, declarations);
  return names;
}

/** A resource or a prompt, checked. Anything else is taken for a tool. */
function asContent(made: unknown): Content[] {
  const it = Object(made);
  return "call" in it ? [] : "uri" in it ? [defineResource(it)] : "get" in it ? [definePrompt(it)] : [];
}

function repeated(words: string[]): string | undefined {
  return words.find((word, index) => words.indexOf(word) !== index);
}

async function runPlugin(entry: string, api: object): Promise<{ summary?: unknown; made: unknown[] }> {
  // A compiled executable imports from disk only by an absolute URL: a relative one means its embedded files.
  const module = await import(pathToFileURL(Deno.realPathSync(entry)).href);
  const made = [await (typeof module.default === "function" ? module.default(api) : undefined) ?? []].flat();
  if (made.length === 0) throw new Error("its default export must be a function that returns a list of tools.");
  return { summary: module.summary, made };
}

/** Nothing has type-checked a plugin, so its tools are checked here. */
function declarePluginTool(tool: Tool, plugin: string, tools: ToolSet): Declaration {
  const { name, description, effect, input, call } = Object(tool) as Partial<Tool>;
  const need = (holds: unknown, what: string): void => {
    if (!holds) throw new Error(`${typeof name === "string" ? `its tool ${name}` : "each tool"} needs ${what}.`);
  };
  need(typeof name === "string" && !name.includes(PROXY_SEPARATOR), `a name without "${PROXY_SEPARATOR}"`);
  need(!tools.packages.some((it) => it.name === name), "a name that no package has");
  need(typeof description === "string" && description, "a description");
  need(EFFECTS.includes(effect!), `an effect: ${EFFECTS.join(", ")}`);
  need(input?._zod, "an input made with z.object");
  need(typeof call === "function", "a call function");
  const declaration = declare(defineTool(tool), plugin);
  const { cli, inputSchema } = declaration;
  if (!cli) return declaration;
  need(Array.isArray(cli.command) && cli.command[0] === plugin, `a cli.command that starts with ${plugin}`);
  const parameters = { ...inputSchema.properties, ...cli.flags };
  const named = [...cli.positionals ?? [], ...Object.values(cli.aliases ?? {})];
  need(named.every((key) => Object.hasOwn(parameters, key)), "cli.positionals and cli.aliases that name its inputs");
  return declaration;
}
