import * as z from "zod";
import { listedSchema } from "../../core/kit/input.ts";
import { type Declaration, defineTool, type ToolContext } from "../../core/kit/tool.ts";
import { describeWithin, inFull } from "./describe.ts";
import { rank } from "./rank.ts";

const USUAL_TOOLS = 5;
const USUAL_BYTES = 2000;

/** The `tool_search` tool: find more tools by keyword. */
export const ToolSearchTool = defineTool({
  name: "tool_search",
  description: "Find more tools by keyword: browser, code navigation, databases, memory and others. " +
    "Returns the best matches with their input schemas, to run with tool_call. An empty query names every tool.",
  effect: "read",
  title: "Find tools",
  input: z.strictObject({
    query: z.string().max(1000).describe("What you want to do, or a tool's or a package's name."),
    limit: z.int().min(1).max(50).optional().meta({ default: USUAL_TOOLS, description: "How many tools to describe." }),
  }),
  cli: { command: ["tools", "search"], positionals: ["query"], examples: ["hanzo tools search 'find text'"] },
  async call(context, { query, limit }) {
    const { all, notes } = await everyTool(context);
    const ranked = rank(await withoutSpares(context, all, query), query);
    const tools = ranked.slice(0, limit ?? USUAL_TOOLS).map((it) => (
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
    // A tool that was asked for by name is given whole, however large.
    const whole = limit ?? Number(tools[0].name === query.trim());
    const described = whole ? tools.slice(0, whole).map(inFull) : [describeWithin(USUAL_BYTES, tools)];
    const also = whole ? ranked.slice(whole, whole + 20).map(({ name }) => name) : [];
    return {
      text: [...described, ...also.length ? [`Also: ${also.join(", ")}`] : [], ...notes].join("\n\n"),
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

/** The shells that are not in use would fill a reply with copies of one tool. They and these two are found by name. */
async function withoutSpares({ runtime }: ToolContext, all: Declaration[], query: string): Promise<Declaration[]> {
  const unlisted = await Promise.all(runtime.tools.packages.map((it) => it.unlisted?.() ?? []));
  const spare = [...unlisted.flat(), "tool_search", "tool_call"];
  const words = query.toLowerCase().split(/\W+/);
  return all.filter(({ name, package: owner }) =>
    !spare.includes(name) || (name === owner ? name === query.trim() : words.includes(name))
  );
}
