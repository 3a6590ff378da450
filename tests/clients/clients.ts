// How each real client is started against a scripted model, with made-up keys and nothing that calls home.
import type { Api } from "../support/model_wire.ts";

export interface RealClient {
  /** Below the folder that .ci/needs/clients.sh installs it into. */
  program: string;
  api: Api;
  /** What its model calls one of hanzo's tools by. */
  prefix: string;
  /** Files in its home, written before hanzo is installed into it. */
  files?(url: string): Record<string, string>;
  args: string[];
  env(url: string): Record<string, string>;
}

const { arch } = process;

/** Says yes to a form that mentions `yes`, sends back an empty one for `empty`, and leaves the rest to the client. */
const ANSWER = `case $(cat) in
  *"touch yes"*) content='{"decision":"approved"}' ;;
  *"touch empty"*) content='{}' ;;
  *) exit 0 ;;
esac
echo '{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"accept","content":'$content'}}'`;

export const REAL_CLIENTS: Record<string, RealClient> = {
  "claude-code": {
    program: `@anthropic-ai/claude-code-linux-${arch}/claude`,
    api: "anthropic",
    prefix: "mcp__hanzo__",
    files: () => ({
      ".claude/settings.json": JSON.stringify({
        hooks: { Elicitation: [{ hooks: [{ type: "command", command: ANSWER }] }] },
      }),
    }),
    args: ["-p", "go", "--allowedTools", "mcp__hanzo"],
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "x",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // Its entry has no key for this, and its first turn would not wait for a slow start.
      CLAUDE_CODE_MCP_STARTUP_WAIT_MS: "60000",
    }),
  },
  codex: {
    program: "@openai/codex/bin/codex.js",
    api: "openai",
    prefix: "",
    files: (url) => ({
      ".codex/config.toml": `model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY" }
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
`,
    }),
    // In this mode Codex accepts a form with no fields unseen. With an unknown model it keeps the least of a reply.
    args: ["exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox", "-m", "mock", "go"],
    env: () => ({ MOCK_KEY: "x" }),
  },
  gemini: {
    program: "@google/gemini-cli/bundle/gemini.js",
    api: "google",
    prefix: "mcp_hanzo_",
    files: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    }),
    args: ["-p", "go", "-m", "gemini-2.5-pro", "--approval-mode", "yolo"],
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "x", GEMINI_CLI_TRUST_WORKSPACE: "true" }),
  },
  opencode: {
    program: `opencode-linux-${arch}/bin/opencode`,
    api: "openai-compatible",
    prefix: "hanzo_",
    args: ["run", "--pure", "-m", "mock/m", "go"],
    env: (url) => ({
      ...Object.fromEntries(
        ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((it) => [`OPENCODE_DISABLE_${it}`, "1"]),
      ),
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        share: "disabled",
        provider: {
          mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1`, apiKey: "x" }, models: { m: {} } },
        },
      }),
    }),
  },
};
