import { type Command, lazy } from "../command.ts";
import { SET_UP_COMMANDS } from "./set_up_list.ts";

const toolOrPackage = { type: "array", description: "A tool or a package." };

/** The commands that are not tools. Each loads when it runs. */
export const BUILT_IN_COMMANDS: Command[] = [
  {
    path: ["mcp"],
    description: "Serve the tools to an MCP client, over stdio or HTTP.",
    parameters: {
      tools: {
        type: "string",
        description: "What to offer: all, extras, dev, ai, or packages and tools, with commas.",
      },
      structured: { type: "boolean", description: "Also send each result's data as structuredContent." },
      http: { type: "string", description: "Serve Streamable HTTP at [HOST:]PORT. The host is 127.0.0.1 by default." },
      allow_host: { type: "array", description: "With --http: one more name that Host and Origin may have." },
      no_auth: { type: "boolean", description: "With --http on loopback: ask for no bearer token." },
    },
    examples: ["hanzo mcp --workspace ~/project", "hanzo mcp --tools read,search --sandbox read-only"],
    run: lazy(async () => (await import("./mcp.ts")).serve),
  },
  ...SET_UP_COMMANDS,
  {
    path: ["call"],
    description: "Run any tool by name, with its input as JSON.",
    parameters: {
      tool: { type: "string", description: "The tool's name." },
      input: { type: "string", description: "A JSON object, or - to read it from stdin." },
    },
    positionals: ["tool", "input"],
    required: ["tool"],
    examples: [`hanzo call read '{"path": "README.md", "limit": 5}' --json`],
    run: lazy(async () => (await import("./call.ts")).call),
  },
  {
    path: ["agent", "worker"],
    description: "Run agents from a shared PostgreSQL queue in this workspace, until stopped.",
    parameters: {},
    examples: ["HANZO_AGENT_QUEUE_URL=postgres://db.internal/hanzo hanzo agent worker"],
    run: lazy(async () => (await import("./agent_worker.ts")).work),
  },
  {
    path: ["cache", "status"],
    description: "Show where the cache of `hanzo run` is, its size, and the remote cache in use.",
    parameters: {},
    examples: ["hanzo cache status"],
    run: lazy(async () => (await import("./cache.ts")).status),
  },
  {
    path: ["cache", "clear"],
    description: "Remove every result from the local cache of `hanzo run`.",
    parameters: {},
    examples: ["hanzo cache clear"],
    run: lazy(async () => (await import("./cache.ts")).clear),
  },
  {
    path: ["keeper", "stop"],
    description: "End what this workspace's commands have left running: browsers, language servers, kernels, agents.",
    parameters: {},
    examples: ["hanzo keeper stop"],
    run: lazy(async () => (await import("./keeper.ts")).stop),
  },
  {
    path: ["sandbox"],
    description: "Run any command in the sandbox that a model's commands get.",
    parameters: { command: { type: "array", description: "The program and its arguments, after --." } },
    positionals: ["command"],
    required: ["command"],
    examples: ["hanzo sandbox -- npm install", "hanzo sandbox --sandbox read-only -- make -n"],
    run: lazy(async () => (await import("./sandbox.ts")).sandbox),
  },
  {
    path: ["doctor"],
    description: "Show the policy in effect, the sandbox's back end, and what is missing.",
    parameters: {},
    examples: ["hanzo doctor --no-network"],
    run: lazy(async () => (await import("./doctor.ts")).doctor),
  },
  {
    path: ["vector", "setup"],
    description: "Download the embedding model that lets memory and vector search by meaning (90 MB).",
    parameters: {},
    examples: ["hanzo vector setup"],
    run: lazy(async () => (await import("./vector_setup.ts")).setUp),
  },
  {
    path: ["tools", "list"],
    description: "List every tool, and say which are disabled.",
    parameters: {},
    examples: ["hanzo tools list --json"],
    run: lazy(async () => (await import("./tools.ts")).list),
  },
  {
    path: ["tools", "enable"],
    description: "Enable tools or packages again.",
    parameters: { names: toolOrPackage },
    positionals: ["names"],
    required: ["names"],
    examples: ["hanzo tools enable shell"],
    run: lazy(async () => (await import("./tools.ts")).enable),
  },
  {
    path: ["tools", "disable"],
    description: "Disable tools or packages, by every route and in servers that are already running.",
    parameters: { names: toolOrPackage },
    positionals: ["names"],
    required: ["names"],
    examples: ["hanzo tools disable shell write"],
    run: lazy(async () => (await import("./tools.ts")).disable),
  },
];
