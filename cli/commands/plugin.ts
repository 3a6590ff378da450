import { messageOf, ToolError } from "../../core/base/error.ts";
import { success } from "../../core/base/result.ts";
import { trustWorkspace, workspaceTrust } from "../../core/config/trust.ts";
import { lstatIfPresent, statIfPresent } from "../../core/os/paths.ts";
import { createScope } from "../../core/policy/scope.ts";
import { findPlugins, pluginsIn } from "../../core/registry/plugin_folders.ts";
import { checkPluginName } from "../../core/registry/plugins.ts";
import { type ConfigLevel, levelFolder } from "../../core/services/config_update.ts";
import { editSettingsFile } from "../../core/services/settings_file.ts";
import type { Run } from "../command.ts";
import { commandWords } from "../plugins.ts";

export const create: Run = async (values, { flags, tools }) => {
  const { name, scope: level = "user" } = values as { name: string; scope?: ConfigLevel };
  const scope = createScope({ workspace: flags.workspace });
  const { home, workspace } = scope;
  try {
    checkPluginName(name, tools, await commandWords(tools));
  } catch (error) {
    throw new ToolError("invalid_input", `"${name}" cannot name a plugin: ${messageOf(error)}`);
  }
  const root = levelFolder(scope, level);
  const folder = `${root}/plugins/${name}`;
  const taken = Object.values(findPlugins(scope)).flat().find((it) => it.name === name)?.path ?? folder;
  if (lstatIfPresent(taken)) throw new ToolError("already_exists", `${taken} exists. Choose another name.`);

  // What the user has just made needs no review, unless something that they have not trusted lies beside it.
  const keepTrust = level === "workspace" &&
    ((!statIfPresent(`${root}/config.json`) && pluginsIn(root).length === 0) ||
      await workspaceTrust(home, workspace) === "trusted");
  const [file, tool] = [`${folder}/mod.ts`, `${name}_hello`];
  await editSettingsFile(home, file, () => template(name, tool), { within: level === "user" ? undefined : workspace });
  if (keepTrust) await trustWorkspace(home, workspace);
  const lines = [
    `Wrote ${file}`,
    level === "workspace" && `${keepTrust ? "After each change to it" : "First"}, run: hanzo config trust`,
    `Try it: hanzo ${name} hello`,
    `List it over MCP: hanzo mcp --tools default,${name}`,
  ];
  return success({ text: lines.filter(Boolean).join("\n"), data: { name, file, tools: [tool] } });
};

export const list: Run = async (_values, session) => {
  const plugins = await (await session.runtime()).tools.plugins();
  const lines = plugins.map((it) => `${it.name}: ${it.problem ? "skipped" : it.tools.join(", ")}  (${it.path})`);
  return success({ text: lines.join("\n") || "No plugins. `hanzo plugin new NAME` writes one.", data: { plugins } });
};

function template(name: string, tool: string): string {
  return `export const summary = "The ${name} plugin";

// The argument is hanzo's public API, with zod as \`z\`.
export default ({ defineTool, z }) => [
  defineTool({
    name: "${tool}",
    description: "Greet someone by name. Returns the greeting.",
    effect: "read",
    input: z.strictObject({
      name: z.string().default("world").describe("Whom to greet."),
    }),
    cli: { positionals: ["name"], examples: ["hanzo ${name} hello Ada"] },
    // Use context.files, context.processes and context.network, so that the policy applies.
    call(context, { name }) {
      const greeting = \`Hello, \${name}!\`;
      return { text: greeting, data: { greeting, workspace: context.workspace } };
    },
  }),
];
`;
}
