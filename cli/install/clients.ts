import { ToolError } from "../../core/base/error.ts";

/** Where an MCP client keeps its servers. */
export interface McpClient {
  /** The user's own file. */
  user(): string;
  /** The file inside a project, if the client reads one. */
  workspace?: string;
  /** The key that holds the servers. */
  section: string;
  /** Whether an entry says `"type": "stdio"`. */
  typed?: boolean;
  /** What the client replaces with the folder that is open, if it does not start servers there. */
  folderVariable?: string;
}

function home(): string {
  const folder = Deno.env.get("HOME");
  if (folder) return folder;
  throw new ToolError("invalid_config", "HOME is not set, so the client's config cannot be found. Set it.");
}

function applicationData(): string {
  if (Deno.build.os === "darwin") return `${home()}/Library/Application Support`;
  return Deno.env.get("XDG_CONFIG_HOME") || `${home()}/.config`;
}

export const CLIENTS: Record<string, McpClient> = {
  "claude-code": {
    user: () => `${Deno.env.get("CLAUDE_CONFIG_DIR") || home()}/.claude.json`,
    workspace: ".mcp.json",
    section: "mcpServers",
    typed: true,
  },
  "claude-desktop": { user: () => `${applicationData()}/Claude/claude_desktop_config.json`, section: "mcpServers" },
  cursor: {
    user: () => `${home()}/.cursor/mcp.json`,
    workspace: ".cursor/mcp.json",
    section: "mcpServers",
    typed: true,
    folderVariable: "${workspaceFolder}",
  },
  vscode: {
    user: () => `${applicationData()}/Code/User/mcp.json`,
    workspace: ".vscode/mcp.json",
    section: "servers",
    typed: true,
    folderVariable: "${workspaceFolder}",
  },
  codex: {
    user: () => `${Deno.env.get("CODEX_HOME") || `${home()}/.codex`}/config.toml`,
    workspace: ".codex/config.toml",
    section: "mcp_servers",
  },
  gemini: { user: () => `${home()}/.gemini/settings.json`, workspace: ".gemini/settings.json", section: "mcpServers" },
};
