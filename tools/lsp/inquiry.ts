import { childOf, statIfPresent } from "../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { FileTree, MAX_WATCHED_FOLDERS, withoutDot } from "../../core/kit/tree.ts";
import type { Document } from "./documents.ts";
import type { Abilities } from "./handshake.ts";
import { awaitPublished, diagnose } from "./problems.ts";
import type { Session } from "./session.ts";
import { readSource, sourceIfReadable } from "./source.ts";

/** How long one call waits for a server to finish its work. MCP clients give up on a call after a minute. */
const PATIENCE_MS = { model: 45_000, person: 150_000 };
const MAX_MENTIONS = 200;

/** One call's turn with a server. */
export class Inquiry {
  /** Why the answer may be partial. */
  readonly caveats = new Set<string>();
  /** The true text of each file that is being shown another. */
  readonly #pretended = new Map<string, string | undefined>();
  #patienceEnds: number;

  constructor(readonly context: ToolContext, readonly session: Session) {
    this.#patienceEnds = Date.now() + PATIENCE_MS[context.scope.driver];
  }

  get server(): string {
    return this.session.spec.name;
  }

  async open(path: string): Promise<Document> {
    return this.session.documents.set(path, (await readSource(this.context.files, path)).text);
  }

  /** Opens those that can be read. */
  async openAll(paths: Iterable<string>): Promise<Document[]> {
    const { documents } = this.session;
    const opened = [];
    for (const path of paths) {
      const text = documents.get(path)?.lines.text ?? await sourceIfReadable(this.context.files, path);
      if (text !== undefined) opened.push(documents.set(path, text));
    }
    return opened;
  }

  /** Shows the server a text that is not on disk, until the turn ends. */
  pretend(path: string, text: string): Document {
    const { documents } = this.session;
    if (!this.#pretended.has(path)) this.#pretended.set(path, documents.get(path)?.lines.text);
    return documents.set(path, text);
  }

  /** Ends one pretence before the turn does. */
  stopPretending(path: string): void {
    const text = this.#pretended.get(path);
    if (!this.#pretended.delete(path)) return;
    if (text === undefined) this.session.documents.close(path);
    else this.session.documents.set(path, text);
  }

  get isOutOfTime(): boolean {
    return Date.now() > this.#patienceEnds;
  }

  /** A turn with another server, within this one's patience. */
  with(session: Session): Inquiry {
    const other = new Inquiry(this.context, session);
    other.#patienceEnds = this.#patienceEnds;
    return other;
  }

  ask<Result>(method: string, params: object): Promise<Result | null> {
    return this.session.connection.request(method, params, this.context.signal);
  }

  can(capability: keyof Abilities, method: string): boolean {
    const { abilities } = this.session;
    return Boolean(abilities[capability]) || abilities.registered.has(method);
  }

  /** Asks, unless the server has said that it cannot answer. */
  askIfAble<Result>(capability: keyof Abilities, method: string, params: object): Promise<Result | null> {
    if (this.can(capability, method)) return this.ask(method, params);
    throw new ToolError("unsupported", `${this.server} does not support ${method}.`);
  }

  /** Whether the condition came to hold before this call's patience, or a shorter limit, ran out. */
  until(holds: () => boolean, limitMs = Infinity): Promise<boolean> {
    return this.session.activity.until(holds, Math.min(limitMs, this.#patienceEnds - Date.now()), this.context.signal);
  }

  /** Waits until the server has loaded the project. */
  async loaded(): Promise<void> {
    const { activity } = this.session;
    if (!await this.until(() => !activity.loading)) this.caveats.add(`${this.server} is still loading the project.`);
    if (activity.trouble) this.caveats.add(`${this.server} reports: ${activity.trouble}`);
  }

  /** Readies a question about the whole project. Some servers look only at what is open or configured. */
  async widen(...words: string[]): Promise<void> {
    const { spec, activity, root, watch, unasked } = this.session;
    const limit = spec.maxMentions ?? MAX_MENTIONS;
    const paths = limit ? await this.mentioning(words.filter(Boolean)) : [];
    const indexes = spec.indexes === true || spec.indexes?.some((name) => statIfPresent(childOf(root, name)));
    if (paths.length > limit && !indexes) {
      const remedy = spec.indexes ? ` Give the project a ${(spec.indexes as string[])[0]}.` : "";
      this.caveats.add(`${paths.length} files mention the name, and ${this.server} was shown ${limit}.${remedy}`);
    }
    if (watch.overflowed) this.caveats.add(`Changes are followed in only ${MAX_WATCHED_FOLDERS} folders.`);
    const documents = await this.openAll(paths.slice(0, limit));
    if (spec.indexesOnCheck) await awaitPublished(this, documents);
    // This only makes the server load them. One that it cannot load matters only if it holds the name.
    if (unasked.size) await diagnose(this.with(this.session), await this.openAll(unasked));
    unasked.clear();
    await this.loaded();
    if (!await this.until(() => !activity.busyWith)) {
      this.caveats.add(`${this.server} is still busy: ${activity.busyWith}.`);
    }
  }

  /** The project's source files that hold any of these texts. */
  async mentioning(words: readonly string[]): Promise<string[]> {
    if (!words.length) return [];
    const { root, spec, watch } = this.session;
    const tree = new FileTree(this.context, { path: root });
    const types = spec.extensions.map((extension) => `--type-add=source:*.${extension}`);
    const flags = ["--files-with-matches", "--null", "--fixed-strings", "--word-regexp", ...types, "--type=source"];
    const found = await tree.run([...flags, "--glob=!node_modules", ...words.map((word) => `--regexp=${word}`)]);
    const paths = found.split("\0").slice(0, -1).map((name) => tree.realPath(withoutDot(name)));
    return paths.filter((path) => watch.has(path)).sort();
  }

  [Symbol.dispose](): void {
    for (const path of this.#pretended.keys()) this.stopPretending(path);
    this.session.documents.trim();
  }
}
