import { type Command, lazy } from "../command.ts";

const level = { type: "string", enum: ["user", "workspace"], default: "user" };

/** The commands that set hanzo up: its config, its plugins, its clients and the shell. */
export const SET_UP_COMMANDS: Command[] = [
  {
    path: ["mcp", "install"],
    description: "Add hanzo to an MCP client's config, keeping the rest of the file. " +
      "--workspace, --sandbox and the other policy flags are written into the entry.",
    parameters: {
      client: {
        type: "string",
        enum: ["claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini", "opencode"],
        description: "claude-code, claude-desktop, cursor, vscode, codex, gemini or opencode.",
      },
      scope: { ...level, description: "Whose file to change." },
      tools: { type: "string", description: "What the server is to offer, as for hanzo mcp." },
      print: { type: "boolean", description: "Only show the change." },
      reset: { type: "boolean", description: "Write the flags and timeouts of a fresh entry over the present ones." },
    },
    positionals: ["client"],
    required: ["client"],
    examples: ["hanzo mcp install claude-code", "hanzo mcp install vscode --scope workspace --print"],
    run: lazy(async () => (await import("../install/install.ts")).install),
  },
  {
    path: ["config", "trust"],
    description: "Let this workspace's config and plugins take full effect, until they change.",
    parameters: { revoke: { type: "boolean", description: "Stop trusting it." } },
    examples: ["hanzo config trust", "hanzo config trust --revoke"],
    run: lazy(async () => (await import("./config.ts")).trust),
  },
  {
    path: ["config", "init"],
    description: "Start a config file, with a JSON Schema beside it for editors. Existing settings are kept.",
    parameters: { scope: { ...level, description: "Whose file to start." } },
    examples: ["hanzo config init --scope workspace"],
    run: lazy(async () => (await import("./config.ts")).init),
  },
  {
    path: ["config", "schema"],
    description: "Print the JSON Schema of the config file.",
    parameters: {},
    examples: ["hanzo config schema > config.schema.json"],
    run: lazy(async () => (await import("./config.ts")).schema),
  },
  {
    path: ["plugin", "new"],
    description: "Write a plugin with one working tool.",
    parameters: {
      name: { type: "string", description: "Its name, which is also its command." },
      scope: { ...level, description: "Whose plugins to add it to." },
    },
    positionals: ["name"],
    required: ["name"],
    examples: ["hanzo plugin new weather"],
    run: lazy(async () => (await import("./plugin.ts")).create),
  },
  {
    path: ["plugin", "list"],
    description: "Load the plugins, and list their tools or why they were skipped.",
    parameters: {},
    examples: ["hanzo plugin list --json"],
    run: lazy(async () => (await import("./plugin.ts")).list),
  },
  {
    path: ["completions"],
    description: "Print a completion script for bash, zsh or fish.",
    parameters: {
      shell: { type: "string", enum: ["bash", "zsh", "fish"], description: "bash, zsh or fish." },
      words: { type: "array", description: "After --, a command line to complete. The scripts pass this." },
    },
    positionals: ["shell", "words"],
    required: ["shell"],
    examples: ['eval "$(hanzo completions bash)"'],
    run: lazy(async () => (await import("./completions.ts")).completions),
  },
];
