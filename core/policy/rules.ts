import type { Settings } from "../config/settings.ts";
import { nameOf } from "../os/paths.ts";
import type { Access, Effect } from "../protocol/access.ts";
import type { Findings } from "./decision.ts";
import { isKnownSafe } from "./safe_commands.ts";
import { commandText, parseCommand, type ParsedScript, parseScript, type Word } from "./shell_words.ts";

/** A call, as far as rules look at it. */
export interface JudgedCall {
  tool: { name: string; package: string; effect: Effect; gate?: string };
  /** `undefined` when the tool does not say what it needs. */
  access?: Access;
}

type Rules = NonNullable<Settings["rules"]>;
type Rule = NonNullable<Rules["allow"]>[number];

/** After one of these, a command may begin at any later word. */
const WRAPPERS = new Set(
  ("! builtin command do doas elif else env eval exec find if nice nohup setsid stdbuf sudo then time timeout until " +
    "watch while xargs bash csh dash fish ksh sh tcsh zsh").split(" "),
);
const MAX_WRAPPED_WORDS = 64;
const MAX_NESTING = 4;

/** The strictest rule that covers the call. One part of a command is enough to deny or ask, and to allow takes all. */
export function matchingRule(rules: Rules, call: JudgedCall): Findings["rule"] {
  let reachable: string[][] | undefined;
  const runs = (prefix: string): boolean => {
    reachable ??= scriptsOf(call).flatMap((script) => possibleCommands(script, 0));
    const [program, ...words] = wordsOf(prefix);
    return reachable.some(([first, ...args]) => nameOf(first) === nameOf(program) && followsOptions(args, words));
  };
  for (const verdict of ["deny", "ask"] as const) {
    const rule = forTool(rules[verdict], call).find(({ command }) => command === undefined || runs(command));
    if (rule) return { verdict, text: JSON.stringify(rule) };
  }
  const allowing = allowRules(rules, call);
  const matchesPart = ({ command }: Rule): boolean =>
    scriptsOf(call).some(({ commands }) => commands.some((words) => startsWith(words, command!)));
  // A command's rule allows it in the sandbox, and says nothing of a call that reaches past one.
  const byCommand = allowing.length && !call.access?.unconfined && !doubtAboutCommands(call, rules);
  const rule = allowing.find(({ command }) => command === undefined) ??
    (byCommand ? allowing.find(matchesPart) : undefined);
  return rule && { verdict: "allow", text: JSON.stringify(rule) };
}

/** Why a call is not known to be safe, or `undefined` if it only reads. */
export function doubtAbout(call: JudgedCall, rules: Rules = {}): string | undefined {
  const { tool, access } = call;
  if (!access) return tool.effect === "read" ? undefined : `${tool.name} does more than read`;
  if (access.write?.length) return `It changes ${access.write.join(", ")}`;
  if (access.hosts?.length) return `It connects to ${access.hosts.join(", ")}`;
  return doubtAboutCommands(call, rules) ?? access.unconfined ?? access.widens;
}

function doubtAboutCommands(call: JudgedCall, rules: Rules): string | undefined {
  const prefixes = allowRules(rules, call).flatMap(({ command }) => command ?? []);
  const scripts = scriptsOf(call);
  const unknown = scripts.flatMap(({ commands }) => commands)
    .find((words) => !isKnownSafe(words) && !prefixes.some((prefix) => startsWith(words, prefix)));
  if (unknown) return `\`${commandText(unknown.map(({ text }) => text))}\` is not known to be safe`;
  const opaque = scripts.find((script) => script.opaque)?.opaque;
  if (opaque) return `A command with \`${opaque}\` in it is not known to be safe`;
  const changed = call.access?.alters;
  if (scripts.length && changed?.length) return `With ${changed.join(", ")} set, no command is known to be safe`;
}

function allowRules({ allow }: Rules, call: JudgedCall): Rule[] {
  return forTool(allow, call).filter(({ tool }) => !call.access?.allowedByNameOnly || tool === call.tool.name);
}

function forTool(rules: readonly Rule[] = [], { tool }: JudgedCall): Rule[] {
  return rules.filter((rule) => rule.tool === undefined || [tool.name, tool.package, tool.gate].includes(rule.tool));
}

function scriptsOf({ access }: JudgedCall): ParsedScript[] {
  return (access?.commands ?? []).filter((command) => command.length).map(parseCommand);
}

function wordsOf(prefix: string): string[] {
  return parseScript(prefix).commands[0]?.map(({ text }) => text) ?? [prefix];
}

function startsWith(words: readonly Word[], prefix: string): boolean {
  return wordsOf(prefix).every((text, index) => words[index]?.text === text);
}

/** Whether the words come first but for options and their values, as `push` does in `git -C sub push`. */
function followsOptions(args: readonly string[], words: readonly string[]): boolean {
  let found = 0;
  for (const [index, arg] of args.entries()) {
    if (found === words.length) break;
    if (arg === words[found]) found++;
    else if (![arg, args[index - 1], words[found]].some((word) => word?.startsWith("-"))) return false;
  }
  return found === words.length;
}

/** All that a script might run, erring on the side of too much. */
function possibleCommands({ commands }: ParsedScript, nesting: number): string[][] {
  return commands.flatMap((command) => {
    const words = command.map(({ text }) => text);
    if (!WRAPPERS.has(nameOf(words[0])) && !/^\w+=/.test(words[0])) return [words];
    return words.slice(0, MAX_WRAPPED_WORDS).flatMap((word, index) => [
      words.slice(index),
      .../[\s;&|]/.test(word) && nesting < MAX_NESTING ? possibleCommands(parseScript(word), nesting + 1) : [],
    ]);
  });
}
