import { coversRule } from "../base/hosts.ts";
import { APPROVAL_POLICIES, SANDBOX_MODES } from "../protocol/names.ts";
import { type Config, resolveSettings, type Settings } from "./settings.ts";

const MODES: readonly string[] = SANDBOX_MODES;
const APPROVALS: readonly string[] = APPROVAL_POLICIES;

export interface Narrowed {
  config: Config;
  /** The keys that would have widened the policy, named an endpoint or started a program. */
  ignored: string[];
}

/** The part of an untrusted config that only tightens what is already set. A key not named here needs trust. */
export function narrowOnly(wanted: Config, earlier: Config): Narrowed {
  // A model's defaults are the measure even when a person drives, since their child agents get the same config.
  const current = resolveSettings(earlier, "model");
  const ignored: string[] = [];
  const keep = <T extends object>(section: T, prefix: string, narrows: (key: string, value: unknown) => boolean): T =>
    Object.fromEntries(
      Object.entries(section).filter(([key, value]) => narrows(key, value) || !ignored.push(prefix + key)),
    ) as T;

  const { tools, sandbox_policy, deny_patterns, rules, ...rest } = wanted;
  const config: Config = keep(rest, "", (key, value) => narrowsSetting(key, value, current));
  if (tools) config.tools = keep(tools, "tools.", (name, on) => !on || current.tools[name] !== false);
  if (sandbox_policy) {
    config.sandbox_policy = keep(
      sandbox_policy,
      "sandbox_policy.",
      (key, value) => narrowsSandbox(key, value, current),
    );
  }
  if (config.sandbox_policy?.deny_read) {
    const hidden = [...current.sandbox_policy.deny_read ?? [], ...config.sandbox_policy.deny_read];
    config.sandbox_policy.deny_read = [...new Set(hidden)];
  }
  if (sandbox_policy?.network_hosts && !config.sandbox_policy!.network_hosts) {
    // What both lists allow, since dropping the key would leave the hosts that only the earlier one names.
    const [ours, theirs] = [current.sandbox_policy.network_hosts!, sandbox_policy.network_hosts];
    const shared = [...ours.filter((it) => coversRule(theirs, it)), ...theirs.filter((it) => coversRule(ours, it))];
    config.sandbox_policy!.network_hosts = [...new Set(shared)];
  }
  if (deny_patterns) {
    const added = deny_patterns.filter((pattern) => !current.deny_patterns.includes(pattern));
    const exceptions = added.filter((pattern) => pattern.startsWith("!"));
    ignored.push(...exceptions.map((pattern) => `deny_patterns "${pattern}"`));
    config.deny_patterns = [...current.deny_patterns, ...added.filter((pattern) => !exceptions.includes(pattern))];
  }
  if (rules) {
    if (rules.allow?.length) ignored.push("rules.allow");
    config.rules = { ask: rules.ask, deny: rules.deny };
  }
  return { config, ignored };
}

function narrowsSetting(key: string, value: unknown, current: Settings): boolean {
  switch (key) {
    case "$schema":
    case "version":
    case "timeouts":
    case "max_output_bytes":
      return true;
    case "approval_policy":
      return APPROVALS.indexOf(value as string) <= APPROVALS.indexOf(current.approval_policy);
    case "inherit_environment":
      return !value || current.inherit_environment;
    case "guard":
      return value === true || !current.guard;
    case "checkpoints":
      return value === true || current.checkpoints === false;
    case "pass_env":
      return isSubset(value as string[], current.pass_env ?? []);
    case "allowed_paths":
      return isSubset(value as string[], current.allowed_paths);
    default:
      return false;
  }
}

function narrowsSandbox(key: string, value: unknown, { sandbox_policy: current }: Settings): boolean {
  switch (key) {
    case "mode":
      // Naming full access also opens the file tools, so it widens even where commands are unconfined.
      return value !== "danger-full-access" && MODES.indexOf(value as string) <= MODES.indexOf(current.mode);
    case "writable_roots":
      return isSubset(value as string[], current.writable_roots);
    case "deny_read":
      return true;
    case "allow_read":
      return isSubset(value as string[], current.allow_read ?? []);
    case "network_hosts":
      return !current.network_hosts || (value as string[]).every((it) => coversRule(current.network_hosts!, it));
    case "network_access":
    case "allow_git_writes":
      return !value || current[key];
    case "exclude_tmpdir_env_var":
    case "exclude_slash_tmp":
      return value === true || !current[key];
    default:
      return false;
  }
}

function isSubset(items: string[], of: string[]): boolean {
  return items.every((item) => of.includes(item));
}
