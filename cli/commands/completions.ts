import { ToolError } from "../../core/base/error.ts";
import type { JsonSchema } from "../../core/base/json_schema.ts";
import { success } from "../../core/base/result.ts";
import { hanzoHome } from "../../core/os/environment.ts";
import { findPlugins } from "../../core/registry/plugin_folders.ts";
import { groupNames } from "../../core/registry/selection.ts";
import { summaryOf } from "../../core/tool/declaration.ts";
import { commandsFor } from "../all_commands.ts";
import { type Command, COMMON_FLAGS, type Run } from "../command.ts";
import { flagName } from "../parser.ts";
import { findCommand } from "../plain_arguments.ts";

/** Each asks hanzo at every Tab, so it knows today's plugins. With no answer, the shell completes file names. */
const SCRIPTS: Record<string, string> = {
  bash: `# Add to ~/.bashrc: eval "$(hanzo completions bash)"
_hanzo() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    COMPREPLY+=("$word")
  done < <("\${COMP_WORDS[0]}" completions bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _hanzo hanzo
`,
  zsh: `#compdef hanzo
# Add to ~/.zshrc, after compinit: eval "$(hanzo completions zsh)"
_hanzo() {
  local -a lines
  lines=(\${(f)"$(\${words[1]} completions zsh -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#lines )); then
    lines=(\${lines//:/\\\\:})
    lines=(\${lines/$'\\t'/:})
    _describe hanzo lines
  else
    _files
  fi
}
if [[ $funcstack[1] == _hanzo ]]; then _hanzo; else compdef _hanzo hanzo; fi
`,
  fish: `# Save as ~/.config/fish/completions/hanzo.fish
function __hanzo_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l lines (command $words[1] completions fish -- $words[2..-1] "$current" 2>/dev/null)
    if set -q lines[1]
        printf '%s\\n' $lines
    else
        __fish_complete_path "$current"
    end
end
complete -c hanzo -f -a '(__hanzo_complete)'
`,
};

type Candidate = [word: string, description?: string];

export const completions: Run = async (values, { tools }) => {
  const { shell, words } = values as { shell?: string; words?: string[] };
  if (!Object.hasOwn(SCRIPTS, shell ?? "")) {
    throw new ToolError("invalid_input", "Name a shell: hanzo completions bash, zsh or fish.");
  }
  if (!words) return success({ text: SCRIPTS[shell!], data: { shell, script: SCRIPTS[shell!] } });
  // bash breaks a word at each colon, as a task's name may have, and replaces only what follows the last.
  const whole = shell === "bash" ? words.join("\0").replace(/\0:(\0(?!$)|$)/g, ":").split("\0") : words;
  const [typed, current] = [whole.slice(0, -1), whole.at(-1)!];
  const kept = whole.length < words.length ? current.lastIndexOf(":") + 1 : 0;
  const commands = await commandsFor(typed, tools);
  const packages = tools.packages.map(({ name, summary }): Candidate => [name, summary]);
  const bare = (name: string): Candidate => [name];
  const plugins = typed.length ? [] : Object.values(findPlugins({ home: hanzoHome(), workspace: Deno.cwd() })).flat();
  const all = [
    ...subcommands(commands, typed, packages),
    ...plugins.map(({ name }): Candidate => [name, "A plugin"]),
    ...parameters(commands, typed, current, {
      groups: groupNames(tools).map(bare),
      packages,
      tools: tools.names.map(bare),
    }),
    ...await taskNames(commands, typed, current),
  ];
  const fitting = [...Map.groupBy(all.filter(([word]) => word.startsWith(current)), ([word]) => word).values()];
  const lines = fitting.map(([[word, description = ""]]) => `${word.slice(kept)}\t${summaryOf(description)}`.trimEnd());
  return success({ text: lines.join("\n"), data: { words: fitting.map(([[word]]) => word) } });
};

/** A task file that is missing or wrong offers nothing. */
async function taskNames(commands: Command[], typed: string[], current: string): Promise<Candidate[]> {
  const command = findCommand(typed, commands);
  if (command?.path.join(" ") !== "run" || typed.includes("--") || current.startsWith("-")) return [];
  const previous = typed.at(-1)!;
  const key = command.aliases?.[previous.slice(1)] ?? previous.slice(2).replaceAll("-", "_");
  if (previous.startsWith("-") && ({ ...COMMON_FLAGS, ...command.parameters }[key]?.type ?? "boolean") !== "boolean") {
    return [];
  }
  const file = typed.find((_, at) => ["-f", "--file"].includes(typed[at - 1]));
  return await (await import("../dag/task_names.ts")).taskNames(file).catch(() => []);
}

function subcommands(commands: Command[], typed: string[], packages: Candidate[]): Candidate[] {
  return commands.filter(({ path }) => path.length > typed.length && typed.every((word, at) => word === path[at]))
    .map(({ path, description }) => {
      const word = path[typed.length];
      return [word, path.length === typed.length + 1 ? description : packages.find(([name]) => name === word)?.[1]];
    });
}

function parameters(
  commands: Command[],
  typed: string[],
  current: string,
  { groups, packages, tools }: Record<"groups" | "packages" | "tools", Candidate[]>,
): Candidate[] {
  const command = findCommand(typed, commands);
  if (!command || typed.includes("--")) return [];
  const { path, positionals = [] } = command;
  const flags = new Map(
    Object.entries(command.parameters).filter(([key]) => !positionals.includes(key))
      .map(([key, schema]) => [`--${flagName(command, key)}`, schema]),
  );
  for (const [key, schema] of Object.entries(COMMON_FLAGS)) flags.set(`--${key.replaceAll("_", "-")}`, schema);
  const takesValue = (word: string) => flags.has(word) && flags.get(word)!.type !== "boolean";
  const previous = typed.at(-1)!;
  if (previous === "--tools") return [...groups, ...packages, ...tools];
  if (takesValue(previous)) return choices(flags.get(previous));
  if (current.startsWith("-")) {
    return [...[...flags].map(([flag, it]): Candidate => [flag, it.description]), ["--help"]];
  }
  const given = typed.filter((word, at) => at >= path.length && !word.startsWith("-") && !takesValue(typed[at - 1]));
  if (path[0] === "call" && given.length === 0) return tools;
  if (path[0] === "tools" && positionals[0] === "names") return [...packages, ...tools];
  return choices(command.parameters[positionals[given.length]]);
}

function choices(schema?: JsonSchema): Candidate[] {
  return (schema?.enum ?? []).map((value) => [String(value)]);
}
