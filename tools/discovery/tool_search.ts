import * as z from "zod";
import { listedSchema } from "../../core/kit/input.ts";
import { type Declaration, defineTool, summaryOf, type ToolContext } from "../../core/kit/tool.ts";

const FILLER = new Set(["a", "an", "the", "to", "of", "in", "on", "for", "and", "or", "with", "my", "how", "tool"]);

/** The `tool_search` tool: find more tools by keyword. */
export const ToolSearchTool = defineTool({
  name: "tool_search",
  description: "Find more tools by keyword: browser, code navigation, databases, memory and others. " +
    "Returns the best matches with their input schemas, to run with tool_call. An empty query names every tool.",
  effect: "read",
  title: "Find tools",
  keywords: "discover, capabilities, available",
  input: z.strictObject({
    query: z.string().max(1000).describe("What you want to do, or a tool's or a package's name."),
    limit: z.int().min(1).max(50).default(5).describe("How many tools to describe."),
  }),
  cli: { command: ["tools", "search"], positionals: ["query"], examples: ["hanzo tools search 'find text'"] },
  async call(context, { query, limit }) {
    const { all, notes } = await everyTool(context);
    const ranked = rank(all, query);
    const tools = ranked.slice(0, limit).map((it) => (
      { name: it.name, description: it.description, input_schema: listedSchema(it) }
    ));
    if (tools.length === 0) {
      const index = [...Map.groupBy(all, (tool) => tool.package)]
        .map(([owner, members]) => `${owner}: ${members.map(({ name }) => name).join(", ")}`);
      return {
        text: [query.trim() ? "No tool matches. These exist:" : "These tools exist:", ...index, ...notes].join("\n"),
        data: { tools, notes },
      };
    }
    const described = tools.map((it) => `${it.name}: ${it.description}\ninput: ${JSON.stringify(it.input_schema)}`);
    const others = ranked.slice(limit, limit + 20).map(({ name }) => name);
    return {
      text: [...described, ...others.length ? [`Also: ${others.join(", ")}`] : [], ...notes].join("\n\n"),
      data: { tools, notes },
    };
  },
});

/** hanzo's own, the plugins' and those of other servers, with a note for each server that could not be asked. */
async function everyTool(context: ToolContext): Promise<{ all: Declaration[]; notes: string[] }> {
  const { runtime: { tools }, scope } = context;
  await tools.plugins();
  const proxies = scope.settings.mcp_servers && await tools.proxies(scope);
  const { declarations = [], problems = [] } = await proxies?.declarations(context) ?? {};
  const proxied = new Set(tools.enabled(scope, declarations.map(({ name }) => name)));
  return {
    all: [...await tools.declarations(tools.enabled(scope)), ...declarations.filter(({ name }) => proxied.has(name))],
    notes: problems.map((problem) => `Not searched: ${problem}`),
  };
}

/** A word counts most in a name, and less the more tools have it. */
function rank(tools: Declaration[], query: string): Declaration[] {
  const wanted = [...stems(query)].filter((stem) => !FILLER.has(stem));
  const fields = tools.map((it) => fieldsOf(it).map(stems));
  const rarity = wanted.map((stem) =>
    Math.log(1 + tools.length / fields.filter((it) => it.some((f) => f.has(stem))).length)
  );
  return tools.map((tool, index) => {
    const [name, summary, rest] = fields[index];
    const weights = wanted.map((stem) => name.has(stem) ? 4 : summary.has(stem) ? 2 : rest.has(stem) ? 1 : 0);
    const score = weights.reduce<number>((sum, weight, at) => weight ? sum + weight * rarity[at] : sum, 0);
    return { tool, score: tool.name === query.trim() ? Number.MAX_VALUE : score };
  }).filter(({ score }) => score > 0).sort((a, b) => b.score - a.score).map(({ tool }) => tool);
}

/** What a tool can do is often named only by an input, or by one of its choices. */
function fieldsOf({ name, package: owner, description, inputSchema }: Declaration): string[] {
  const inputs = Object.entries(inputSchema.properties ?? {}).map(([key, schema]) => [key, schema.enum ?? []]);
  return [`${name} ${owner}`, summaryOf(description), `${description} ${JSON.stringify(inputs)}`];
}

function stems(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];
  return new Set(words.map((word) => word.replace(/(?<=.{3})(ing|ies|es|ed|e|(?<!s)s|y)$/, "")));
}
