import { ToolError, toToolError } from "../core/base/error.ts";
import { failure, type Outcome, success } from "../core/base/result.ts";
import { VERSION } from "../core/base/version.ts";
import { blameDamagedCode, newlyUnpacked } from "../core/os/assets.ts";
import { compactCodeCache } from "../core/os/code_cache.ts";
import { parentOf } from "../core/os/paths.ts";
import { createToolSet } from "../tools/catalog.ts";
import { commandsFor, pluginLoader } from "./all_commands.ts";
import { findCommand, readPlainArguments } from "./plain_arguments.ts";
import { Session } from "./session.ts";
import { Terminal } from "./terminal.ts";

/** Runs one command line and returns its exit code. */
export async function runCli(args: readonly string[]): Promise<number> {
  const flags = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
  const terminal = new Terminal(flags.includes("--json"));
  const app = newlyUnpacked();
  // Before any permission is given up. It only frees space, so a cache that cannot be pruned is no failure.
  if (app) {
    await Promise.allSettled([import("../core/os/prune_cache.ts").then((it) => it.pruneCache(parentOf(app), app))]);
  }
  let outcome: Outcome;
  try {
    outcome = await dispatch(args, terminal);
  } catch (thrown) {
    outcome = failure(blameDamagedCode(toToolError(thrown)));
  }
  const exitCode = await terminal.finish(outcome);
  // It only speeds up the next start, which a fresh container may never have. A busy or read-only cache is no failure.
  if (!app) await Promise.allSettled([compactCodeCache()]);
  return exitCode;
}

async function dispatch(args: readonly string[], terminal: Terminal): Promise<Outcome> {
  if (["--version", "-V", "-v"].includes(args[0])) {
    return success({ text: `hanzo ${VERSION}`, data: { version: VERSION } });
  }
  if (args[0]?.startsWith("-") && !["--help", "-h"].includes(args[0])) {
    throw new ToolError(
      "invalid_input",
      `Put ${args[0]} after the command's name. \`hanzo --help\` lists the commands.`,
    );
  }
  const tools = createToolSet(pluginLoader);
  const commands = await commandsFor(args, tools);
  const trailing = args.includes("--") ? findCommand(args, commands)?.trailing : undefined;
  const own = trailing ? args.slice(0, args.indexOf("--")) : args;
  const parsed = readPlainArguments(own, commands) ??
    await (await import("./parser.ts")).parseArguments(own, commands, tools.packages);
  if ("help" in parsed) return success(parsed.help);
  if (trailing) parsed.values[trailing] = args.slice(own.length + 1);
  const session = new Session(parsed.common, tools, terminal);
  try {
    return await parsed.command.run(parsed.values, session);
  } finally {
    await session.close();
  }
}
