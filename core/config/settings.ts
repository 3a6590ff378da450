import type { output } from "zod/v4/core";
import type { Driver } from "../protocol/caller.ts";
import { type PackageConfig, packageSections } from "./package_sections.ts";
import type { coreSchema } from "./schema.ts";

/** What a config file may hold. */
export type Config = output<typeof coreSchema> & PackageConfig;

type Defaulted =
  | "tools"
  | "timeouts"
  | "allowed_paths"
  | "deny_patterns"
  | "approval_policy"
  | "inherit_environment"
  | "max_output_bytes";

type SandboxConfig = NonNullable<Config["sandbox_policy"]>;
type SandboxLists = "deny_read" | "allow_read" | "network_hosts";
type SandboxSettings = Required<Omit<SandboxConfig, SandboxLists>> & Pick<SandboxConfig, SandboxLists>;

/** A config with its defaults filled in. */
export type Settings = Omit<Config, "sandbox_policy"> & Required<Pick<Config, Defaulted>> & {
  sandbox_policy: { [Key in keyof SandboxSettings]: SandboxSettings[Key] };
};

export const DEFAULT_DENY_PATTERNS: readonly string[] = [
  ".git",
  ".env",
  ".env.*",
  "!.env.example",
  "!.env.sample",
  "!.env.template",
  "!.env.*.example",
  "!.env.*.sample",
  "!.env.*.template",
  ".secrets",
];

export function resolveSettings(config: Config, driver: Driver): Settings {
  // Only a sandbox can keep a command off the network.
  const confined = driver === "model" || config.sandbox_policy?.network_access === false;
  const defaults: Settings = {
    tools: {},
    timeouts: {},
    allowed_paths: [],
    deny_patterns: [...DEFAULT_DENY_PATTERNS],
    approval_policy: "on-request",
    sandbox_policy: {
      mode: confined ? "workspace-write" : "danger-full-access",
      writable_roots: [],
      network_access: true,
      exclude_tmpdir_env_var: false,
      exclude_slash_tmp: false,
      allow_git_writes: true,
    },
    inherit_environment: driver === "person",
    max_output_bytes: 50_000,
  };
  const settings = mergeConfig(defaults, config);
  if (!needsSandbox(config) || settings.sandbox_policy.mode !== "danger-full-access") return settings;
  return mergeConfig(settings, { sandbox_policy: { mode: "workspace-write" } });
}

/** Whether the config promises what only a sandbox can keep. That wins over `danger-full-access`. */
export function needsSandbox({ guard, sandbox_policy: policy }: Config): boolean {
  return !!(guard || policy?.network_hosts || policy?.deny_read?.length);
}

/** Whether the config keeps any file from being read. */
export function hidesFiles({ guard, sandbox_policy: policy }: Config): boolean {
  return !!(guard || policy?.deny_read?.length);
}

/** The later value wins, field by field. A list is one value, except that lists of rules add up. */
export function mergeConfig<T extends object>(earlier: T, later: object, section?: string): T {
  const merged = new Map<string, unknown>(Object.entries(earlier));
  for (const [key, value] of Object.entries(later)) {
    const before = merged.get(key);
    if (value === undefined) continue;
    if (section === "rules" && Array.isArray(before)) merged.set(key, before.concat(value));
    else if (section && isSection(value) && packageSections()?.get(section)?.replaces?.({ ...value })) {
      merged.set(key, value);
    } else merged.set(key, isSection(before) && isSection(value) ? mergeConfig(before, value, key) : value);
  }
  return Object.fromEntries(merged) as T;
}

export function allowsNetwork({ sandbox_policy }: Settings): boolean {
  return sandbox_policy.mode !== "read-only" && sandbox_policy.network_access;
}

/** Whether the network is on, but only for `network_hosts`. */
export function listsHosts(settings: Settings): boolean {
  return allowsNetwork(settings) && !!settings.sandbox_policy.network_hosts;
}

function isSection(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
