import * as z from "zod";
import { withoutSecrets } from "../../core/kit/config.ts";
import { defineTool } from "../../core/kit/tool.ts";
import { keyOf, parseKey, valueAt } from "./keys.ts";

/** The `config_get` tool: show the settings in force, such as the sandbox and the allowed paths. */
export const ConfigGetTool = defineTool({
  name: "config_get",
  description: "Show the settings in force, such as the sandbox and the allowed paths. " +
    "Returns each value with where it came from: a file, the environment, flags or the default. Secrets are hidden.",
  effect: "read",
  title: "Show settings",
  keywords: "configuration, options, current, enabled, policy, permissions, am I allowed, allowed folders, " +
    "what settings, sandbox, is on, limits",
  input: z.strictObject({
    key: z.string().min(1).max(500).optional().describe("A key such as sandbox_policy.mode. All by default."),
  }),
  cli: { positionals: ["key"], examples: ["hanzo config get", "hanzo config get sandbox_policy.mode --json"] },
  call({ settings, runtime }, { key }) {
    const start = key === undefined ? [] : parseKey(key).path;
    const value = withoutSecrets(valueAt(settings, start), start) ?? null;
    const values = leaves(value, start).map(([path, value]) => {
      const layer = runtime.layers.findLast(({ config }) => valueAt(config, path) !== undefined);
      return { key: keyOf(path), value, source: layer?.source ?? "default" };
    });
    const sources = [...new Set(values.map(({ source }) => source))];
    return {
      text: values.map((it) => `${it.key} = ${JSON.stringify(it.value)}  (${it.source})`).join("\n"),
      data: { key, value, source: sources.length === 1 ? sources[0] : undefined, values },
    };
  },
});

function leaves(value: unknown, path: string[]): [string[], unknown][] {
  const entries = typeof value === "object" && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
  if (entries.length === 0) return [[path, value]];
  return entries.filter(([, it]) => it !== undefined).flatMap(([key, it]) => leaves(it, [...path, key]));
}
