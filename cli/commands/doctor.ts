import { success } from "../../core/base/result.ts";
import { VERSION } from "../../core/base/version.ts";
import { allowsNetwork, type Settings } from "../../core/config/settings.ts";
import { heldPermissions } from "../../core/os/deno_permissions.ts";
import { findProgram } from "../../core/os/programs.ts";
import { isConfined, type Scope } from "../../core/policy/scope.ts";
import { exposureWarning, sandboxStatus } from "../../core/sandbox/confine.ts";
import { type GuardTrial, tryGuard } from "../../core/sandbox/guard_trial.ts";
import { planFor } from "../../core/sandbox/plan.ts";
import { probeBackends } from "../../core/sandbox/probe.ts";
import { writableRoots } from "../../core/sandbox/roots.ts";
import type { Run } from "../command.ts";
import { checkEntries, entryLines } from "../install/check.ts";

/** What tools need that hanzo does not bring: any one of the programs will do. */
const PROGRAMS: [tools: string, programs: string[]][] = [
  ["shell", ["zsh", "bash", "sh"]],
  ["npx", ["npx"]],
  ["uvx", ["uvx"]],
  ["open", ["xdg-open", "open"]],
  ["browser", ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"]],
  ["computer", ["xdotool", "osascript"]],
  ["jupyter", ["python3"]],
];

interface SandboxReport {
  backend: string | null;
  rejected: Record<string, string>;
  limits: readonly string[];
  warnings: string[];
}

export const doctor: Run = async (_values, session) => {
  const [person, model] = [await session.scope("person"), await session.scope("model")];
  const permissions = heldPermissions();
  const sandbox = permissions.includes("run")
    ? await sandboxReport(model)
    : { backend: null, rejected: {}, limits: [], warnings: ["This build cannot start programs."] };
  const guard = permissions.includes("run") ? { on: !!model.settings.guard, ...await tryGuard(model) } : null;
  const missing = PROGRAMS.filter(([, programs]) => !programs.some((it) => findProgram(it, model.workspace)))
    .map(([tools, programs]) => ({ tools, programs }));
  const policy = { person: policyOf(person), model: policyOf(model) };
  const { workspace, home } = model;
  const clients = permissions.includes("run") ? await checkEntries(workspace) : [];
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length ? ["", title, ...lines.map((line) => `  ${line}`)] : [];
  const text = [
    `hanzo ${VERSION} on ${Deno.build.target}, with Deno's permissions for ${permissions.join(", ")}`,
    `Workspace: ${model.hasWorkspace ? workspace : "none (pass --workspace DIR)"}`,
    `Home: ${home}`,
    ...section("When a person drives (the command line)", policyLines(policy.person)),
    ...section("When a model drives (hanzo mcp, child agents) and in hanzo sandbox", policyLines(policy.model)),
    ...section(`Sandbox back end: ${sandbox.backend ?? "none"}`, [
      ...sandbox.backend ? ["It stopped a trial write."] : [],
      ...Object.entries(sandbox.rejected).map(([name, why]) => `Not ${name}: ${why}`),
      ...sandbox.limits,
    ]),
    ...guard ? section(`Guard: ${guard.on ? "on" : "off"}`, guardLines(guard)) : [],
    ...section("Warnings", sandbox.warnings),
    ...section("MCP clients", clients.flatMap(entryLines)),
    ...section("Not on PATH", missing.map(({ tools, programs }) => `${tools} needs ${programs.join(" or ")}`)),
  ].join("\n");
  const data = { version: VERSION, workspace, home, permissions, policy, sandbox, guard, missing, clients };
  return success({ text, data });
};

function guardLines(guard: GuardTrial & { on: boolean }): string[] {
  if (!guard.enforced) return [`It cannot be enforced here. ${guard.problem}`, guard.remedy];
  return guard.on ? ["It hid a file and protected another in a trial."] : [
    "Commands can read your credentials and .env files, and can write git hooks.",
    "It works here, and is recommended: pass --guard, or run `hanzo config set guard true`.",
  ];
}

async function sandboxReport(scope: Scope): Promise<SandboxReport> {
  const { backend, rejected } = await probeBackends(scope);
  const { problem, exposed } = await sandboxStatus(scope);
  const warnings = [
    ...isConfined(scope) ? [] : ["A model's commands run unconfined, since the mode is danger-full-access."],
    ...problem ? [`Commands cannot run confined: ${problem}`] : [],
    ...writableRoots(scope).ignored.map((root) =>
      `${root} is not writable: it is missing, or lies behind a link in a writable folder. Name a real folder.`
    ),
    ...exposed.length ? [exposureWarning(exposed)] : [],
  ];
  return { backend: backend?.name ?? null, rejected, limits: backend?.limits ?? [], warnings };
}

type Policy = Pick<Settings, "approval_policy" | "sandbox_policy" | "inherit_environment" | "rules"> & {
  file_tools: readonly string[];
  deny_patterns: readonly string[];
  /** Null when commands are not confined. */
  commands: { writable: readonly string[]; network: boolean } | null;
};

function policyOf(scope: Scope): Policy {
  const { approval_policy, sandbox_policy, inherit_environment, rules = {} } = scope.settings;
  const { allowedPaths: file_tools, denyPatterns: deny_patterns } = scope.permissions;
  const { writable } = planFor(scope);
  const commands = isConfined(scope) ? { writable, network: allowsNetwork(scope.settings) } : null;
  return { approval_policy, sandbox_policy, inherit_environment, rules, file_tools, deny_patterns, commands };
}

function policyLines(
  { commands, sandbox_policy: { mode, allow_git_writes, network_hosts }, ...policy }: Policy,
): string[] {
  const hosts = network_hosts ? `only for ${network_hosts.join(", ") || "no host"}` : "on";
  const git = allow_git_writes ? "" : " (not .git)";
  return [
    `Approval: ${policy.approval_policy}`,
    `Sandbox: ${mode}${commands ? `, network ${commands.network ? hosts : "off"}` : ""}`,
    `Commands write: ${commands ? (commands.writable.join(", ") || "nothing") + git : "anywhere"}`,
    `Their environment: ${policy.inherit_environment ? "inherited" : "minimal"}`,
    `File tools use: ${policy.file_tools.join(", ") || "nothing"} (except ${policy.deny_patterns.join(" ")})`,
    ...Object.entries(policy.rules ?? {}).filter(([, rules]) => rules?.length)
      .map(([verdict, rules]) => `Rules to ${verdict}: ${rules.map((rule) => JSON.stringify(rule)).join(" ")}`),
  ];
}
