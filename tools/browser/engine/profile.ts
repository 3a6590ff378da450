import type { BrowserContext, Route } from "playwright-core";
import { ToolError } from "../../../core/kit/tool.ts";
import { installMock } from "./conditions.ts";
import type { Mock } from "./conditions_schema.ts";

/** A set of tabs that share cookies and storage. */
export class Profile {
  #removeMocks: (() => Promise<void>)[] = [];
  #guarded?: Promise<unknown>;

  constructor(readonly name: string, readonly context: BrowserContext) {}

  async setMocks(mocks: readonly Mock[]): Promise<void> {
    for (const remove of this.#removeMocks.splice(0)) await remove();
    for (const mock of mocks) this.#removeMocks.push(await installMock(this.context, mock));
  }

  /**
   * From now on every `file:` request must pass the check. Only a `file:` page can make one, so this waits until one
   * is opened: routing slows every request down.
   */
  async guardFiles(check: (url: string) => void, refused: (error: ToolError) => void): Promise<void> {
    await (this.#guarded ??= this.context.route(/^file:/, (route: Route) => {
      try {
        check(route.request().url());
      } catch (error) {
        if (error instanceof ToolError && error.code !== "path_not_found") refused(error);
        return route.abort("accessdenied");
      }
      return route.fallback();
    }));
  }
}
