import {
  abortable,
  passedOn,
  type Service,
  type ToolContext,
  ToolError,
  type ToolResult,
} from "../../../core/kit/tool.ts";
import type { Tab } from "../page/tab.ts";
import { explain } from "./failures.ts";
import { Instance, type Memory } from "./instance.ts";
import { connect } from "./launch.ts";

type Work = (instance: Instance) => Promise<ToolResult>;

/** The browser of one runtime. It starts on demand, restarts after a crash, and takes one call at a time. */
export class Session implements Service {
  #memory: Memory;
  #instance?: Instance;
  #turn: Promise<unknown> = Promise.resolve();
  #warnings: string[] = [];

  private constructor({ scope }: ToolContext) {
    this.#memory = { scope, conditions: {}, mocks: [], lastRef: 0 };
  }

  /** A caller never shares a browser with one whose sandbox is wider. */
  static of(context: ToolContext): Session {
    return context.runtime.service(
      `browser ${JSON.stringify(context.settings.sandbox_policy)}`,
      () => new Session(context),
    );
  }

  get running(): boolean {
    return this.#instance !== undefined;
  }

  run(context: ToolContext, work: Work): Promise<ToolResult> {
    const result = this.#turn.then(() => this.#attempt(context, work));
    this.#turn = Promise.allSettled([result]);
    return abortable(result, context.signal);
  }

  async close(): Promise<void> {
    const instance = this.#instance;
    this.#instance = undefined;
    this.#memory = { ...this.#memory, conditions: {}, mocks: [] };
    await instance?.connection.close();
  }

  async #attempt(context: ToolContext, work: Work): Promise<ToolResult> {
    context.signal.throwIfAborted();
    this.#memory.scope = context.scope;
    try {
      const result = await abortable(work(await this.#alive(context)), context.signal);
      return { ...result, text: this.#warned(context, result.text) };
    } catch (thrown) {
      const error = explain(thrown);
      if (!(error instanceof ToolError)) throw error;
      if (error.code === "timeout" || context.signal.aborted) await this.#instance?.current?.interrupt();
      throw passedOn(error, error.message, { ...error, text: this.#warned(context, error.text ?? "") });
    }
  }

  async #alive(context: ToolContext): Promise<Instance> {
    const previous = this.#instance;
    if (previous && await previous.answers()) return previous;
    if (previous) {
      this.#instance = undefined;
      await previous.connection.close();
      this.#warnings.push("The browser had exited, and was started again. Its tabs and cookies are gone.");
    }
    const connection = await connect(context);
    if (connection.warning) this.#warnings.push(connection.warning);
    return this.#instance = new Instance(connection, this.#memory, (warning) => this.#warnings.push(warning));
  }

  /** A model reads warnings in the reply. For a person they go to stderr, apart from the result. */
  #warned(context: ToolContext, text: string): string {
    const warnings = this.#warnings.splice(0);
    if (context.scope.driver === "model") return [...warnings, text].filter(Boolean).join("\n");
    for (const warning of warnings) context.warning(warning);
    return text;
  }
}

export function withBrowser(context: ToolContext, work: Work): Promise<ToolResult> {
  return Session.of(context).run(context, work);
}

/** Runs work on the current tab, which must show a page and no dialog. */
export function withPage(context: ToolContext, work: (tab: Tab) => Promise<ToolResult>): Promise<ToolResult> {
  return withBrowser(context, async (instance) => {
    const tab = await instance.tab();
    await tab.requirePage();
    return await tab.withoutDialog(work(tab));
  });
}
