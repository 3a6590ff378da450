import type { ConsoleMessage, Page, Request } from "playwright-core";
import { settlesWithin, type ToolContext } from "../../../core/kit/tool.ts";
import { clip, type Notes } from "../engine/notes.ts";
import { consoleText } from "./console_text.ts";
import { VIEWER_URL } from "./pdf_document.ts";
import { type Locate, type Position, SourceMaps } from "./source_maps.ts";

export const LEVELS = ["error", "warning", "info", "debug"] as const;
export type Level = typeof LEVELS[number];

export interface Message {
  level: Level;
  text: string;
  source?: string;
}

export interface Exchange {
  request: Request;
  /** The HTTP status, or why it failed. `undefined` while it waits. */
  outcome?: number | string;
}

export const MAX_ENTRIES = 1000;
const MAX_MESSAGE_LENGTH = 10_000;
/** A page that logs faster than its objects can be read gets the browser's own short form of them. */
const MAX_PENDING = 200;
const READING_MS = 2000;
const MAPPING_MS = 10_000;
const FRAME = /^( {4}at (?:.*? \(|async )?)([a-z][\w+.-]*:\S+):(\d+):(\d+)(\)?)$/gm;
const LEVEL_OF: Record<string, Level> = { error: "error", assert: "error", warning: "warning", debug: "debug" };

/** The latest entries of a log, numbered from 1. */
export class Log<T extends object> {
  readonly entries: (T & { id: number })[] = [];
  /** How many entries there had been when the tab last went to another page. */
  beforePage = 0;
  total = 0;

  add(entry: T): T {
    const numbered = { id: ++this.total, ...entry };
    if (this.entries.push(numbered) > MAX_ENTRIES) this.entries.shift();
    return numbered;
  }
}

/** What one tab has logged and requested. */
export class History {
  readonly messages: Log<Message> = new Log();
  readonly exchanges: Log<Exchange> = new Log();
  readonly #byRequest = new WeakMap<Request, Exchange>();
  /** The readings of logged objects that are under way. */
  readonly #pending = new Set<Promise<unknown>>();
  /** The messages that have not been through source maps, with where each was logged. */
  readonly #unmapped = new WeakMap<Message, Position | undefined>();
  readonly #sourceMaps: SourceMaps;
  /** The request for the page that the tab shows. */
  document?: Exchange;

  constructor(readonly page: Page, readonly notes: Notes) {
    this.#sourceMaps = new SourceMaps(page, (why) => this.messages.add({ level: "warning", text: clip(why, 1000) }));
    page.on("console", (message) => this.#logged(message));
    page.on("pageerror", ({ stack, message }) => {
      // An error that a page reports itself, as React does, already starts with the word.
      this.#record("error", `Uncaught ${(stack || message).replace(/^Uncaught /, "")}`);
    });
    page.on("request", (request) => this.#requested(request));
    page.on("response", (response) => this.#ended(response.request(), response.status()));
    page.on("requestfailed", (request) => this.#ended(request, request.failure()?.errorText ?? "failed"));
  }

  /** Completes the current page's messages, or only its errors: objects in depth, and places in the original source. */
  async complete({ files }: ToolContext, onlyErrors: boolean): Promise<void> {
    const { entries, beforePage } = this.messages;
    const messages = entries.filter((it) =>
      it.id > beforePage && this.#unmapped.has(it) && (!onlyErrors || it.level === "error")
    );
    if (this.#pending.size && (messages.length || !onlyErrors)) {
      await settlesWithin(Promise.all(this.#pending), READING_MS);
    }
    if (!messages.length) return;
    await settlesWithin(
      this.#sourceMaps.use(files, async (locate) => {
        for (const message of messages) await this.#map(message, locate);
      }),
      MAPPING_MS,
    );
  }

  async #map(message: Message, locate: Locate): Promise<void> {
    const [logged, { text }] = [this.#unmapped.get(message), message];
    if (!this.#unmapped.delete(message)) return;
    const frames: (Position | undefined)[] = [];
    for (const [, , url, line, column] of text.matchAll(FRAME)) {
      frames.push(await locate({ url, line: +line, column: +column }));
    }
    const source = logged && await locate(logged);
    let index = 0;
    const mapped = text.replace(FRAME, (all, before, _url, _line, _column, after) => {
      const found = frames[index++];
      return found ? `${before}${found.url}:${found.line}:${found.column}${after}` : all;
    });
    const own = [...frames, source].find((it) => it && !it.url.includes("/node_modules/"));
    const place = own && `${clip(own.url.replace(/^https?:\/\/[^/]+\//, ""), 100)}:${own.line}:${own.column}`;
    if (message.level === "error" && place) this.notes.reword(noteOf(text), `${clip(noteOf(text), 170)} (${place})`);
    Object.assign(message, { text: mapped }, source && { source: `${clip(source.url, 200)}:${source.line}` });
  }

  #logged(message: ConsoleMessage): void {
    const { url, lineNumber, columnNumber } = message.location();
    // These are the browser's own doing, and not the page's.
    if (url.endsWith("/favicon.ico") || url.startsWith("chrome-error:") || VIEWER_URL.test(url)) return;
    const text = message.text();
    if (text.startsWith("Failed to load resource")) {
      return void this.#unmapped.delete(this.#record("error", `${text} ${url}`));
    }
    const level = Object.hasOwn(LEVEL_OF, message.type()) ? LEVEL_OF[message.type()] : "info";
    const entry = this.#record(level, text, url ? { url, line: lineNumber + 1, column: columnNumber + 1 } : undefined);
    const values = message.args();
    if (!values.length || this.#pending.size >= MAX_PENDING) return;
    const reading = values[0].evaluate(consoleText, { values, previews: values.map(String) }).then((full) => {
      if (level === "error") this.notes.reword(noteOf(entry.text), noteOf(full));
      entry.text = clip(full, MAX_MESSAGE_LENGTH);
    }).catch(() => {
      // The page has gone, and the short form stays.
    }).finally(() => this.#pending.delete(reading));
    this.#pending.add(reading);
  }

  #record(level: Level, text: string, logged?: Position): Message {
    const source = logged && `${clip(logged.url, 200)}:${logged.line}`;
    const message = this.messages.add({ level, text: clip(text, MAX_MESSAGE_LENGTH), source });
    this.#unmapped.set(message, logged);
    if (level === "error") this.notes.add(noteOf(text));
    return message;
  }

  #requested(request: Request): void {
    if (VIEWER_URL.test(request.url())) return;
    const isPage = request.isNavigationRequest() && request.frame() === this.page.mainFrame();
    if (isPage && !request.redirectedFrom()) {
      for (const log of [this.messages, this.exchanges]) log.beforePage = log.total;
    }
    const exchange = this.exchanges.add({ request });
    this.#byRequest.set(request, exchange);
    if (isPage) this.document = exchange;
  }

  #ended(request: Request, outcome: number | string): void {
    const exchange = this.#byRequest.get(request);
    if (exchange) exchange.outcome ??= outcome;
  }
}

function noteOf(text: string): string {
  return `Console error: ${text.split("\n", 1)[0]}`;
}
