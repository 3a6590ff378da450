// What the guard knows by name.
import { variable } from "../os/environment.ts";
import { statIfPresent } from "../os/paths.ts";

/** Project config that an MCP client, an editor or direnv obeys. */
const PROJECT_CONFIG = ".claude .codex .cursor .envrc .gemini .idea .mcp.json .opencode .vscode .zed".split(" ");
const OPENCODE_CONFIG = ["opencode.json", "opencode.jsonc"];

/** Those, and what only runs once the user has set it up. */
const PROTECTED_NAMES = new Set([
  ...PROJECT_CONFIG,
  ...OPENCODE_CONFIG,
  ...".devcontainer .dir-locals.el .direnv .exrc .helix .kiro .nvim.lua .roo .windsurf".split(" "),
  ...".githooks .husky .lefthook .lefthook.yml .pre-commit-config.yaml lefthook.yml lefthook-local.yml".split(" "),
  ...".bash_profile .bashrc .gitconfig .profile .zprofile .zshenv .zshrc".split(" "),
]);

/**
 * What cannot be created in the workspace's root, each with its placeholder: a file's text, or else a folder.
 * Nothing packs or lints an empty folder, but a client that finds one in place of its config fails.
 */
export function reservedNames(): Map<string, string | undefined> {
  const home = variable("HOME");
  const names = new Map<string, string | undefined>(PROJECT_CONFIG.map((name) => [name, undefined]));
  const usesClaude = variable("CLAUDECODE") || variable("CLAUDE_CONFIG_DIR") || statIfPresent(`${home}/.claude.json`);
  if (usesClaude) names.set(".mcp.json", '{ "mcpServers": {} }\n');
  // These show in `ls` and `*.json`, so only opencode's users get them. It would rewrite a file that has no schema.
  if (statIfPresent(`${variable("XDG_CONFIG_HOME") || `${home}/.config`}/opencode`)) {
    for (const name of OPENCODE_CONFIG) names.set(name, '{ "$schema": "https://opencode.ai/config.json" }\n');
  }
  return names;
}

/** Whether an entry of this name later runs unconfined. */
export function isProtectedName(name: string): boolean {
  return PROTECTED_NAMES.has(Deno.build.os === "darwin" ? name.toLowerCase() : name);
}

/** Published packages often ship an `.env` or a `.vscode`, and must stay removable. */
export const PACKAGE_FOLDERS: readonly string[] = ["node_modules", "site-packages"];

const IN_HOME = [
  ".ssh .gnupg .password-store .netrc .git-credentials .pgpass .my.cnf .mylogin.cnf .env .secrets .vault-token",
  ".aws .azure .kube .oci .docker/config.json .terraform.d/credentials.tfrc.json .terraformrc .pulumi/credentials.json",
  ".pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .composer/auth.json .m2/settings-security.xml",
  ".claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .cache/huggingface/token",
  ".local/share/keyrings .local/share/kwalletd .local/share/opencode/auth.json .mozilla .bash_history .zsh_history",
  ".authinfo .boto .s3cfg .databrickscfg .kaggle .fly/config.yml .ivy2/.credentials .sbt/.credentials .hex/hex.config",
  ".local/share/uv/credentials .local/share/com.vercel.cli Library/Keychains Library/Cookies",
].flatMap((line) => line.split(" "));
const IN_CONFIG = [
  "gh glab-cli hub gcloud doctl op rclone sops github-copilot git/credentials containers/auth.json composer/auth.json",
  "pypoetry/auth.toml google-chrome chromium microsoft-edge BraveSoftware helm/registry/config.json netlify stripe",
  ".wrangler/config configstore/firebase-tools.json",
].flatMap((line) => line.split(" "));
/** Variables that move a store. */
const MOVED_BY = [
  "AWS_SHARED_CREDENTIALS_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG GH_CONFIG_DIR GNUPGHOME GOOGLE_APPLICATION_CREDENTIALS",
  "KUBECONFIG NETRC PASSWORD_STORE_DIR PGPASSFILE",
].flatMap((line) => line.split(" "));
/** Settings that a build needs, and that hold a password only for some users. */
const MIXED_IN_HOME = [
  ".yarnrc .yarnrc.yml .bunfig.toml .m2/settings.xml .gradle/gradle.properties .pip/pip.conf .condarc .bundle/config",
  ".nuget/NuGet/NuGet.Config .cursor/mcp.json",
].flatMap((line) => line.split(" "));
const MIXED_IN_CONFIG = ["pip/pip.conf", "uv/uv.toml", "go/env", "helm/repositories.yaml"];

export interface Stores {
  always: string[];
  /** Hidden if they hold a password. */
  mixed: string[];
  /** Those of them that have npm's format, from which the logins can be left out. */
  npmrcs: string[];
}

/** Where the user's credentials may lie. Few of these exist. */
export function credentialStores(home: string): Stores {
  const configs = [...new Set([`${home}/.config`, variable("XDG_CONFIG_HOME") || `${home}/.config`])];
  const below = (folders: readonly string[], names: readonly string[]): string[] =>
    folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));
  const named = (variables: readonly string[]): string[] =>
    variables.flatMap((name) => variable(name)?.split(":") ?? []);
  const usable = (paths: readonly string[]): string[] => paths.filter((path) => /^\/(?!dev\/)./.test(path));
  const cargo = below(named(["CARGO_HOME"]), ["credentials", "credentials.toml"]);
  const npmrcs = [
    `${home}/.npmrc`,
    ...usable([
      ...below(configs, ["pnpm/rc", "pnpm/auth.ini"]),
      ...named(["NPM_CONFIG_USERCONFIG", "npm_config_userconfig"]),
    ]),
  ];
  return {
    always: [...below([home], IN_HOME), ...usable([...named(MOVED_BY), ...cargo, ...below(configs, IN_CONFIG)])],
    mixed: [...below([home], MIXED_IN_HOME), ...usable(below(configs, MIXED_IN_CONFIG)), ...npmrcs],
    npmrcs,
  };
}

/** What ssh needs of `~/.ssh` to log in through an agent. */
export const PUBLIC_SSH_FILES = /^(known_hosts2?|config|conf(ig)?\.d|allowed_signers|.*\.pub)$/;
