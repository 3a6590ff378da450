// zod/mini, because this loads at every start that finds a config file.
import * as z from "zod/mini";
import type { JsonSchema } from "../base/json_schema.ts";
import { HOST_FORMS, parseHostRule } from "../base/hosts.ts";
import { APPROVAL_POLICIES, SANDBOX_MODES } from "../protocol/names.ts";
import { packageSections } from "./package_sections.ts";
import { setting } from "./setting.ts";

const paths = z.array(z.string().check(z.minLength(1)));

const plainPaths = z.array(
  z.string().check(z.regex(/^[^*\0]+$/, "must be a path, such as ~/notes. Patterns belong in deny_patterns")),
);
const host = z.string().check(z.refine((it) => parseHostRule(it) !== undefined, `must look like ${HOST_FORMS}`));
const variableName = z.string().check(z.regex(/^[^\s=*]+\*?$/, "must be a name, or a prefix that ends in *"));

const rule = z.strictObject({
  tool: setting(z.string().check(z.minLength(1)), "A tool or a package."),
  command: setting(z.string().check(z.regex(/\S/)), "The words that a command starts with, such as `git push`."),
}).check(z.refine((it) => it.tool !== undefined || it.command !== undefined, "needs a tool, a command or both"));

const rulesSection = z.strictObject({
  allow: setting(z.array(rule), "Runs without asking. A command stays in the sandbox."),
  ask: setting(z.array(rule), "Always asks first. This beats allow."),
  deny: setting(z.array(rule), "Never runs. This beats both."),
});

/** The keys that core owns. */
export const coreSchema = z.strictObject({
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
      deny_read: setting(plainPaths, "More files and folders to hide from commands."),
      allow_read: setting(plainPaths, "Files and folders that guard leaves readable."),
      network_hosts: setting(z.array(host), `The only hosts that can be reached: ${HOST_FORMS}.`),
    }),
    "How commands are confined.",
  ),
  guard: setting(z.boolean(), "Hide secrets from commands, and protect the files that later run unconfined."),
  pass_env: setting(z.array(variableName), "More variables for a model's commands: names, or prefixes ending in *."),
  sandbox_backend: setting(z.enum(["auto", "bubblewrap", "landlock", "seatbelt"]), "What enforces the sandbox."),
  rules: setting(rulesSection, "Calls to allow, ask about or deny, by tool and by command."),
  inherit_environment: setting(z.boolean(), "Give commands the whole environment in place of a minimal one."),
  checkpoints: setting(z.boolean(), "Record what commands change, for undo. By default only a model's."),
  max_output_bytes: setting(z.int().check(z.gte(2000)), "The most text that one reply to a model holds."),
});

/** Core's keys with the packages' sections: all of them, or those among `keys`. */
export async function configSchema(keys?: readonly string[]): Promise<z.ZodMiniType> {
  const sections = packageSections();
  if (!sections) return z.looseObject(coreSchema.shape);
  const wanted = [...sections].filter(([key]) => keys?.includes(key) ?? true);
  const shapes = await Promise.all(wanted.map(async ([key, section]) => [key, await section.schema()]));
  return z.strictObject({ ...coreSchema.shape, ...Object.fromEntries(shapes) });
}

export async function configJsonSchema(): Promise<JsonSchema> {
  const { jsonSchemaOf } = await import("../base/explain_issues.ts");
  return jsonSchemaOf(await configSchema());
}
