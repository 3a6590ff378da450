// Decides what a mention of a name means, by where a server says that it leads.
import type * as lsp from "vscode-languageserver-protocol";
import {
  codeOf,
  type CodeSymbol,
  extensionOf,
  type Lines,
  type Mention,
  parsing,
  wordOffsets,
} from "../../core/kit/syntax.ts";
import { parentOf } from "../../core/kit/system.ts";
import type { Document } from "./documents.ts";
import { inherits } from "./inheritance.ts";
import type { Inquiry } from "./inquiry.ts";
import { coveredBy, type Covers } from "./locations.ts";
import { bridgeDeclarations, DECLARATIONS, manifestIn, Modules, packageFolder } from "./packages.ts";
import { offsetAt, pathOf, placeKey, positionAt, uriOf } from "./positions.ts";
import { serves } from "./servers.ts";
import { definitionsIfAny, type Subject } from "./subject.ts";
import { reportedReferences } from "./target.ts";
import { linesOf, standInFor } from "./word_search.ts";
import { nameAround } from "./words.ts";

/** A file with mentions that the server's answer lacks. */
export interface Suspect {
  path: string;
  lines: Lines;
  all: Mention[];
  /** Those that the answer lacks. */
  open: Mention[];
}

/** `other` is another symbol of the same name, and `mention` is text, or code that is worth a look and blocks nothing. */
export type Verdict = "use" | "other" | "mention" | "unjudged";

/** What may hold a module, besides a name that an import gave. */
const MODULE_VALUE =
  /^(window|globalThis|global|exports|module)\b|\b(require|import|import_module|__import__)\(|modules\[/;

export class Judge {
  readonly verdicts = new Map<Mention, Verdict>();
  readonly #modules: Modules;
  readonly #files = new Map<string, Promise<Lines | undefined>>();
  readonly #outlines = new Map<string, Promise<CodeSymbol[] | undefined>>();
  readonly #mentions = new Map<string, Promise<Mention[]>>();
  readonly #leads = new Map<Mention, string[]>();
  readonly #heard = new Set<Mention>();

  constructor(readonly home: Inquiry, readonly subject: Subject, readonly covers: Covers) {
    this.#modules = new Modules(home);
  }

  /** Asks one server about those mentions of a file that have no verdict yet. */
  async hear(inquiry: Inquiry, suspect: Suspect): Promise<void> {
    const { path, lines, open } = suspect;
    const { spec, documents } = inquiry.session;
    const waiting = open.filter((it) =>
      it.role !== "text" && it.role !== "markup" && !this.verdicts.has(it) && this.#mayMean(it)
    );
    const shown = serves(spec, path) ? path : standInFor(inquiry, path, lines.text);
    if (!waiting.length || !shown || !inquiry.can("definitionProvider", "textDocument/definition")) return;
    const show = (): Document =>
      shown === path ? documents.set(path, lines.text) : inquiry.pretend(shown, codeOf(path, lines.text));
    // To a server that reads the disk, each file that is opened is a change to work through.
    let document = spec.readsDisk && shown === path ? { uri: uriOf(path), path, lines } as Document : show();
    const ask = async (offset: number): Promise<lsp.Location[]> => {
      const found = await definitionsIfAny(inquiry, { document, offset, word: this.subject.word });
      if (found.length || documents.get(shown)) {
        return found.map((it) => pathOf(it.uri) === shown ? { ...it, uri: uriOf(path) } : it);
      }
      document = show();
      return await ask(offset);
    };
    for (const mention of waiting) {
      if (inquiry.isOutOfTime) break;
      this.#heard.add(mention);
      let verdict = await this.#weigh(suspect, mention, await ask(mention.offset));
      // An override leads to itself, and the server links it with its base only through the sources.
      const isHidden = verdict === "unjudged" || (verdict === "other" && await this.#mayExtendBuilt(suspect, mention));
      if (isHidden && await this.#bridge()) {
        verdict = await this.#weigh(suspect, mention, await ask(mention.offset));
      }
      // The function is known, and has no such parameter.
      if (!verdict && mention.role === "key" && mention.owner && (await ask(mention.owner.offset)).length) {
        verdict = "mention";
      }
      if (verdict) this.verdicts.set(mention, verdict);
    }
    // Some strings and comments are code to a server, as quoted annotations and JSDoc's types are.
    for (const mention of open.some((it) => this.verdicts.get(it) === "use") ? open : []) {
      if (mention.role !== "text" || inquiry.isOutOfTime) continue;
      if (await this.#weigh(suspect, mention, await ask(mention.offset)) === "use") this.verdicts.set(mention, "use");
    }
    if (shown !== path) inquiry.stopPretending(shown);
  }

  /** An override leads to itself, and a name in `__all__` nowhere. Only the server's references have them. */
  async addReferences(suspects: Suspect[]): Promise<void> {
    const { home, subject: { reach, spot } } = this;
    const concerned = suspects.filter(({ path, open }) =>
      serves(home.session.spec, path) && (reach === "member" || open.some((it) => this.verdicts.get(it) === "use"))
    );
    if (!spot || !concerned.length) return;
    await home.openAll(concerned.map(({ path }) => path));
    const isReference = coveredBy(await reportedReferences(home, spot));
    for (const { path, lines, open } of concerned) {
      for (const mention of open) if (isReference(path, lines, mention.offset)) this.verdicts.set(mention, "use");
    }
    if (reach === "member") await this.#addOverrides(concerned);
  }

  async #addOverrides(suspects: Suspect[]): Promise<void> {
    const { home, subject } = this;
    const overrides = new Set<string>();
    for (const { path, lines, open } of subject.parent?.kind === "class" ? suspects : []) {
      for (const mention of open.filter((it) => it.role === "name" && this.verdicts.get(it) === "other")) {
        const symbol = (await this.#memberAt(path, lines, mention.offset)).holder;
        if (symbol?.kind !== "class") continue;
        const [own, other] = [{ path: subject.path, symbol: subject.parent! }, { path, symbol }];
        if (home.isOutOfTime || await inherits(home, own, other)) this.verdicts.set(mention, "unjudged");
        else if (await inherits(home, other, own)) {
          overrides.add(placeKey(uriOf(path), positionAt(lines, mention.offset)));
        }
      }
    }
    for (const [mention, leads] of this.#leads) {
      if (leads.some((it) => overrides.has(it))) this.verdicts.set(mention, "use");
    }
  }

  /** In Go, a field that embeds a type has that type's name, so what leads to the field is a use too. */
  addEmbeddings(suspects: Suspect[]): void {
    if (!this.#isGoType) return;
    const uses = new Set(
      suspects.flatMap(({ path, lines, open }) =>
        open.filter((it) => this.verdicts.get(it) === "use").map((it) =>
          placeKey(uriOf(path), positionAt(lines, it.offset))
        )
      ),
    );
    for (const [mention, leads] of this.#leads) if (leads.some((it) => uses.has(it))) this.verdicts.set(mention, "use");
  }

  /** Settles by syntax what no server could trace. What is left without a verdict is unjudged. */
  async conclude(suspect: Suspect, isAbroad: boolean): Promise<void> {
    const isOutOfView = isAbroad || !serves(this.home.session.spec, suspect.path);
    for (const mention of suspect.open) {
      if (mention.role === "text") continue;
      if (!this.#mayMean(mention)) this.verdicts.set(mention, "other");
      else if (this.verdicts.get(mention) === "other") {
        const mayBeUnlinked = isOutOfView || this.#isOtherPackage(suspect.path);
        if (mayBeUnlinked && await this.#mayOverride(suspect, mention)) this.verdicts.set(mention, "unjudged");
      } else if (!this.verdicts.has(mention) && (this.#heard.has(mention) || mention.role === "markup")) {
        this.verdicts.set(mention, await this.#bySyntax(suspect, mention));
      }
    }
  }

  #mayMean({ role, owner }: Mention): boolean {
    const { reach } = this.subject;
    if (reach === "parameter") return role === "key" && owner !== undefined;
    return reach === "member" ? role !== "binding" : role !== "key" || this.#isGoType;
  }

  get #isGoType(): boolean {
    const { path, symbol } = this.subject;
    return path.endsWith(".go") && ["struct", "interface", "type"].includes(symbol?.kind ?? "");
  }

  /** Whether a script reaches the subject only as a package, which may not be built or installed. */
  #isOtherPackage(path: string): boolean {
    return serves(this.home.session.spec, "a.ts") && packageFolder(path) !== packageFolder(this.subject.path);
  }

  /** Whether it is a member of a type in another package that has a base. */
  async #mayExtendBuilt({ path, lines }: Suspect, { offset }: Mention): Promise<boolean> {
    if (this.subject.reach !== "member" || !this.#isOtherPackage(path)) return false;
    return /\b(extends|implements)\b/.test((await this.#memberAt(path, lines, offset)).holder?.signature ?? "");
  }

  /** `undefined` if the mention leads nowhere, or only to an import that does. */
  async #weigh({ path, lines, all }: Suspect, mention: Mention, found: lsp.Location[]): Promise<Verdict | undefined> {
    const { subject } = this;
    let verdict: Verdict | undefined;
    this.#leads.set(mention, found.map(({ uri, range }) => placeKey(uri, range.start)));
    for (const { uri, range: { start } } of found) {
      const target = pathOf(uri) ?? uri;
      const text = target === path ? lines : pathOf(uri) ? await this.#linesOf(target) : undefined;
      const offset = text ? offsetAt(text, start) : 0;
      const isNamed = !text || !offset || nameAround(text.text, offset) === subject.word;
      if (isNamed && subject.definitions.has(placeKey(uri, start))) return "use";
      // An override counts too. A shorthand such as `{ total }` also defines a key, which is another symbol.
      const hasNamesakes = subject.reach === "member" || this.#isGoType;
      if (text && isNamed && hasNamesakes && this.covers(target, text, offset)) return "use";
      if (target === path && all.some((it) => it.role === "import" && it.offset === offset)) continue;
      // An installed copy of the package says nothing, and the server of its sources is asked next.
      if (
        subject.path.endsWith(`/${target.split("/site-packages/")[1]?.replace(/\.pyi$/, ".py")}`) &&
        subject.path !== target
      ) continue;
      if (text && isNamed && await this.#isTwin(target, text, offset)) verdict = "unjudged";
      verdict ??= "other";
    }
    return mention.role === "text" && verdict === "unjudged" ? undefined : verdict;
  }

  /** Whether this is the subject defined once more: in declarations, or for another platform. */
  async #isTwin(path: string, lines: Lines, offset: number): Promise<boolean> {
    const { subject, home } = this;
    const extension = extensionOf(subject.path);
    const isCandidate = DECLARATIONS.test(path) || DECLARATIONS.test(subject.path)
      ? path !== subject.path && await this.#inSamePackage(path)
      : extension === "go"
      ? parentOf(path) === parentOf(subject.path)
      : extension === "rs" && path === subject.path;
    if (!isCandidate || !subject.symbol) return false;
    const symbol = (await this.#symbolsOf(path, lines)).find((it) => it.nameStart === offset);
    if (symbol?.qualifiedName !== subject.symbol.qualifiedName) return false;
    const packageIn = (it?: Lines): string | undefined => /^package (\w+)/m.exec(it?.text ?? "")?.[1];
    if (extension === "go") return packageIn(lines) === packageIn(await linesOf(home, subject.path));
    return extension !== "rs" || lines.text.slice(symbol.decoratorsStart, symbol.codeStart).includes("cfg(");
  }

  async #inSamePackage(path: string): Promise<boolean> {
    const [own, other] = [this.subject.path, path].map(packageFolder);
    if (own === other) return own !== undefined || parentOf(path) === parentOf(this.subject.path);
    const { name } = await manifestIn(this.home, own);
    return name !== undefined && name === (await manifestIn(this.home, other)).name;
  }

  async #bridge(): Promise<boolean> {
    const { subject, home } = this;
    const folder = packageFolder(subject.path);
    if (subject.bridged !== undefined || !folder) return false;
    this.#files.clear();
    return subject.bridged = await bridgeDeclarations(home, folder, subject.word);
  }

  async #bySyntax(suspect: Suspect, mention: Mention): Promise<Verdict> {
    const { path, lines, all } = suspect;
    const { role, owner, offset } = mention;
    const isMember = this.subject.reach === "member";
    if (role === "markup") {
      const followsDot = lines.text[offset - 1] === "." && lines.text[offset - 2] !== ".";
      if (isMember) return followsDot ? "unjudged" : "mention";
      // A template sees what its scripts declare.
      const declared = all.filter((it) => ["name", "import", "binding", "shorthand"].includes(it.role));
      if (followsDot) return all.length && /import \* as/.test(lines.text) ? "unjudged" : "mention";
      return declared.length && declared.every((it) => this.verdicts.get(it) === "other") ? "other" : "unjudged";
    }
    if (role === "member" || role === "key") {
      const root = /^[\p{ID_Continue}$]+/u.exec(owner?.text ?? "")?.[0] ?? "";
      const imported = (await this.#mentionsOf(path, lines, root)).find((it) =>
        it.role === "import" || it.role === "binding"
      );
      if (await this.#modules.isLibrary(imported?.module)) return "other";
      // Only a module has what is defined at its top, and Go imports one by a string.
      const mayHold = isMember || role === "key" || imported || MODULE_VALUE.test(owner?.text ?? "") ||
        path.endsWith(".go");
      return mayHold ? "unjudged" : "mention";
    }
    const source = role === "import" || role === "binding"
      ? mention
      : all.find((it) => it.role === "import" || it.role === "binding");
    // A shorthand leads no further than its import.
    const imported = source && this.verdicts.get(source);
    if (role === "shorthand" && !isMember && (imported === "use" || imported === "other")) return imported;
    if (source?.role === "binding" || await this.#modules.isLibrary(source?.module)) return "other";
    return isMember && source && !path.endsWith(".rs") ? "other" : "unjudged";
  }

  /** A method that the subject's server has not seen may override it, and would have to be renamed with it. */
  async #mayOverride({ path, lines }: Suspect, { offset }: Mention): Promise<boolean> {
    const { reach, parent } = this.subject;
    if (reach !== "member" || !parent) return false;
    const { own, holder } = await this.#memberAt(path, lines, offset);
    if (!own) return false;
    // Go's types do not say what they implement.
    if (path.endsWith(".go")) return own.kind === "method" && [parent.kind, holder?.kind].includes("interface");
    return holder !== undefined &&
      wordOffsets(holder.signature, parent.name).length > Number(holder.name === parent.name);
  }

  async #memberAt(path: string, lines: Lines, offset: number): Promise<{ own?: CodeSymbol; holder?: CodeSymbol }> {
    const symbols = await this.#symbolsOf(path, lines);
    const own = symbols.find((it) => it.nameStart === offset);
    return { own, holder: own && symbols.findLast((it) => it !== own && it.start <= offset && offset < it.end) };
  }

  #linesOf(path: string): Promise<Lines | undefined> {
    if (!this.#files.has(path)) this.#files.set(path, linesOf(this.home, path));
    return this.#files.get(path)!;
  }

  async #symbolsOf(path: string, { text }: Lines): Promise<CodeSymbol[]> {
    if (!this.#outlines.has(path)) this.#outlines.set(path, parsing.symbols(this.home.context, path, text));
    return await this.#outlines.get(path) ?? [];
  }

  #mentionsOf(path: string, { text }: Lines, word: string): Promise<Mention[]> {
    const key = `${word} ${path}`;
    if (!this.#mentions.has(key)) this.#mentions.set(key, parsing.mentions(this.home.context, path, text, word));
    return this.#mentions.get(key)!;
  }
}
