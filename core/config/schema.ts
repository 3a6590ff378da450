// zod/mini, because this loads at every start that finds a config file.
import * as z from "zod/mini";
import { APPROVAL_POLICIES, SANDBOX_MODES } from "../protocol/names.ts";
import { browserSection } from "./sections/browser.ts";
import { llmSection } from "./sections/llm.ts";
import { mcpServersSection } from "./sections/mcp_servers.ts";
import { rulesSection } from "./sections/rules.ts";
import { agentSection } from "./sections/agent.ts";
import { lspSection } from "./sections/lsp.ts";
import { setting } from "./setting.ts";
import { databasesSection } from "./sections/databases.ts";
import { embeddingsSection, sharedStoreSection } from "./sections/retrieval.ts";

const paths = z.array(z.string().check(z.minLength(1)));

export const configSchema = z.strictObject({
  $schema: setting(z.string(), "The JSON Schema that an editor checks this file against."),
  version: setting(z.literal(1), "The version of this file's format."),
  tools: setting(z.record(z.string(), z.boolean()), "false disables a package or a tool."),
  timeouts: setting(z.record(z.string(), z.number().check(z.gte(0))), "Seconds, by tool or package. 0 means none."),
  allowed_paths: setting(paths, "Folders beside the workspace that file tools may use."),
  deny_patterns: setting(z.array(z.string()), "Paths that no tool may touch, in gitignore syntax."),
  approval_policy: setting(z.enum(APPROVAL_POLICIES), "When to ask before a call runs."),
  sandbox_policy: setting(
    z.strictObject({
      mode: setting(z.enum(SANDBOX_MODES), "What commands may do."),
      writable_roots: setting(paths, "Folders beside the workspace that commands may write."),
      network_access: setting(z.boolean(), "Whether tools and commands may use the network."),
      exclude_tmpdir_env_var: setting(z.boolean(), "Keep $TMPDIR read-only."),
      exclude_slash_tmp: setting(z.boolean(), "Keep /tmp read-only."),
      allow_git_writes: setting(z.boolean(), "Whether commands may write each root's .git."),
    }),
    "How commands are confined.",
  ),
  sandbox_backend: setting(z.enum(["auto", "bubblewrap", "landlock", "seatbelt"]), "What enforces the sandbox."),
  rules: setting(rulesSection, "Calls to allow, ask about or deny, by tool and by command."),
  inherit_environment: setting(z.boolean(), "Give commands the whole environment in place of a minimal one."),
  max_output_bytes: setting(z.int().check(z.gte(2000)), "The most text that one reply to a model holds."),
  embeddings: embeddingsSection,
  shared_store: sharedStoreSection,
  agent: setting(agentSection, "Child agents: their limits, and where they run."),
  databases: databasesSection,
  mcp_servers: setting(mcpServersSection, "Other MCP servers to offer under this policy, by name."),
  lsp: setting(lspSection, "Language servers."),
  browser: setting(browserSection, "Which browser to drive, and how."),
  llm: setting(llmSection, "Language models and their providers."),
});
