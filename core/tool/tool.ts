import type { $ZodType, output } from "zod/v4/core";
import type { JsonSchema } from "../base/json_schema.ts";
import type { Data, Success, ToolReturn } from "../base/result.ts";
import type { Scope } from "../policy/scope.ts";
import type { Access, Effect } from "../protocol/access.ts";
import type { ToolContext } from "./context.ts";

/** How a tool appears on the command line. Every input that is not positional becomes a flag. */
export interface CliShape {
  /** The words after `hanzo`. The default for `memory_recall` is `memory recall`. */
  command?: string[];
  /** Inputs given by position. If the last is a list, it takes all the remaining words. */
  positionals?: string[];
  /** The input that takes the words after `--`, which are then no positionals. */
  trailing?: string;
  /** One-letter flags, each naming an input or an entry of `flags`. */
  aliases?: Record<string, string>;
  /** Flag names for inputs whose own name is taken, such as `json`. */
  rename?: Record<string, string>;
  /** Flags that are not inputs. `prepare`, `render` and `context.caller.flags` see them. */
  flags?: Record<string, JsonSchema>;
  /** Inputs that the command line leaves out. */
  omit?: string[];
  /** A text input that is read from stdin when it is missing or `-`. */
  stdin?: string;
  /** `prepare` reads that input itself, so that it is never decoded. */
  stdinAsBytes?: boolean;
  examples?: string[];
}

export interface CliHooks {
  /** Turns what was typed into the tool's input. */
  prepare?(input: Data, flags: Data, terminal: CliInput): Data | Promise<Data>;
  /** What to print in place of the result's text. */
  render?(result: Success, flags: Data): string;
}

export interface CliInput {
  /** A file that the person named on the command line, or stdin for `-`. `hint` is shown if nothing comes soon. */
  readText(path: string, hint?: string): Promise<string>;
  /** The same, never decoded. The command line always has it; a program that calls a hook itself may leave it out. */
  readBytes?(path: string, hint?: string): Promise<Uint8Array>;
  stdinIsTerminal: boolean;
}

/** A tool: its declaration, what an input needs, and what it does. */
export interface Tool<Schema extends $ZodType = $ZodType> {
  readonly name: string;
  /** A prompt: when to use the tool and what it returns. The first sentence is its summary. */
  readonly description: string;
  readonly input: Schema;
  /** A JSON Schema to list exactly as it is, in place of the one that `input` gives. `input` still checks each call. */
  readonly inputSchema?: JsonSchema;
  readonly effect: Effect;
  /** Two or three words that a client shows to people. */
  readonly title?: string;
  /** The words and phrases that people use for it, with commas between. Only `tool_search` sees them. */
  readonly keywords?: string;
  /** Capabilities that an MCP client must declare to call this tool directly, such as `elicitation`. */
  readonly clientCapabilities?: readonly string[];
  /** Seconds until the call is stopped, 120 by default. `null` means never. */
  readonly timeout?: number | null;
  /**
   * The tool keeps something alive between calls, so the command line runs it in the keeper process.
   * A list names the inputs that make it so.
   */
  readonly stateful?: boolean | readonly string[];
  /** The tool gains from what a keeper holds, such as a language server, so it runs in one that is already there. */
  readonly joinsKeeper?: boolean;
  /** `false` leaves the tool to `hanzo call`. */
  readonly cli?: (CliShape & CliHooks) | false;
  /** The paths, commands and hosts that this input needs. It must have no side effect. */
  access?(input: output<Schema>, scope: Scope): Access | Promise<Access>;
  call(context: ToolContext, input: output<Schema>): ToolReturn | Promise<ToolReturn>;
}

/** Declares a tool. Its schema, flags, help and annotations all derive from this one object. */
export function defineTool<Schema extends $ZodType>(tool: Tool<Schema>): Tool<Schema> {
  if (!/^[A-Za-z][\w-]{0,63}$/.test(tool.name)) {
    throw new TypeError(`The tool name "${tool.name}" must be a letter and up to 63 letters, digits, "_" or "-".`);
  }
  return tool;
}
