import type { ConsoleMessage, Page, Request } from "playwright-core";
import { clip, type Notes } from "../engine/notes.ts";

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
  /** The request for the page that the tab shows. */
  document?: Exchange;

  constructor(readonly page: Page, readonly notes: Notes) {
    page.on("console", (message) => this.#logged(message));
    page.on("pageerror", (error) => this.#record("error", `Uncaught ${error.stack || error.message}`));
    page.on("request", (request) => this.#requested(request));
    page.on("response", (response) => this.#ended(response.request(), response.status()));
    page.on("requestfailed", (request) => this.#ended(request, request.failure()?.errorText ?? "failed"));
  }

  #logged(message: ConsoleMessage): void {
    const { url, lineNumber } = message.location();
    // These are the browser's own doing, and not the page's.
    if (url.endsWith("/favicon.ico") || url.startsWith("chrome-error:")) return;
    const text = message.text();
    if (text.startsWith("Failed to load resource")) return this.#record("error", `${text} ${url}`);
    const level = Object.hasOwn(LEVEL_OF, message.type()) ? LEVEL_OF[message.type()] : "info";
    this.#record(level, text, url ? `${clip(url, 200)}:${lineNumber + 1}` : undefined);
  }

  #record(level: Level, text: string, source?: string): void {
    this.messages.add({ level, text: clip(text, MAX_MESSAGE_LENGTH), source });
    if (level === "error") this.notes.add(`Console error: ${text.split("\n", 1)[0]}`);
  }

  #requested(request: Request): void {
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
