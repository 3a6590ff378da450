/** The families of shell syntax, which quote and nest differently. */
export type Dialect = "posix" | "fish" | "csh";

/** The offsets of the `;` and `&` that separate a list's own commands. */
export interface List {
  semicolons: number[];
  ampersands: number[];
}

/** `{ A & B }`: a brace group with no `;`, `&` or newline before its `}`. */
export interface Block extends List {
  open: number;
  close: number;
}

export interface Scan extends List {
  /** At every depth, inner ones first. */
  blocks: Block[];
}

type Closer = ")" | "}" | undefined;
type Role = "opens" | "opens-words" | "closes" | "continues" | "case" | "function";

const MAX_DEPTH = 200;
const LONGEST_KEYWORD = 8;
const KEYWORDS: Record<Dialect, Map<string, Role>> = {
  posix: roles({
    "opens": "if while until",
    "opens-words": "for select [[",
    "closes": "fi done esac",
    "continues": "then elif else do time coproc !",
    "case": "case",
    "function": "function",
  }),
  fish: roles({
    "opens": "begin if while",
    "opens-words": "for switch function",
    "closes": "end",
    "continues": "and or not else time !",
  }),
  // Its one-line `if` has no closing word, and its other compounds cannot be written inside a block.
  csh: new Map(),
};

const [ENDS_WORD, QUOTES] = [1, 2];
const CLASSES = new Uint8Array(128);
for (const character of " \t\n;&|()<>") CLASSES[character.charCodeAt(0)] = ENDS_WORD;
for (const character of "\\'\"`$") CLASSES[character.charCodeAt(0)] = QUOTES;

/** Finds the separators and blocks of shell text. Text whose quotes or brackets do not pair up has none. */
export function scan(source: string, dialect: Dialect = "posix"): Scan {
  const scanner = new Scanner(source, dialect);
  const found: Scan = { semicolons: [], ampersands: [], blocks: scanner.blocks };
  scanner.list(undefined, found);
  return scanner.broken ? { semicolons: [], ampersands: [], blocks: [] } : found;
}

function roles(table: Partial<Record<Role, string>>): Map<string, Role> {
  return new Map(Object.entries(table).flatMap(([role, words]) => words.split(" ").map((it) => [it, role as Role])));
}

class Scanner {
  readonly blocks: Block[] = [];
  broken = false;
  #at = 0;
  #depth = 0;
  /** Here-documents whose bodies start on the next line. */
  #documents?: { delimiter: string; indented: boolean }[];

  constructor(readonly text: string, readonly dialect: Dialect) {}

  /** Reads commands up to the closer, and says whether a `;`, `&` or newline came just before it. */
  list(closer: Closer, into: List): boolean {
    const { text } = this;
    const keywords = KEYWORDS[this.dialect];
    let atCommand = true, terminated = true, inPattern = false, inTest = false;
    let compounds = 0, cases = 0;
    let previous = "";
    while (this.#at < text.length) {
      const start = this.#at;
      const character = text[start];
      if (character === " " || character === "\t") {
        this.#at++;
      } else if (character === "\n") {
        this.#at++;
        if (this.#documents) this.#skipDocuments();
        atCommand = terminated = true;
        previous = "";
      } else if (character === "#") {
        this.#at = this.#lineEnd();
      } else if (character === "\\" && text[start + 1] === "\n") {
        this.#at += 2;
      } else if (character === ";") {
        if (cases > 0 && /[;&|]/.test(text[++this.#at] ?? "")) {
          inPattern = true;
          this.#at += text.startsWith(";&", this.#at) ? 2 : 1;
        } else {
          this.#at = start + 1;
          if (compounds === 0) into.semicolons.push(start);
        }
        atCommand = terminated = true;
        previous = "";
      } else if (character === "|" || (character === "&" && text[start + 1] !== ">")) {
        const paired = text[start + 1] === "&" || text[start + 1] === "|";
        this.#at += paired ? 2 : 1;
        terminated = character === "&" && !paired;
        if (terminated && compounds === 0) into.ampersands.push(start);
        atCommand = true;
      } else if (character === "<" || character === ">" || character === "&") {
        this.#redirection();
        atCommand = terminated = false;
      } else if (character === "(") {
        if (inPattern) this.#at++;
        else this.#parentheses();
        // `name()` is followed by the function's body.
        atCommand ||= text.slice(start + 1, this.#at - 1).trim() === "";
        terminated = false;
      } else if (character === ")") {
        this.#at++;
        if (cases === 0) return closer === ")" ? terminated : this.#fail();
        inPattern = false;
        atCommand = true;
      } else {
        this.#word();
        const word = this.#at - start > LONGEST_KEYWORD ? "" : text.slice(start, this.#at);
        const counts: boolean = inPattern ? word === "esac" : atCommand && !inTest;
        if (word === "}" && closer === "}" && compounds === 0) return terminated;
        if (word === "}" && counts) return this.#fail();
        const role: Role | undefined = counts ? keywords.get(word) : undefined;
        terminated = false;
        if (word === "{" && counts) this.#braces(start);
        else atCommand = role === "opens" || role === "continues" || role === "closes" || previous === "function";
        if (role === "closes" || (inTest && word === "]]")) {
          compounds = Math.max(0, compounds - 1);
          if (word === "esac" && cases > 0) cases--;
          inPattern = inTest = false;
        } else if (role && role !== "continues" && role !== "function") {
          if (!(this.dialect === "fish" && previous === "else")) compounds++;
          if (role === "case") cases++;
          inPattern = role === "case";
          inTest = word === "[[";
        }
        previous = role ? word : "";
      }
    }
    return closer ? this.#fail() : terminated;
  }

  #fail(): true {
    this.#at = this.text.length;
    return this.broken = true;
  }

  #nested(closer: Closer, into: List): boolean {
    const terminated = ++this.#depth > MAX_DEPTH ? this.#fail() : this.list(closer, into);
    this.#depth--;
    return terminated;
  }

  #braces(open: number): void {
    const block: Block = { semicolons: [], ampersands: [], open, close: open };
    const terminated = this.#nested("}", block);
    block.close = this.#at - 1;
    if (!terminated) this.blocks.push(block);
  }

  #parentheses(): void {
    const start = this.#at++;
    if (this.dialect === "posix" && this.text[this.#at] === "(" && this.#arithmetic()) return;
    this.#at = start + 1;
    this.#nested(")", { semicolons: [], ampersands: [] });
  }

  /** Skips `(( … ))`, where `&` and `<<` are operators. It is not one if its inner `)` stands alone. */
  #arithmetic(): boolean {
    for (let open = 0; this.#at < this.text.length;) {
      const character = this.text[this.#at++];
      if (character === "(") open++;
      if (character === ")" && --open === 0) return this.text[this.#at++] === ")";
    }
    return false;
  }

  #redirection(): void {
    const operator = /<<<|<<-?|&>>?|[<>]>?[&|]?/y;
    operator.lastIndex = this.#at;
    const [found] = operator.exec(this.text)!;
    this.#at += found.length;
    if (found !== "<<" && found !== "<<-") return;
    while (this.text[this.#at] === " " || this.text[this.#at] === "\t") this.#at++;
    const start = this.#at;
    this.#word();
    const written = this.text.slice(start, this.#at);
    const delimiter = this.dialect === "csh" ? written : written.replace(/\\(.)|'([^']*)'|"([^"]*)"/g, "$1$2$3");
    (this.#documents ??= []).push({ delimiter, indented: found === "<<-" });
  }

  #skipDocuments(): void {
    for (const { delimiter, indented } of this.#documents!) {
      while (this.#at < this.text.length) {
        const line = this.text.slice(this.#at, this.#lineEnd());
        this.#at += line.length + 1;
        if ((indented ? line.replace(/^\t+/, "") : line) === delimiter) break;
      }
    }
    this.#documents = undefined;
  }

  #lineEnd(): number {
    const end = this.text.indexOf("\n", this.#at);
    return end === -1 ? this.text.length : end;
  }

  #word(): void {
    while (this.#at < this.text.length) {
      const code = this.text.charCodeAt(this.#at);
      const kind = code < 128 ? CLASSES[code] : 0;
      if (kind === ENDS_WORD) return;
      if (kind === QUOTES) this.#quoted(false);
      else this.#at++;
    }
  }

  /** Passes one character, or the whole escape, string or expansion that it starts. */
  #quoted(inDoubleQuotes: boolean): void {
    const { text, dialect } = this;
    const character = text[this.#at++];
    if (character === "\\") this.#at++;
    else if (character === "'" && !inDoubleQuotes) this.#literalUntil("'", dialect === "fish");
    else if (character === "`" && dialect !== "fish") this.#literalUntil("`", true);
    else if (character === '"' && dialect === "csh") this.#literalUntil('"', false);
    else if (character === '"') this.#expandedUntil('"', true);
    else if (character !== "$") return;
    else if (text[this.#at] === "(") this.#parentheses();
    else if (text[this.#at] === "{") this.#expandedUntil("}", inDoubleQuotes);
    else if (text[this.#at] === "$") this.#at++;
    else if (text[this.#at] === "'" && !inDoubleQuotes) {
      this.#at++;
      this.#literalUntil("'", true);
    }
  }

  #literalUntil(end: string, escapes: boolean): void {
    while (this.#at < this.text.length) {
      const character = this.text[this.#at++];
      if (character === end) return;
      if (character === "\\" && escapes) this.#at++;
    }
    this.#fail();
  }

  #expandedUntil(end: string, inDoubleQuotes: boolean): void {
    if (++this.#depth > MAX_DEPTH) this.#fail();
    while (this.#at < this.text.length && this.text[this.#at] !== end) this.#quoted(inDoubleQuotes);
    if (this.#at++ >= this.text.length) this.#fail();
    this.#depth--;
  }
}
