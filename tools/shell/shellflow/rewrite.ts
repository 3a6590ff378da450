import { type Block, type Dialect, scan } from "./scan.ts";

type Edit = [start: number, end: number, text: string];

/**
 * Turns each parallel block into the shell's own code, in place. All else is left exactly as it is, and one shell runs
 * the result, so the folder and the variables carry from step to step. `shell` is its path and its options.
 */
export function rewriteBlocks(source: string, dialect: Dialect, shell: readonly string[]): string {
  if (!source.includes("{")) return source;
  const { blocks } = scan(source, dialect);
  const edits = dialect === "posix" ? blocks.flatMap(inSubshells) : inChildShells(source, blocks, dialect, shell);
  let [result, copied] = ["", 0];
  for (const [start, end, text] of edits.sort((a, b) => a[0] - b[0])) {
    result += source.slice(copied, start) + text;
    copied = end;
  }
  return result + source.slice(copied);
}

/** One word that the shell reads as exactly this text. */
export function quote(text: string, dialect: Dialect = "posix"): string {
  if (dialect === "fish") return `'${text.replace(/[\\']/g, "\\$&")}'`;
  const escaped = text.replaceAll("'", "'\\''");
  return `'${dialect === "csh" ? escaped.replace(/[!\n]/g, "\\$&") : escaped}'`;
}

/** No newline is added, so here-documents and line numbers stay where they were. */
function inSubshells({ open, close, ampersands }: Block): Edit[] {
  if (ampersands.length === 0) return [[close, close + 1, "; }"]];
  const started = (index: number): string => `) & _hanzo_${index}=$!;`;
  return [
    [open, open + 1, "{ ( ("],
    ...ampersands.map((at, index): Edit => [at, at + 1, ` ${started(index)} ( `]),
    [close, close + 1, `${started(ampersands.length)} ${waitForAll(ampersands.length + 1)} ); }`],
  ];
}

/** Waits for every member, and exits as the first one in the block that failed. */
function waitForAll(count: number): string {
  const waits = Array.from({ length: count }, (_, index) => `wait $_hanzo_${count - 1 - index} || _hanzo_exit=$?;`);
  return `_hanzo_exit=0; ${waits.join(" ")} exit $_hanzo_exit`;
}

/** fish and csh cannot get a background job's exit code, so `sh` starts a shell for each member and waits. */
function inChildShells(source: string, blocks: Block[], dialect: Dialect, shell: readonly string[]): Edit[] {
  const edits: Edit[] = [];
  const options = shell.slice(1).map((option) => `${option} `).join("");
  for (const { open, close, ampersands } of blocks.toSorted((a, b) => a.open - b.open)) {
    if (ampersands.length === 0 || open < (edits.at(-1)?.[1] ?? 0)) continue;
    const cuts = [open, ...ampersands, close];
    const members = cuts.slice(1).map((end, index) => source.slice(cuts[index] + 1, end).trim());
    const starts = members.map((_, index) => `"$0" ${options}-c "\${${index + 1}}" & _hanzo_${index}=$!;`);
    const script = `${starts.join(" ")} ${waitForAll(members.length)}`;
    const words = [script, shell[0], ...members.map((member) => rewriteBlocks(member, dialect, shell))];
    edits.push([open, close + 1, `/bin/sh -c ${words.map((word) => quote(word, dialect)).join(" ")}`]);
  }
  return edits;
}
