import { type Files, TextFile } from "../../core/kit/files.ts";
import {
  EXTENSIONS,
  type Language,
  languageOf,
  LANGUAGES,
  parseInBackground,
  type SyntaxNode,
} from "../../core/kit/syntax.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { FileTree, withoutDot } from "../../core/kit/tree.ts";
import { parseAhead } from "./look_ahead.ts";

export interface Source {
  /** As results name it. */
  path: string;
  real: string;
  text: string;
  language: Language;
}

export interface Selection {
  path: string;
  language?: Language;
  glob?: string[];
}

export const MAX_SOURCE_BYTES = 8 * 1024 * 1024;
const SKIPPABLE = ["file_too_large", "binary_file", "path_not_found"];

export function requireLanguage(path: string, text: string): Language {
  const language = languageOf(path, text);
  if (language) return language;
  throw new ToolError(
    "unsupported_language",
    `${path} is in none of the languages that can be parsed: ${LANGUAGES.join(", ")}. Use read, search or edit.`,
  );
}

/** The source files at a path, parsed on several cores and given in order. */
export class Sources {
  /** What could not be read. A result must own up to these. */
  readonly skipped: string[] = [];
  /** Languages whose files were left out, because a pattern was not valid in them. */
  readonly passedOver: Language[] = [];
  readonly #tree: FileTree;

  constructor(readonly context: ToolContext, readonly selection: Selection) {
    this.#tree = new FileTree(context, selection);
  }

  get isOneFile(): boolean {
    return this.#tree.file !== undefined;
  }

  get notes(): string[] {
    const { skipped, passedOver } = this;
    const names = skipped.slice(0, 5).join(", ") + (skipped.length > 5 ? " and more" : "");
    return [
      ...skipped.length ? [`[Skipped, as unreadable, binary or over ${MAX_SOURCE_BYTES >> 20} MB: ${names}.]`] : [],
      ...passedOver.length ? [`[Not searched, since the pattern is not valid there: ${passedOver.join(", ")}.]`] : [],
    ];
  }

  /** Real paths. With `word`, only those of the files that hold it, which saves parsing the rest. */
  async list(word?: string): Promise<string[]> {
    const tree = this.#tree;
    if (tree.file) return [tree.realPath(tree.file)];
    const { language, glob } = this.selection;
    const types = extensionsOf(language).map((extension) => `--type-add=source:*.${extension}`);
    const mode = word ? ["--files-with-matches", "--fixed-strings", "--text", `--regexp=${word}`] : ["--files"];
    const printed = await tree.run([...mode, ...types, "--type=source", "--null"]);
    if (tree.incomplete) this.skipped.push(`part of ${this.selection.path}`);
    const wanted = glob && (await import("../../core/kit/glob.ts")).globFilter(glob);
    const names = printed.split("\0").slice(0, -1).map(withoutDot);
    return names.filter((name) => (!wanted || wanted(name)) && tree.allows(name)).sort().map((it) => tree.realPath(it));
  }

  async *read(paths: string[]): AsyncGenerator<Source> {
    for (const path of paths) {
      const source = await this.#read(this.context.files, path);
      if (source) yield source;
    }
  }

  parse(paths: string[]): AsyncGenerator<Source & { root: SyntaxNode }> {
    return parseAhead(this.read(paths), async (it) => ({ ...it, root: await parseInBackground(it.language, it.text) }));
  }

  async #read(files: Files, real: string): Promise<Source | undefined> {
    const path = files.display(real);
    const { language } = this.selection;
    try {
      const { text } = await TextFile.orRefuse(path, files.readBytes(real, MAX_SOURCE_BYTES));
      const isTsx = language === "typescript" && languageOf(path) === "tsx";
      return { path, real, text, language: isTsx ? "tsx" : language ?? requireLanguage(path, text) };
    } catch (error) {
      const skippable = error instanceof ToolError
        ? SKIPPABLE.includes(error.code)
        : error instanceof Deno.errors.PermissionDenied;
      if (this.isOneFile || !skippable) throw error;
      this.skipped.push(path);
    }
  }
}

function extensionsOf(language?: Language): readonly string[] {
  if (language === "typescript") return [...EXTENSIONS.typescript, ...EXTENSIONS.tsx];
  if (language === "cpp") return [...EXTENSIONS.cpp, "h"];
  return language ? EXTENSIONS[language] : Object.values(EXTENSIONS).flat();
}
