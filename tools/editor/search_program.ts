import { AST_GREP_PROGRAM, largeAssetPath } from "../../core/kit/package.ts";
import { glibcCommand } from "../../core/kit/processes.ts";
import { EXTENSIONS, separateGrammar, type Span } from "../../core/kit/syntax.ts";
import { Scratch } from "../../core/kit/system.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import { CORES } from "./look_ahead.ts";
import { type Match, matchOf } from "./matches.ts";
import type { Pattern } from "./pattern.ts";

interface PrintedNode {
  range: { byteOffset: Span };
}

/** One line of the program's output. */
interface PrintedMatch extends PrintedNode {
  file: string;
  metaVariables?: { single: Record<string, PrintedNode>; multi: Record<string, PrintedNode[]> };
}

/** From a node's offsets in a text's UTF-8 to those in the string. */
type Placer = (node: PrintedNode) => Span;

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
  /** When each run ends, without its matches, which must not be held until the search ends. */
  readonly #runs: Promise<void>[] = [];
  #program?: Promise<string>;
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
    const program = await (this.#program ??= largeAssetPath(AST_GREP_PROGRAM));
    this.signal.throwIfAborted();
    const scratch = this.#scratch ??= new Scratch(this.#context.state.folder("search"));
    const grammar = separateGrammar(pattern.dialect);
    const [language, extension] = grammar ? [CUSTOM, CUSTOM] : [pattern.language, EXTENSIONS[pattern.language][0]];
    const config = { customLanguages: grammar && { [CUSTOM]: { ...grammar, extensions: [CUSTOM] } } };
    const cwd = scratch.folder.folder(name).create().path;
    scratch.put(`${name}/sgconfig.yml`, encoder.encode(JSON.stringify(config)));
    texts.forEach((text, index) => scratch.put(`${name}/${index}.${extension}`, encoder.encode(text)));

    // `scan` would leave out what an ast-grep-ignore comment covers.
    const args = [
      "run",
      ...FLAGS,
      `--lang=${language}`,
      `--pattern=${pattern.context}`,
      `--selector=${pattern.selector}`,
    ];
    const { exitCode, stdout, stderr } = await this.#context.processes.run({
      ...glibcCommand(program, args),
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

function matchesOf(output: string, pattern: Pattern, texts: string[]): Match[][] {
  const matches = texts.map((): Match[] => []);
  const placers: Placer[] = [];
  // One line at a time, since holding all of them parsed keeps the garbage collector busy.
  for (const line of output.split("\n").slice(0, -1)) {
    const printed: PrintedMatch = JSON.parse(line);
    const file = parseInt(printed.file);
    const captured = (name: string, several: boolean) => printed.metaVariables?.[several ? "multi" : "single"][name];
    matches[file].push(matchOf<PrintedNode>(printed, pattern, placers[file] ??= placerFor(texts[file]), captured));
  }
  return matches;
}

function placerFor(text: string): Placer {
  const bytes = encoder.encode(text);
  if (bytes.length === text.length) return ({ range }) => range.byteOffset;
  const indexes = new Uint32Array(bytes.length + 1);
  // A character's first byte counts for it, and twice if it starts a surrogate pair.
  bytes.forEach((byte, at) => indexes[at + 1] = indexes[at] + (byte >= 0xf0 ? 2 : Number((byte & 0xc0) !== 0x80)));
  return ({ range: { byteOffset } }) => ({ start: indexes[byteOffset.start], end: indexes[byteOffset.end] });
}
