import type { Layer } from "../config/load.ts";
import { Children } from "../host/child.ts";
import { createScope, type Scope, type ScopeOptions } from "../policy/scope.ts";
import { ToolSet } from "../registry/tool_set.ts";
import { ToolError } from "../tool/error.ts";
import { packageOf, type ToolPackage } from "../tool/package.ts";
import type { Outcome } from "../tool/result.ts";
import type { Tool } from "../tool/tool.ts";
import type { Caller } from "./caller.ts";
import { invoke, type Parent } from "./invoke.ts";

export interface RuntimeOptions extends ScopeOptions {
  tools: ToolSet | readonly (Tool | ToolPackage)[];
  /** Where `config` came from, as `loadConfig` gives it. */
  layers?: readonly Layer[];
  /** A scope to use as it is, such as a child agent's, in place of one made from the other options. */
  scope?: Scope;
}

/** Something that outlives one call, such as a browser. */
export interface Service {
  close(): void | Promise<void>;
  /** True while it has work of its own, which keeps an idle keeper process alive. */
  readonly busy?: boolean;
}

/** A workspace, a policy and a set of tools, with everything that their calls leave running. */
export class Runtime {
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

  /** Aborts when the runtime closes. */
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

  /** The one service with this key, made on first use and closed with the runtime. */
  service<S extends Service>(key: string, create: () => S): S {
    this.signal.throwIfAborted();
    if (!this.#services.has(key)) this.#services.set(key, create());
    return this.#services.get(key) as S;
  }

  /** The service with this key, if a call has already made it. */
  runningService<S extends Service>(key: string): S | undefined {
    return this.#services.get(key) as S | undefined;
  }

  /** Cancels every call, then ends every service and child process. */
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
}

function toolSetOf(items: readonly (Tool | ToolPackage)[]): ToolSet {
  const own = packageOf("custom", "Your own tools", items.filter((item) => "call" in item));
  return new ToolSet([...items.filter((item): item is ToolPackage => !("call" in item)), own]);
}
