import type { ToolSet } from "./tool_set.ts";

const DEFAULT_PACKAGES = ["fs", "shell", "discovery"];
const BUNDLES: Record<string, string[]> = {
  dev: ["fs", "shell", "editor", "lsp", "refactor", "todo", "reasoning", "config"],
  ai: ["llm", "agent", "memory"],
};

/** The words that stand for several packages. */
export const GROUP_NAMES: readonly string[] = ["all", "default", ...Object.keys(BUNDLES)];

export interface Selection {
  /** The tools to show a model. */
  listed: string[];
  /** The tools that it may call. With `tool_call` among them, that is every enabled tool. */
  callable?: ReadonlySet<string>;
}

/** Expands `all`, bundles, packages and tool names. With no words, it gives the default list. */
export async function selectTools(tools: ToolSet, words: readonly string[] = ["default"]): Promise<Selection> {
  const listed = new Set<string>();
  const callable = new Set<string>();
  const groups = new Map(Object.entries({ ...BUNDLES, default: DEFAULT_PACKAGES }));
  for (const word of words) {
    if (!groups.has(word) && !tools.packages.some(({ name }) => name === word)) await tools.has(word);
    const wanted = groups.get(word) ?? [word];
    const packages = tools.packages.filter(({ name }) => word === "all" || wanted.includes(name));
    if (!packages.length && !groups.has(word)) {
      const choices = [...GROUP_NAMES, ...tools.packages.map(({ name }) => name), ...tools.names];
      if (!tools.names.includes(word)) throw await tools.unknown(word, choices);
      listed.add(word);
      callable.add(word);
    }
    for (const toolPackage of packages) {
      const unlisted = await toolPackage.unlisted?.() ?? [];
      for (const name of Object.keys(toolPackage.tools)) {
        callable.add(name);
        if (!unlisted.includes(name)) listed.add(name);
      }
    }
  }
  return { listed: [...listed], callable: callable.has("tool_call") ? undefined : callable };
}
