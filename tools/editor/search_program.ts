import { assetPath } from "../../core/host/assets.ts";
import { Scratch } from "../../core/host/scratch.ts";
import { AST_GREP_PROGRAM } from "../../core/syntax/assets.ts";
import { EXTENSIONS } from "../../core/syntax/languages.ts";
import { separateGrammar } from "../../core/syntax/parser.ts";
import type { Span } from "../../core/syntax/splice.ts";
import type { ToolContext } from "../../core/tool/context.ts";
import { CORES } from "./look_ahead.ts";
import type { Match } from "./matches.ts";
import type { Pattern } from "./pattern.ts";

interface PrintedNode {
  range: { byteOffset: Span };
}

/** One line of the program's output. */
interface PrintedMatch extends PrintedNode {
  file: string;
  metaVariables?: { single: Record<string, PrintedNode>; multi: Record<string, PrintedNode[]> };
}

/** From an offset in a text's UTF-8 to one in the string. */
type IndexOfByte = (offset: number) => number;

/** The name and the extension under which it takes the library's grammar in place of its own. */
const CUSTOM = "custom";
const FLAGS = [
  "--config=sgconfig.yml",
  "--custom-languages=allow",
  "--json=stream",
  "--inspect=summary",
  `--threads=${CORES}`,
  ...["dot", "exclude", "global", "parent", "vcs"].map((kind) => `--no-ignore=${kind}`),
];
const encoder = new TextEncoder();

/**
 * ast-grep's program, for one search. It runs on private copies of the texts, so it sees just what the call has read
 * and decoded: no file that has changed since, and no sgconfig.yml of the workspace, which could load native code.
 */
export class SearchProgram implements AsyncDisposable {
  readonly #ending = new AbortController();
  readonly #context: ToolContext;
  readonly #runs: Promise<void>[] = [];
  #scratch?: Scratch;

  constructor(context: ToolContext) {
    this.#context = context.with({ signal: AbortSignal.any([context.signal, this.#ending.signal]) });
  }

  /** Aborts with the call, and once this is disposed of. */
  get signal(): AbortSignal {
    return this.#context.signal;
  }

  /** The matches in each text. It throws unless the program has searched them all. */
  match(pattern: Pattern, texts: string[]): Promise<Match[][]> {
    const run = this.#run(`${this.#runs.length}`, pattern, texts);
    this.#runs.push(Promise.allSettled([run]).then(() => {}));
    return run;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#ending.abort();
    await Promise.all(this.#runs);
    this.#scratch?.remove();
  }

  async #run(name: string, pattern: Pattern, texts: string[]): Promise<Match[][]> {
    this.signal.throwIfAborted();
    const scratch = this.#scratch ??= new Scratch(this.#context.state.folder("search"));
    const grammar = separateGrammar(pattern.language);
    const [language, extension] = grammar ? [CUSTOM, CUSTOM] : [pattern.language, EXTENSIONS[pattern.language][0]];
    const config = { customLanguages: grammar && { [CUSTOM]: { ...grammar, extensions: [CUSTOM] } } };
    const cwd = scratch.folder.folder(name).create().path;
    scratch.put(`${name}/sgconfig.yml`, encoder.encode(JSON.stringify(config)));
    texts.forEach((text, index) => scratch.put(`${name}/${index}.${extension}`, encoder.encode(text)));

    const { exitCode, stdout, stderr } = await this.#context.processes.run({
      program: assetPath(AST_GREP_PROGRAM),
      // `scan` would leave out what an ast-grep-ignore comment covers.
      args: ["run", ...FLAGS, `--lang=${language}`, `--pattern=${pattern.context}`, `--selector=${pattern.selector}`],
      cwd,
      exactEnv: true,
      trusted: true,
    });
    scratch.folder.remove(name);
    // It exits with 1 for no match, and passes over a file that it cannot read without failing.
    if (exitCode > 1 || !stderr.includes(`scannedFileCount=${texts.length},skippedFileCount=0`)) {
      throw new Error(`ast-grep ended with ${exitCode}. ${stderr.slice(-1000)}`.trim());
    }
    return matchesOf(new TextDecoder().decode(stdout), pattern, texts);
  }
}

function matchesOf(output: string, { variables }: Pattern, texts: string[]): Match[][] {
  const matches = texts.map((): Match[] => []);
  const converters: IndexOfByte[] = [];
  // One line at a time, since holding all of them parsed keeps the garbage collector busy.
  for (const line of output.split("\n").slice(0, -1)) {
    const printed: PrintedMatch = JSON.parse(line);
    const file = parseInt(printed.file);
    matches[file].push(matchOf(printed, variables, converters[file] ??= indexOfByte(texts[file])));
  }
  return matches;
}

function matchOf(printed: PrintedMatch, variables: Pattern["variables"], indexOf: IndexOfByte): Match {
  const spanOf = (first: PrintedNode, last: PrintedNode): Span => ({
    start: indexOf(first.range.byteOffset.start),
    end: indexOf(last.range.byteOffset.end),
  });
  const { start, end } = spanOf(printed, printed);
  const captures: Match["captures"] = {};
  for (const [name, several] of variables) {
    const { single, multi } = printed.metaVariables ?? {};
    const [first, last] = several ? [multi?.[name]?.[0], multi?.[name]?.at(-1)] : [single?.[name], single?.[name]];
    if (first && last) captures[name] = spanOf(first, last);
    else if (several) captures[name] = { start, end: start };
  }
  return { start, end, captures };
}

function indexOfByte(text: string): IndexOfByte {
  const bytes = encoder.encode(text);
  if (bytes.length === text.length) return (offset) => offset;
  const indexes = new Uint32Array(bytes.length + 1);
  // A character's first byte counts for it, and twice if it starts a surrogate pair.
  bytes.forEach((byte, at) => indexes[at + 1] = indexes[at] + (byte >= 0xf0 ? 2 : Number((byte & 0xc0) !== 0x80)));
  return (offset) => indexes[offset];
}
