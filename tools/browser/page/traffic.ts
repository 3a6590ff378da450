import type { BrowserContext, Request } from "playwright-core";

const AWAITED = new Set(["document", "fetch", "xhr", "script", "stylesheet"]);

/** The requests under way that may yet change a page. */
export class Traffic {
  readonly #started = new Map<Request, number>();
  #count = 0;

  watch(context: BrowserContext): void {
    context.on(
      "request",
      (request) => AWAITED.has(request.resourceType()) && this.#started.set(request, ++this.#count),
    );
    context.on("requestfinished", (request) => this.#started.delete(request));
    context.on("requestfailed", (request) => this.#started.delete(request));
  }

  /** How many have started so far. It marks a moment for `pendingSince`. */
  get count(): number {
    return this.#count;
  }

  pendingSince(mark: number): Request[] {
    return [...this.#started].filter(([, number]) => number > mark).map(([request]) => request);
  }
}
