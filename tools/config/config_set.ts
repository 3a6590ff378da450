import * as z from "zod";
import { editJsonc, trustNote, updateConfig, withoutSecrets } from "../../core/kit/config.ts";
import { coerce, defineTool, parseJson, ToolError, typesOf } from "../../core/kit/tool.ts";
import { parseKey } from "./keys.ts";

/** The `config_set` tool: change one setting in a config file, keeping its comments. */
export const ConfigSetTool = defineTool({
  name: "config_set",
  description: "Change one setting in a config file, keeping its comments. The user must approve each change, " +
    "and it counts from hanzo's next start. Returns the file and the value.",
  effect: "write",
  title: "Change setting",
  keywords: "configure, configuration, option, enable, disable, turn on, turn off, allow, set an option, " +
    "increase, lower, timeout, default",
  input: z.strictObject({
    key: z.string().min(1).max(500).describe("A key such as timeouts.search."),
    value: z.unknown().optional().describe("The new value. A list or an object is JSON."),
    unset: z.boolean().optional().describe("In place of value: remove the key from the file."),
    scope: z.enum(["user", "workspace"]).default("user").describe("Whose file to change."),
  }).refine(({ value, unset }) => (value === undefined) === (unset === true), "give either value or unset"),
  cli: {
    positionals: ["key", "value"],
    examples: ["hanzo config set timeouts.search 300", "hanzo config set tools.browser false --scope workspace"],
    prepare: (typed) => isFreeForm(typed.key) ? { ...typed, value: jsonOrText(typed.value) } : typed,
  },
  access({ key, scope }) {
    parseKey(key);
    return { widens: `It changes ${key} in the ${scope}'s config, which decides what a model may do.` };
  },
  async call(context, { key, value: given, scope }) {
    if (context.scope.driver === "model") context.files.requireWritable("The config");
    const { path, schema } = parseKey(key);
    const value = given === undefined ? undefined : coerce(given, schema);
    const update = await updateConfig(context.scope, scope, (text, file) => editJsonc(text, path, value, file));
    if (value === undefined && !update.changed) {
      throw new ToolError("key_not_found", `${update.file} does not set ${key}. \`config get\` shows which file does.`);
    }
    context.commits.mark();
    const shown = withoutSecrets(value, path);
    const done = value === undefined ? `Removed ${key} from` : `Set ${key} = ${JSON.stringify(shown)} in`;
    return {
      text: `${done} ${update.file}. It counts from hanzo's next start.${trustNote(update)}`,
      data: { key, value: shown, scope, ...update },
    };
  },
});

/** Such as a language server's own settings, where no schema says what a typed word means. */
function isFreeForm(key: unknown): boolean {
  return typeof key === "string" && typesOf(parseKey(key).schema).length === 0;
}

function jsonOrText(typed: unknown): unknown {
  return typeof typed === "string" ? parseJson(typed, typed) : typed;
}
