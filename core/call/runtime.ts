import { ToolError } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import type { Service } from "../base/service.ts";
import type { Layer } from "../config/load.ts";
import { Children } from "../os/child.ts";
import { createScope, type Scope, type ScopeOptions } from "../policy/scope.ts";
import type { Caller } from "../protocol/caller.ts";
import type { Parent, ToolRuntime } from "../tool/context.ts";
import { packageOf, type ToolPackage } from "../tool/package.ts";
import type { Tool } from "../tool/tool.ts";
import { ToolSet } from "../tool/tool_set.ts";
import { invoke } from "./invoke.ts";

/** What a `Runtime` is made from. */
export interface RuntimeOptions extends ScopeOptions {
  tools: ToolSet | readonly (Tool | ToolPackage)[];
  /** Where `config` came from, as `loadConfig` gives it. */
  layers?: readonly Layer[];
  /** A scope to use as it is, such as a child agent's, in place of one made from the other options. */
  scope?: Scope;
}

/** The same type as a context's `runtime`, which a class with private fields could not be. */
export type Runtime = ToolRuntime;

/** A workspace, a policy and a set of tools, with everything that their calls leave running. */
export const Runtime: new (options: RuntimeOptions) => Runtime = class implements ToolRuntime {
  readonly scope: Scope;
  readonly tools: ToolSet;
  readonly layers: readonly Layer[];
  readonly children: Children = new Children();
  readonly #lifetime = new AbortController();
  readonly #services = new Map<string, Service>();
  readonly #calls = new Set<Promise<Outcome>>();

  constructor({ tools, layers, scope, ...options }: RuntimeOptions) {
    this.scope = scope ?? createScope(options);
    this.tools = tools instanceof ToolSet ? tools : toolSetOf(tools);
    this.tools.place ??= this.scope;
    this.layers = layers ?? [{ source: "options", config: this.scope.config }];
  }

  get signal(): AbortSignal {
    return this.#lifetime.signal;
  }

  get busy(): boolean {
    return this.#calls.size > 0 || [...this.#services.values()].some((service) => service.busy);
  }

  async invoke(name: string, input: unknown, caller: Caller = {}, parent?: Parent): Promise<Outcome> {
    const call = invoke(this, name, input, caller, parent ?? { scope: this.scope, depth: 0 });
    this.#calls.add(call);
    try {
      return await call;
    } finally {
      this.#calls.delete(call);
    }
  }

  service<S extends Service>(key: string, create: () => S): S {
    this.signal.throwIfAborted();
    if (!this.#services.has(key)) this.#services.set(key, create());
    return this.#services.get(key) as S;
  }

  runningService<S extends Service>(key: string): S | undefined {
    return this.#services.get(key) as S | undefined;
  }

  async close(): Promise<void> {
    this.#lifetime.abort(new ToolError("cancelled", "hanzo is shutting down."));
    const services = [...this.#services.values()];
    this.#services.clear();
    const closed = await Promise.allSettled([...this.#calls, ...services.map(async (it) => await it.close())]);
    await this.children.stopAll();
    for (const result of closed) if (result.status === "rejected") throw result.reason;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
};

function toolSetOf(items: readonly (Tool | ToolPackage)[]): ToolSet {
  const own = packageOf("custom", "Your own tools", items.filter((item) => "call" in item));
  return new ToolSet([...items.filter((item): item is ToolPackage => !("call" in item)), own]);
}
