import * as stricli from "@stricli/core";
import { ToolError } from "../core/base/error.ts";
import { type JsonSchema, typesOf } from "../core/base/json_schema.ts";
import type { Data } from "../core/base/result.ts";
import { summaryOf } from "../core/tool/declaration.ts";
import { protectValues, restore } from "./attached_values.ts";
import { type Command, COMMON_FLAGS, type CommonFlags } from "./command.ts";
import { findCommand } from "./plain_arguments.ts";

export type Parsed = { command: Command; values: Data; common: CommonFlags } | { help: string };

type Target = stricli.Command<stricli.CommandContext> | stricli.RouteMap<stricli.CommandContext>;
type Group = { name: string; summary: string };

const ABOUT = "One toolkit for coding agents, CI jobs and people: as commands, as an MCP server and as a library.";
const GROUPS: Group[] = [{ name: "plugin", summary: "Write and list plugins, whose commands are not shown here" }, {
  name: "tools",
  summary: "List, find, enable and disable tools",
}, {
  name: "cache",
  summary: "Show or clear the cache of tasks",
}, {
  name: "keeper",
  summary: "Manage the process that holds state from one command to the next",
}];

// Stricli's default set would also claim -H.
const HELP = stricli.help({
  brief: "Print this help",
  alias: "h",
  defaultForRouteMap: true,
  formatting: { onlyRequiredInUsageLine: true, useAliasInUsageLine: false, caseStyle: "convert-camel-to-kebab" },
});

// Stricli's guesses are too far-fetched: `--foo` for `--json`.
const NO_GUESSES = { threshold: -1, weights: { insertion: 1, deletion: 1, substitution: 1, transposition: 1 } };

/** Finds the command and reads its arguments. Only that command is built, which keeps start-up flat. */
export async function parseArguments(
  args: readonly string[],
  commands: readonly Command[],
  packages: readonly Group[],
): Promise<Parsed> {
  if (args[0] === "help") args = [...args.slice(1), "--help"];
  const command = findCommand(args, commands);
  const path = command?.path ?? (commands.some(({ path }) => path[0] === args[0]) ? [args[0]] : []);
  const below = commands.filter((it) => it !== command && startsWith(it.path, path));
  let parsed: Parsed | undefined;
  const target = command
    ? buildCommand(command, below, (result) => parsed = result)
    : buildGroup(path, below, [...GROUPS, ...packages]);
  const name = ["hanzo", ...path].join(" ");
  const application = stricli.buildApplication(target as stricli.RouteMap<stricli.CommandContext>, {
    name,
    scanner: { caseStyle: "allow-kebab-for-camel", allowArgumentEscapeSequence: true, distanceOptions: NO_GUESSES },
    documentation: { disableAnsiColor: true },
  }, { help: HELP });
  let [help, problem] = ["", ""];
  const process = { stdout: { write: (it: string) => help += it }, stderr: { write: (it: string) => problem += it } };
  const words = protectValues(args.slice(path.length), command ? valueFlags(command) : []);
  await stricli.run(application, withLetterFlags(words, command), { process });
  problem = problem.replaceAll("\0", "").trim();
  if (!problem) return parsed ?? { help };
  const message = explained(await withGuesses(problem, command, below.map((it) => it.path[path.length])), command);
  throw new ToolError("invalid_input", `${message}\nSee: ${name} --help`);
}

async function withGuesses(problem: string, command: Command | undefined, words: string[]): Promise<string> {
  const { nearest } = await import("../core/base/nearest.ts");
  const { parameters = {}, positionals = [] } = command ?? {};
  const own = Object.keys(parameters).filter((key) => !positionals.includes(key)).map((key) => flagName(command!, key));
  const common = Object.keys(COMMON_FLAGS).map((key) => key.replaceAll("_", "-"));
  const guess = (typed: string, choices: string[], before: string, after = ""): string => {
    const choice = nearest(typed, choices);
    return choice === undefined ? "" : `, did you mean ${before}${choice}${after}?`;
  };
  return problem
    .replace(
      /^No flag registered for --(\S+)$/gm,
      (line, typed) => line + guess(typed, [...own, ...common, "help"], "--"),
    )
    .replace(/^No command registered for `(.*)`$/gm, (line, typed) => line + guess(typed, words, "`", "`"));
}

/** An unknown flag is often an argument, or a value, that starts with a dash. */
function explained(problem: string, command?: Command): string {
  const text = problem.replace(/^No (?:alias|flag) registered for /gm, "There is no flag ");
  if (text === problem || !command) return text;
  const escape = command.positionals?.length ? "Put -- before arguments that start with a dash. " : "";
  return `${text}\n${escape}Write a flag's value that starts with a dash as --flag=VALUE.`;
}

/** Stricli takes `--n` for an argument, so a flag of one letter is read through its alias. */
function withLetterFlags(words: string[], command?: Command): string[] {
  const letters = command ? letterFlags(command) : {};
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const isLetterFlag = (word: string) => /^--.(=|$)/.test(word) && Object.hasOwn(letters, word[2]);
  return words.map((word, index) => index < end && isLetterFlag(word) ? word.slice(1) : word);
}

/** The parameters whose flag is one letter, by that letter. */
function letterFlags(command: Command): Record<string, string> {
  const { parameters, positionals = [], aliases = {} } = command;
  const flags = Object.keys(parameters).filter((key) => !positionals.includes(key))
    .map((key) => [flagName(command, key), key]);
  return Object.fromEntries(flags.filter(([name, key]) => /^[a-z]$/i.test(name) && (aliases[name] ?? key) === key));
}

/** The flag for a parameter, without its dashes. */
export function flagName(command: Command, key: string): string {
  return (command.rename?.[key] ?? key).replaceAll("_", "-");
}

/** Every spelling of the flags that take a value. */
function valueFlags(command: Command): string[] {
  const takesValue = ([, schema]: [string, JsonSchema]): boolean => schema.type !== "boolean";
  const own = Object.entries(command.parameters).filter(takesValue).map(([key]) => key);
  const common = Object.entries(COMMON_FLAGS).filter(takesValue).map(([key]) => key);
  const letters = Object.entries(command.aliases ?? {}).filter(([, key]) => own.includes(key));
  const names = [...own.map((key) => flagName(command, key)), ...common];
  return [...names.flatMap((name) => [`--${name}`, `--${camelCase(name)}`]), ...letters.map(([it]) => `-${it}`)];
}

function buildGroup(path: string[], commands: readonly Command[], groups: Group[]): Target {
  const routes = [...Map.groupBy(commands, (command) => command.path[path.length])].map(([word, members]) => {
    const exact = members.find((member) => member.path.length === path.length + 1);
    return [word, exact ? buildCommand(exact, [], () => {}) : buildGroup([...path, word], members, groups)];
  });
  const brief = groups.find(({ name }) => name === path.at(-1))?.summary ?? ABOUT;
  const listing = stricli.buildRouteMap({ routes: Object.fromEntries(routes), docs: { brief } });
  // Stricli would print every subcommand twice, first as a usage line.
  const usage = `USAGE\n  ${["hanzo", ...path].join(" ")} COMMAND [flags]\n\n`;
  return { ...listing, formatHelp: (options) => listing.formatHelp(options).replace(/^[^]*?\n\n/, usage) } as Target;
}

function buildCommand(command: Command, subcommands: Command[], done: (parsed: Parsed) => void): Target {
  const { parameters, positionals = [], required = [] } = command;
  const flagKeys = Object.keys(parameters).filter((key) => !positionals.includes(key));
  const idOf = (key: string) => camelCase(flagName(command, key));
  const flags = Object.fromEntries([
    ...flagKeys.map((key) => [idOf(key), flagOf(parameters[key], required.includes(key))]),
    ...Object.entries(COMMON_FLAGS).map(([key, schema]) => [camelCase(key), flagOf(schema, false)]),
  ]);
  const letters = { ...letterFlags(command), ...command.aliases };
  const aliases = Object.fromEntries(Object.entries(letters).map(([letter, key]) => [letter, idOf(key)]));
  const func = (given: Data, ...words: string[]): void => {
    const values = [
      ...flagKeys.map((key) => [key, flagValue(given[idOf(key)], parameters[key])]),
      ...positionalsGiven(command, words).map((
        key,
        index,
      ) => [key, isList(parameters[key]) ? words.slice(index) : words[index]]),
    ];
    const common = Object.keys(COMMON_FLAGS).map((key) => [key, given[camelCase(key)]]);
    done({ command, values: present(values), common: present(common) });
  };
  const docs = { brief: summaryOf(command.description), ...longHelp(command, subcommands) };
  // Stricli's types describe parameters that are known at compile time, which these are not.
  return stricli.buildCommand(
    { func, docs, parameters: { flags, aliases, positional: positionalOf(command) } } as never,
  );
}

/** In `PATH [SYMBOL] NEW_NAME`, two words are the first and the last. */
function positionalsGiven(
  { positionals = [], required = [] }: Command,
  words: (string | undefined)[],
): readonly string[] {
  const last = positionals.findLastIndex((key) => required.includes(key));
  return last !== -1 && words[last] === undefined ? positionals.filter((key) => required.includes(key)) : positionals;
}

function flagOf(schema: JsonSchema, required: boolean): object {
  const note = required ? " (required)" : schema.default ? ` (default: ${JSON.stringify(schema.default)})` : "";
  const brief = (schema.description ?? "") + note;
  if (schema.type === "boolean") {
    return { kind: "boolean", optional: true, withNegated: schema.default === true, brief };
  }
  if (schema.enum) return { kind: "enum", values: schema.enum.map(String), optional: true, brief };
  return { kind: "parsed", parse: restore, optional: true, variadic: isList(schema) || isMap(schema), brief };
}

/** A map is given as `KEY=VALUE` pairs or as JSON. All else stays text, for `invoke` to read by the schema. */
function flagValue(value: unknown, schema: JsonSchema): unknown {
  if (!Array.isArray(value)) return value;
  const json = value.length === 1 && (isMap(schema) ? /^\s*\{/ : /^\s*\[/).test(value[0]);
  if (json && schema.items?.type !== "string") return value[0];
  if (!isMap(schema) || value.length === 0) return value;
  return Object.fromEntries(value.map((pair: string) => {
    const parts = /^([^=:]+)(?:=|: ?)([^]*)$/.exec(pair);
    if (!parts) throw new ToolError("invalid_input", `Expected KEY=VALUE or a JSON object, not "${pair}".`);
    return [parts[1], parts[2]];
  }));
}

function positionalOf({ parameters, positionals = [], required = [] }: Command): object {
  const each = positionals.map((key, index) => ({
    brief: parameters[key].description ?? "",
    placeholder: key.toUpperCase(),
    parse: String,
    // Stricli fills them from the left, so it must not insist on one that follows an optional one.
    optional: positionals.slice(0, index + 1).some((it) => !required.includes(it)),
  }));
  if (!positionals.some((key) => isList(parameters[key]))) return { kind: "tuple", parameters: each };
  const brief = each.map((it) => each.length > 1 ? `${it.placeholder}: ${it.brief}` : it.brief).join(" ");
  return {
    kind: "array",
    parameter: { brief, placeholder: each.map((it) => it.placeholder).join(" "), parse: String },
  };
}

function longHelp(command: Command, subcommands: Command[]): { fullDescription: string; customUsage: string[] } {
  const { description, examples = [], positionals = [], parameters, required = [] } = command;
  const section = (title: string, lines: string[]) => lines.length ? `\n\n${title}\n  ${lines.join("\n  ")}` : "";
  const others = subcommands.map((it) => `${it.path.at(-1)!.padEnd(10)}${summaryOf(it.description)}`);
  const words = positionals.map((key) => {
    const word = key.toUpperCase() + (isList(parameters[key]) ? "..." : "");
    return required.includes(key) ? word : `[${word}]`;
  });
  return {
    fullDescription: description + section("EXAMPLES", examples) + section("COMMANDS", others),
    customUsage: [
      [...words, "[flags]", ...command.trailing ? [`[-- ${command.trailing.toUpperCase()}...]`] : []].join(" "),
    ],
  };
}

function isList(schema: JsonSchema): boolean {
  return typesOf(schema)[0] === "array";
}

function isMap(schema: JsonSchema): boolean {
  return schema.type === "object";
}

function present(entries: unknown[][]): Data {
  return Object.fromEntries(entries.filter(([, it]) => it !== undefined && !(Array.isArray(it) && it.length === 0)));
}

function startsWith(words: readonly string[], prefix: readonly string[]): boolean {
  return prefix.every((word, index) => words[index] === word);
}

function camelCase(name: string): string {
  return name.replace(/[-_]([a-z])/g, (_, letter: string) => letter.toUpperCase());
}
