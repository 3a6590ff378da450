import type { Command } from "./command.ts";
import type { Parsed } from "./parser.ts";

/** The command with the longest name that the arguments start with. */
export function findCommand(args: readonly string[], commands: readonly Command[]): Command | undefined {
  const named = commands.filter(({ path }) => path.every((word, index) => args[index] === word));
  return named.sort((a, b) => b.path.length - a.path.length)[0];
}

/** A command followed by one word for each positional, and no flag, leaves nothing to parse. That saves the parser's start. */
export function readPlainArguments(args: readonly string[], commands: readonly Command[]): Parsed | undefined {
  const command = findCommand(args, commands);
  if (!command) return undefined;
  const { path, parameters, positionals = [] } = command;
  const words = args.slice(path.length);
  if (command.trailing && !words.some((word) => word.startsWith("-"))) {
    return { command, values: words.length ? { [positionals[0]]: words } : {}, common: {} };
  }
  const plain = words.length === positionals.length &&
    positionals.every((key, index) => parameters[key].type === "string" && !words[index].startsWith("-"));
  if (!plain) return undefined;
  return { command, values: Object.fromEntries(positionals.map((key, index) => [key, words[index]])), common: {} };
}
