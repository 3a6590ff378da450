import type { ToolSet } from "../tool/tool_set.ts";

/** The words that stand for several packages. */
export function groupNames({ packages }: ToolSet): string[] {
  return [...new Set(["all", "default", ...packages.flatMap(({ bundles = [] }) => bundles)])];
}

export interface Selection {
  /** The tools to show a model. */
  listed: string[];
  /** The tools that it may call. With a package's gateway among them, that is every enabled tool. */
  callable?: ReadonlySet<string>;
}

/** Expands `all`, bundles, packages and tool names. With no words, it gives the default list. */
export async function selectTools(tools: ToolSet, words: readonly string[] = ["default"]): Promise<Selection> {
  const listed = new Set<string>();
  const callable = new Set<string>();
  const groups = new Set(groupNames(tools));
  for (const word of words) {
    if (word === "all" || (!groups.has(word) && !tools.packages.some(({ name }) => name === word))) {
      await tools.has(word);
    }
    const packages = tools.packages.filter(({ name, bundles = [] }) => ["all", name, ...bundles].includes(word));
    if (!packages.length && !groups.has(word)) {
      const choices = [...groups, ...tools.packages.map(({ name }) => name), ...tools.names];
      if (!tools.names.includes(word)) throw await tools.unknown(word, choices);
      listed.add(word);
      callable.add(word);
    }
    for (const toolPackage of packages) {
      // A plugin may have only resources and prompts, which its own name then stands for.
      if (Object.keys(toolPackage.tools).length === 0) callable.add(toolPackage.name);
      const unlisted = await toolPackage.unlisted?.() ?? [];
      for (const name of Object.keys(toolPackage.tools)) {
        if (toolPackage.bundledTools?.[word]?.includes(name) === false) continue;
        callable.add(name);
        if (!unlisted.includes(name)) listed.add(name);
      }
    }
  }
  const reachesAll = tools.packages.some(({ gateway }) => gateway && callable.has(gateway));
  return { listed: [...listed], callable: reachesAll ? undefined : callable };
}
