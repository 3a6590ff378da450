import { TextFile } from "../../core/kit/files.ts";
import {
  type CodeSymbol,
  COMPONENTS,
  extensionOf,
  EXTENSIONS,
  isComponent,
  isMarkdown,
  type Language,
  languageOf,
  LANGUAGES,
  MARKDOWN,
  parsing,
  UNPARSED_EXTENSIONS,
} from "../../core/kit/syntax.ts";
import { lstatIfPresent } from "../../core/kit/system.ts";
import { counted, listed, Pace, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { FileTree, withoutDot } from "../../core/kit/tree.ts";
import { parseAhead } from "./look_ahead.ts";

export interface SourceText {
  /** As results name it. */
  path: string;
  real: string;
  text: string;
}

export interface Source extends SourceText {
  language: Language;
}

export interface Outlined extends SourceText {
  /** A language, a kind of component, or `markdown`. */
  language: string;
  symbols: CodeSymbol[];
}

export const SELECTABLE = [...LANGUAGES, ...COMPONENTS];

export interface Selection {
  path: string;
  language?: typeof SELECTABLE[number];
  glob?: string[];
}

export const MAX_SOURCE_BYTES = 8 * 1024 * 1024;
const SKIPPABLE = ["file_too_large", "binary_file", "path_not_found"];
const SCRIPTS: string[] = ["typescript", "tsx", "javascript"];

export function requireLanguage(path: string, text: string): Language {
  const language = languageOf(path, text);
  if (language) return language;
  throw new ToolError(
    "unsupported_language",
    `${path} is in none of the languages that can be parsed: ${SELECTABLE.join(", ")}. Use read, search or edit.`,
  );
}

/** The source files at a path, parsed on several cores and given in order. */
export class Sources {
  /** What could not be read. A result must own up to these. */
  readonly skipped: string[] = [];
  /** How many files of each extension are in a programming language that has no grammar. */
  readonly unparsed: Record<string, number> = {};
  /** Languages whose files were left out, because a pattern was not valid in them. */
  readonly passedOver: Language[] = [];
  /** How many components may hold a match in their templates, which are not searched. */
  templates = 0;
  /** The Markdown files that the last listing met. */
  documents: string[] = [];
  readonly #tree: FileTree;
  #excluded = { ignored: 0, denied: 0 };

  constructor(readonly context: ToolContext, readonly selection: Selection, readonly maxBytes = MAX_SOURCE_BYTES) {
    this.#tree = new FileTree(context, selection);
  }

  get isOneFile(): boolean {
    return this.#tree.file !== undefined;
  }

  get notes(): string[] {
    const { skipped, passedOver, templates } = this;
    const names = listed(skipped, 5);
    const unparsed = Object.entries(this.unparsed).sort((a, b) => b[1] - a[1]).map(([it, count]) => `${count} .${it}`);
    const { ignored, denied } = this.#excluded;
    const excluded = [
      ignored && counted(ignored, "ignored file or folder", "ignored files or folders"),
      denied && counted(denied, "denied file"),
    ].filter(Boolean);
    return [
      ...excluded.length ? [`[Skipped ${excluded.join(", ")}.]`] : [],
      ...skipped.length ? [`[Skipped, as unreadable, binary or over ${this.maxBytes >> 20} MB: ${names}.]`] : [],
      ...unparsed.length
        ? [`[Files not parsed, for lack of a grammar: ${unparsed.join(", ")}. Use search for those.]`]
        : [],
      ...passedOver.length ? [`[Not searched, since the pattern is not valid there: ${passedOver.join(", ")}.]`] : [],
      ...templates
        ? [`[Templates are not searched, and ${templates} of them may hold a match. Use search for those.]`]
        : [],
    ];
  }

  /** What a result's data says was left out. */
  get omissions(): Record<string, unknown> {
    const { skipped, unparsed, templates } = this;
    return {
      skipped,
      ...Object.keys(unparsed).length > 0 && { unparsed },
      ...this.#excluded.ignored + this.#excluded.denied > 0 && { excluded: this.#excluded },
      ...templates > 0 && { unsearched_templates: templates },
    };
  }

  /** For a search that found nothing: has the notes count the ignored and denied paths. That takes a walk of its own. */
  async countExcluded(): Promise<void> {
    const tree = this.#tree;
    if (tree.file) return;
    const extensions = extensionsOf(this.selection.language);
    const { glob } = this.selection;
    const wanted = glob && (await import("../../core/kit/glob.ts")).globFilter(glob);
    const isSource = (name: string): boolean => extensions.includes(extensionOf(name)) && (!wanted || wanted(name));
    await tree.list(isSource, ["--debug"]);
    const [ignored, denied] = [tree.skipped.ignored, tree.skipped.denied].map((names) =>
      [...names].filter((name) => isSource(name) || lstatIfPresent(tree.realPath(name))?.isDirectory).length
    );
    this.#excluded = { ignored, denied };
  }

  /** Real paths. With `word`, only those of the files that hold it, which saves parsing the rest. */
  async list(word?: string): Promise<string[]> {
    const tree = this.#tree;
    if (tree.file) return [tree.realPath(tree.file)];
    const { language, glob } = this.selection;
    const others = language ? [] : UNPARSED_EXTENSIONS;
    const [every, holding] = await Promise.all([
      word && language
        ? []
        : this.#names(["--files"], [...word ? [] : [...extensionsOf(language), ...MARKDOWN], ...others]),
      word
        ? this.#names(["--files-with-matches", "--fixed-strings", "--text", `--regexp=${word}`], [
          ...extensionsOf(language),
          ...MARKDOWN,
        ])
        : [],
    ]);
    if (tree.incomplete) this.skipped.push(`part of ${this.selection.path}`);
    const wanted = glob && (await import("../../core/kit/glob.ts")).globFilter(glob);
    const paths: string[] = [];
    const pace = new Pace(this.context.signal);
    for (const name of [...every, ...holding].sort()) {
      if (pace.due) await pace.rest();
      if ((wanted && !wanted(name)) || !tree.allows(name)) continue;
      const extension = extensionOf(name);
      if (others.includes(extension)) this.unparsed[extension] = (this.unparsed[extension] ?? 0) + 1;
      else (isMarkdown(name) ? this.documents : paths).push(tree.realPath(name));
    }
    return paths;
  }

  async *read(paths: string[]): AsyncGenerator<Source> {
    const wanted = this.selection.language;
    for await (const source of this.#texts(paths)) {
      const { path, text } = source;
      if (!wanted || wanted === "vue" || wanted === "svelte") {
        yield { ...source, language: requireLanguage(path, text) };
      } else if (!isComponent(path)) {
        yield { ...source, language: wanted === "typescript" && languageOf(path) === "tsx" ? "tsx" : wanted };
      } else {
        const language = requireLanguage(path, text);
        if (this.isOneFile || language === wanted || (language === "tsx" && wanted === "typescript")) {
          yield { ...source, language };
        }
      }
    }
  }

  outline(paths: string[]): AsyncGenerator<Outlined> {
    return parseAhead(this.#texts(paths), async (source) => {
      const { path, text } = source;
      const language = isMarkdown(path)
        ? "markdown"
        : isComponent(path)
        ? extensionOf(path)
        : requireLanguage(path, text);
      return { ...source, language, symbols: (await parsing.symbols(this.context, path, text))! };
    });
  }

  async #names(mode: string[], extensions: readonly string[]): Promise<string[]> {
    // Some are written with a capital, such as .R and .S.
    const spellings = extensions.flatMap((it) => UNPARSED_EXTENSIONS.includes(it) ? [it, it.toUpperCase()] : [it]);
    const types = spellings.map((extension) => `--type-add=source:*.${extension}`);
    return (await this.#tree.run([...mode, ...types, "--type=source", "--null"])).split("\0").slice(0, -1).map(
      withoutDot,
    );
  }

  async *#texts(paths: string[]): AsyncGenerator<SourceText> {
    const { files, signal } = this.context;
    const pace = new Pace(signal);
    for (const real of paths) {
      if (pace.due) await pace.rest();
      const path = files.display(real);
      let text: string;
      try {
        ({ text } = await TextFile.orRefuse(path, files.readBytes(real, this.maxBytes)));
      } catch (error) {
        const skippable = error instanceof ToolError
          ? SKIPPABLE.includes(error.code)
          : error instanceof Deno.errors.PermissionDenied;
        if (this.isOneFile || !skippable) throw error;
        this.skipped.push(path);
        continue;
      }
      yield { path, real, text };
    }
  }
}

function extensionsOf(language: Selection["language"]): readonly string[] {
  if (!language) return [...Object.values(EXTENSIONS).flat(), ...COMPONENTS];
  if (language === "vue" || language === "svelte") return [language];
  const also = language === "typescript" ? EXTENSIONS.tsx : language === "cpp" ? ["h"] : [];
  return [...EXTENSIONS[language], ...also, ...SCRIPTS.includes(language) ? COMPONENTS : []];
}
