// Splits shell text into simple commands. A full parser knows one shell, and this must be right in seven: so it
// vouches only for the syntax that they all read alike, and marks any other.

export interface Word {
  text: string;
  /** It has an unquoted glob, so the shell may turn it into anything. */
  expands: boolean;
}

export interface ParsedScript {
  /** Every simple command that could be made out, those in substitutions too. */
  commands: Word[][];
  /** The first syntax that could do more than those commands show, such as a redirection. */
  opaque?: string;
}

const MAX_NESTING = 8;
const HARMLESS_REDIRECTION = /(?:[12]?>&[12]|[12]?>>?[ \t]*\/dev\/null|<[ \t]*\/dev\/null)(?=[ \t\n;&|]|$)/y;
const TOKEN = /[ \t]+|\\\n|[\n;&|]|[(){}`]|[<>]+|'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^]|[^ \t\n;&|(){}`<>'"\\]+|[^]/y;
const PLAIN = /^[\p{L}\p{M}\p{N}_@+=:,./~*?[\]%-]+$/u;

export function parseScript(script: string, nesting = 0): ParsedScript {
  const parsed: ParsedScript = { commands: [] };
  let words: Word[] = [];
  let word: Word | undefined;
  let isTarget = false;
  const mark = (syntax: string): void => void (parsed.opaque ??= syntax.slice(0, 60));
  const append = (text: string, expands = false): void => {
    word = { text: (word?.text ?? "") + text, expands: expands || !!word?.expands };
  };
  const endWord = (): void => {
    if (word && !isTarget) words.push(word);
    if (word) isTarget = false;
    word = undefined;
  };
  const endCommand = (): void => {
    endWord();
    if (words.length) parsed.commands.push(words);
    words = [];
  };

  for (let at = 0; at < script.length;) {
    const harmless = !word && !isTarget && matchAt(HARMLESS_REDIRECTION, script, at);
    const token = harmless || matchAt(TOKEN, script, at)!;
    const first = token[0];
    at += token.length;
    if (harmless) continue;
    if (first === " " || first === "\t") endWord();
    else if ("\n;&|".includes(first)) endCommand();
    else if ("(){}`".includes(first)) {
      const isBlock = "{}".includes(first) && !word && /[ \t\n;&|]/.test(script[at] ?? " ");
      if (!isBlock) mark(token);
      endCommand();
    } else if (first === "<" || first === ">") {
      mark(token);
      if (/^\d$/.test(word?.text ?? "")) word = undefined;
      endWord();
      isTarget = true;
    } else if ((first === "'" || first === '"') && token.length > 1) {
      const inner = token.slice(1, -1);
      // fish reads \' and \\ inside single quotes, and csh reads ! inside both kinds.
      if ((first === "'" ? /\\\\|\\$|[!\n]/ : /\\["\\]|[`!\n]|\$(?!$)/).test(inner)) mark(token);
      const substitution = first === '"' ? inner.search(/\$\(|`/) : -1;
      if (substitution >= 0 && nesting < MAX_NESTING) {
        for (const command of parseScript(inner.slice(substitution), nesting + 1).commands) {
          parsed.commands.push(command);
        }
      }
      append(inner);
    } else if (first === "\\") {
      // fish gives letters a meaning, as in \x2d.
      if (!/^\\[ ()*?[\]]$/.test(token)) mark(token);
      if (token !== "\\\n") append(token.slice(1));
    } else {
      if (!PLAIN.test(token)) mark(token);
      append(token, /[*?[]/.test(token));
    }
  }
  endCommand();
  return parsed;
}

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** Shell text, or a program with its arguments, which no shell reads. */
export function parseCommand(command: string | readonly string[]): ParsedScript {
  return typeof command === "string"
    ? parseScript(command)
    : { commands: [command.map((text) => ({ text, expands: false }))] };
}

export function commandText(command: string | readonly string[]): string {
  if (typeof command === "string") return command;
  return command.map((word) => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`).join(" ");
}
