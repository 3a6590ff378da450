import type { BrowserContext, Page, Request } from "playwright-core";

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
    // The browser may never tell how the requests of a page that is gone have ended.
    context.on("page", (page) => {
      page.on("close", () => this.#forget(page));
      page.on("response", (response) => {
        const isPage = response.request().isNavigationRequest() && response.frame() === page.mainFrame();
        if (isPage && response.status() !== 204) this.#forget(page);
      });
    });
  }

  /** How many have started so far. It marks a moment for `pendingSince`. */
  get count(): number {
    return this.#count;
  }

  pendingSince(mark: number): Request[] {
    return [...this.#started].filter(([, number]) => number > mark).map(([request]) => request);
  }

  #forget(page: Page): void {
    for (const request of this.#started.keys()) {
      const hasFrame = !request.isNavigationRequest() && !request.serviceWorker();
      if (hasFrame && request.frame().page() === page) this.#started.delete(request);
    }
  }
}
