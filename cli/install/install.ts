import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { ToolError } from "../../core/base/error.ts";
import { redactText } from "../../core/base/redact.ts";
import { type Data, success } from "../../core/base/result.ts";
import { type Environment, userEnvironment } from "../../core/os/environment.ts";
import { nameOf, realPath } from "../../core/os/paths.ts";
import { findProgram } from "../../core/os/programs.ts";
import { executablePath } from "../../core/os/self.ts";
import { isConfined, type Scope } from "../../core/policy/scope.ts";
import { selectTools } from "../../core/registry/selection.ts";
import { tryGuard } from "../../core/sandbox/guard_trial.ts";
import { editSettingsFile } from "../../core/services/settings_file.ts";
import { COMMON_FLAGS, type CommonFlags, type Run } from "../command.ts";
import { CLIENTS, type McpClient } from "./clients.ts";
import { commandKeys, commandLineOf, entryIn, environmentOf, NAME, withKeys } from "./entry.ts";
import { neededVariables, POLICY_VARIABLES } from "./variables.ts";

interface Values {
  client: string;
  scope?: string;
  tools?: string;
  print?: boolean;
  reset?: boolean;
}

/** Flags by their names without dashes. `true` is a flag without a value. */
type Flags = Record<string, string | string[] | boolean | undefined>;

/** No tool's own deadline is longer, and nor is the wait for a person's answer. */
const LONGEST_WAIT_SECONDS = 3600;
const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|AUTH|CREDENTIAL|CERT/i;
const RULES_NOTE = "The client's own rules for commands do not see those that run inside dag or tool_call. " +
  'hanzo\'s do: hanzo config set rules.deny \'[{"command": "git push"}]\'';

export const install: Run = async (values, session) => {
  const { client: name, scope: level = "user", tools, print = false, reset = false } = values as Partial<
    Values
  > as Values;
  if (!Object.hasOwn(CLIENTS, name)) {
    throw new ToolError(
      "invalid_input",
      `"${name}" is not a known client. Choose from ${Object.keys(CLIENTS).join(", ")}.`,
    );
  }
  const client = CLIENTS[name];
  const shared = level === "workspace";
  if (shared && !client.workspace) {
    throw new ToolError("invalid_input", `${name} has no config for one project. Leave out --scope.`);
  }
  const runtime = await session.runtime();
  const { home, workspace } = runtime.scope;
  // A list that the server would refuse is better refused now.
  if (tools) await selectTools(runtime.tools, tools.split(",").map((word) => word.trim()));
  const file = shared ? client.workspace!(workspace) : client.user();
  const given = {
    workspace: !shared && session.flags.workspace !== undefined && workspace,
    tools,
    ...policyFlags(session.flags),
  };

  let entry: Data = {};
  let notes: string[] = [];
  const edit = async (text: string): Promise<string> => {
    const current = entryIn(text, client, file);
    // With both a URL and a command, a client would ignore one or refuse the file.
    if (current?.url || current?.httpUrl) {
      throw new ToolError(
        "already_exists",
        `${file} already reaches ${NAME} by a URL. Remove or rename that entry first.`,
      );
    }
    // What the user has made of an entry stays, so new defaults go only into a fresh one.
    const kept = reset ? undefined : current;
    const old = commandLineOf(kept);
    const fresh = old.length === 0 ? await freshDefaults(client, await session.scope("model"), shared) : undefined;
    const start = old.indexOf("mcp", 1);
    const [wrapper, flags] = start === -1 ? [[], []] : [old.slice(0, start), old.slice(start + 1)];
    const args = withFlags(withFlags(flags, fresh?.flags ?? {}), given);
    const program = wrapper.length && isUsersOwn(wrapper) ? wrapper : [command(shared)];
    const variables = Object.keys(environmentOf(client, current)).length ? {} : fresh?.variables ?? {};
    entry = {
      ...commandKeys(client, [...program, "mcp", ...args]),
      ...clientKeys(client, runtime.scope, kept),
      ...Object.keys(variables).length > 0 && { [client.environmentKey ?? "env"]: variables },
    };
    notes = fresh?.notes ?? [];
    return withKeys(text, client, entry, file);
  };
  const { before, after } = await editSettingsFile(home, file, edit, {
    preview: print,
    within: shared ? workspace : undefined,
  });
  const changed = before !== after;
  // No lines of context, since the entries nearby may hold keys.
  const options = { context: 0, stripTrailingCr: true, headerOptions: FILE_HEADERS_ONLY };
  const diff = changed
    ? redactText(createTwoFilesPatch(file, file, before, after, undefined, undefined, options), Infinity)
    : "";
  const done = print ? diff : [`Added hanzo to ${file}. Restart ${name} to use it.`, ...notes, RULES_NOTE].join("\n");
  return success({
    text: changed ? done : `${file} already starts hanzo this way.`,
    data: { client: name, file, entry, changed: changed && !print, diff, notes },
  });
};

/** A desktop program has a short PATH, and needs the whole path. A project's file is shared, and is better without. */
function command(shared: boolean): string {
  const onPath = findProgram(NAME, Deno.cwd());
  const own = executablePath() ?? onPath;
  if (!own) throw new ToolError("unavailable", "There is no hanzo executable to point to. Run `make install` first.");
  if (!onPath || realPath(onPath, "/") !== realPath(own, "/")) return own;
  return shared ? NAME : onPath;
}

/** Whether the words before `mcp` are a wrapper, such as `nice hanzo` or a script, and not where hanzo once was. */
function isUsersOwn([program, ...rest]: string[]): boolean {
  return (rest.length > 0 || nameOf(program) !== NAME) && findProgram(program, Deno.cwd()) !== undefined;
}

async function freshDefaults(
  client: McpClient,
  scope: Scope,
  shared: boolean,
): Promise<{ flags: Flags; variables: Environment; notes: string[] }> {
  const trial = isConfined(scope) && scope.config.guard !== false ? await tryGuard(scope) : undefined;
  const environment = userEnvironment();
  const present = neededVariables(scope.config).filter((name) => environment[name]);
  const copied = client.passes === "none" && !shared ? present.filter((name) => POLICY_VARIABLES.includes(name)) : [];
  const referred = client.passes === "no secrets" ? present.filter((name) => SECRET_NAME.test(name)) : [];
  return {
    flags: {
      workspace: client.workspace ? client.folderVariable : scope.workspace,
      tools: client.searchesTools && "all",
      guard: trial?.enforced,
    },
    variables: {
      // Models write bash, and a graph's steps would otherwise run in zsh.
      ...findProgram("bash", "/") && { HANZO_MCP_SHELL: "bash" },
      ...Object.fromEntries(copied.map((name) => [name, name === "HANZO_HOME" ? scope.home : environment[name]])),
      ...Object.fromEntries(referred.map((name) => [name, `\${${name}}`])),
    },
    notes: trial?.enforced === false
      ? [`It lacks --guard, so commands can read your credentials. ${trial.problem} ${trial.remedy}`]
      : [],
  };
}

/** The keys that the client needs and the entry lacks. */
function clientKeys(client: McpClient, { config, settings }: Scope, kept: Data = {}): Data {
  const seconds = 2 * Math.ceil(Math.max(LONGEST_WAIT_SECONDS, ...Object.values(settings.timeouts)));
  const keys: Data = Object.fromEntries(
    Object.entries(client.patience?.(seconds) ?? {}).map(([key, it]) => [key, kept[key] ?? it]),
  );
  if (client.passes !== "listed") return keys;
  const listed = Array.isArray(kept.env_vars) ? kept.env_vars : neededVariables(config);
  return { ...keys, env_vars: [...new Set([...listed, ...POLICY_VARIABLES])] };
}

function policyFlags({ allow, config, ...others }: CommonFlags): Flags {
  const absolute = (path: string): string => realPath(path, Deno.cwd());
  const flags: Flags = { ...others, config: config && absolute(config), allow: allow?.map(absolute) };
  const names = Object.keys(COMMON_FLAGS).filter((name) => name !== "json" && name !== "workspace");
  return Object.fromEntries(names.map((name) => [name.replaceAll("_", "-"), flags[name]]));
}

/** Each flag replaces the same one in `args` where it stands, or else follows them. A list adds to what is there. */
function withFlags(args: string[], flags: Flags): string[] {
  const result = [...args];
  for (const [name, value] of Object.entries(flags)) {
    const flag = `--${name}`;
    const at = result.findIndex((word) => word === flag || word.startsWith(`${flag}=`));
    if (Array.isArray(value)) {
      const has = (item: string): boolean => result.some((word, index) => word === flag && result[index + 1] === item);
      for (const item of value) if (!has(item)) result.push(flag, item);
    } else if (value && at === -1) result.push(flag, ...value === true ? [] : [value]);
    else if (value && value !== true) result.splice(at, result[at] === flag ? 2 : 1, flag, value);
  }
  return result;
}
