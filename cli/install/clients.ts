import { ToolError } from "../../core/base/error.ts";
import { statIfPresent } from "../../core/os/paths.ts";

/** Where an MCP client keeps its servers. */
export interface McpClient {
  /** The user's own file. */
  user(): string;
  /** The file inside a project, if the client reads one. */
  workspace?(folder: string): string;
  /** The key that holds the servers. */
  section: string;
  /** An entry's `type`, if it has one. With `local`, `command` is a list that holds the arguments too. */
  type?: "stdio" | "local";
  /** The key of an entry's variables, if that is not `env`. */
  environmentKey?: string;
  /**
   * Which of its own variables the client gives a server: all, all but those named like secrets, or those that the
   * entry lists. A desktop program has none of the shell's to give.
   */
  passes: "all" | "no secrets" | "listed" | "none";
  /** The keys that make it wait for the server, given how long a call may take. */
  patience?(seconds: number): Record<string, number | boolean>;
  /** It defers tools and searches them itself, and so finds only those that are listed. */
  searchesTools?: boolean;
  /** What the client replaces with the folder that is open, if it does not start servers there. */
  folderVariable?: string;
}

function home(): string {
  const folder = Deno.env.get("HOME");
  if (folder) return folder;
  throw new ToolError("invalid_config", "HOME is not set, so the client's config cannot be found. Set it.");
}

function configFolder(): string {
  return Deno.env.get("XDG_CONFIG_HOME") || `${home()}/.config`;
}

function applicationData(): string {
  return Deno.build.os === "darwin" ? `${home()}/Library/Application Support` : configFolder();
}

function opencodeFile(folder: string): string {
  return `${folder}/opencode.${statIfPresent(`${folder}/opencode.jsonc`) ? "jsonc" : "json"}`;
}

export const CLIENTS: Record<string, McpClient> = {
  "claude-code": {
    user: () => `${Deno.env.get("CLAUDE_CONFIG_DIR") || home()}/.claude.json`,
    workspace: (folder) => `${folder}/.mcp.json`,
    section: "mcpServers",
    type: "stdio",
    passes: "all",
    searchesTools: true,
  },
  "claude-desktop": {
    user: () => `${applicationData()}/Claude/claude_desktop_config.json`,
    section: "mcpServers",
    passes: "none",
  },
  cursor: {
    user: () => `${home()}/.cursor/mcp.json`,
    workspace: (folder) => `${folder}/.cursor/mcp.json`,
    section: "mcpServers",
    type: "stdio",
    passes: "none",
    folderVariable: "${workspaceFolder}",
  },
  vscode: {
    user: () => `${applicationData()}/Code/User/mcp.json`,
    workspace: (folder) => `${folder}/.vscode/mcp.json`,
    section: "servers",
    type: "stdio",
    passes: "none",
    folderVariable: "${workspaceFolder}",
  },
  codex: {
    user: () => `${Deno.env.get("CODEX_HOME") || `${home()}/.codex`}/config.toml`,
    workspace: (folder) => `${folder}/.codex/config.toml`,
    section: "mcp_servers",
    passes: "listed",
    // Unless a server is required, the first turn waits only about a second for it.
    patience: (seconds) => ({ required: true, startup_timeout_sec: 60, tool_timeout_sec: seconds }),
    searchesTools: true,
  },
  gemini: {
    user: () => `${home()}/.gemini/settings.json`,
    workspace: (folder) => `${folder}/.gemini/settings.json`,
    section: "mcpServers",
    passes: "no secrets",
    patience: (seconds) => ({ timeout: seconds * 1000 }),
  },
  opencode: {
    user: () => opencodeFile(`${configFolder()}/opencode`),
    workspace: opencodeFile,
    section: "mcp",
    type: "local",
    environmentKey: "environment",
    passes: "all",
    patience: (seconds) => ({ timeout: seconds * 1000 }),
  },
};
