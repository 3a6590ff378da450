import { ToolError } from "../base/error.ts";
import type { Scope } from "../policy/scope.ts";
import type { Declaration } from "./declaration.ts";
import { type Proxies, PROXY_SEPARATOR, type ToolPackage } from "./package.ts";
import { readStates, type ToolStates } from "./states.ts";
import type { Tool } from "./tool.ts";

export interface ResolvedTool {
  tool: Tool;
  declaration: Declaration;
}

export interface PluginPlace {
  home: string;
  workspace: string;
}

export interface PluginReport {
  name: string;
  path: string;
  tools: string[];
  /** Why it was skipped. */
  problem?: string;
}

export type PluginLoader = (tools: ToolSet, place: PluginPlace) => Promise<PluginReport[]>;

/** The tools that a runtime knows, loaded one at a time. */
export class ToolSet {
  /** Where plugins are looked for. A runtime sets it to its own. */
  place?: PluginPlace;
  readonly #packages: ToolPackage[] = [];
  readonly #owners = new Map<string, ToolPackage>();
  readonly #declarations: Map<string, Declaration>;
  readonly #loaded = new Map<string, Tool>();
  readonly #pluginLoader?: PluginLoader;
  #plugins?: Promise<PluginReport[]>;

  /** `declarations` are those that the build computed ahead. Any other is derived from its tool. */
  constructor(packages: readonly ToolPackage[], declarations: readonly Declaration[] = [], plugins?: PluginLoader) {
    this.#pluginLoader = plugins;
    this.#declarations = new Map(declarations.map((declaration) => [declaration.name, declaration]));
    for (const toolPackage of packages) this.add(toolPackage);
  }

  get packages(): readonly ToolPackage[] {
    return this.#packages;
  }

  get names(): string[] {
    return [...this.#owners.keys()];
  }

  /** Adds all of a package, or nothing if one of its names is taken. */
  add(toolPackage: ToolPackage, declarations: readonly Declaration[] = []): void {
    const names = Object.keys(toolPackage.tools);
    const taken = names.find((name) => this.#owners.has(name));
    if (taken) {
      const owner = this.#owners.get(taken)!.name;
      throw new ToolError("name_clash", `The package ${owner} already has a tool named ${taken}. Rename yours.`);
    }
    this.#packages.push(toolPackage);
    for (const name of names) this.#owners.set(name, toolPackage);
    for (const declaration of declarations) this.#declarations.set(declaration.name, declaration);
  }

  /** Adds the plugins, once. It is put off until a name is unknown or all tools are wanted, so most runs never do it. */
  async plugins(): Promise<PluginReport[]> {
    return this.#pluginLoader && this.place ? await (this.#plugins ??= this.#pluginLoader(this, this.place)) : [];
  }

  /** Whether there is such a tool, a plugin's included. */
  async has(name: string): Promise<boolean> {
    if (!this.#owners.has(name) && !name.includes(PROXY_SEPARATOR)) await this.plugins();
    return this.#owners.has(name);
  }

  /** The tools of other servers, if this scope may use them. */
  async proxies(scope: Scope): Promise<Proxies | undefined> {
    const proxies = this.#proxyOwner?.proxies;
    return proxies && !this.whyDisabled(proxies.gate, scope) ? await proxies.load() : undefined;
  }

  get #proxyOwner(): ToolPackage | undefined {
    return this.#packages.find(({ proxies }) => proxies && this.#owners.has(proxies.gate));
  }

  /** The tool, if it exists and this scope may call it. */
  async resolve(name: string, scope: Scope): Promise<ResolvedTool> {
    const proxied = await this.has(name) ? undefined : await this.#proxied(name, scope);
    const reason = this.whyDisabled(name, scope);
    if (reason) throw new ToolError("tool_disabled", `The tool ${name} is disabled ${reason}`);
    return proxied ?? { tool: await this.load(name), declaration: await this.declaration(name) };
  }

  async #proxied(name: string, scope: Scope): Promise<ResolvedTool> {
    const owner = name.includes(PROXY_SEPARATOR) ? this.#proxyOwner : undefined;
    const tool = (await owner?.proxies?.load())?.tool(name, scope);
    if (!owner || !tool) throw await this.unknown(name, this.names);
    const { declare } = await import("./declare.ts");
    return { tool, declaration: { ...declare(tool, owner.name), gate: owner.proxies!.gate } };
  }

  async load(name: string): Promise<Tool> {
    if (!this.#loaded.has(name)) this.#loaded.set(name, await this.#owners.get(name)!.tools[name]());
    return this.#loaded.get(name)!;
  }

  async declaration(name: string): Promise<Declaration> {
    if (!this.#declarations.has(name)) {
      const { declare } = await import("./declare.ts");
      this.#declarations.set(name, declare(await this.load(name), this.#owners.get(name)!.name));
    }
    return this.#declarations.get(name)!;
  }

  /** The declaration, if it needs no loading. */
  knownDeclaration(name: string): Declaration | undefined {
    return this.#declarations.get(name);
  }

  declarations(names: readonly string[] = this.names): Promise<Declaration[]> {
    return Promise.all(names.map((name) => this.declaration(name)));
  }

  /** Those of the names that this scope may call. */
  enabled(scope: Scope, names: readonly string[] = this.names): string[] {
    const states = readStates(scope.home);
    return names.filter((name) => !this.whyDisabled(name, scope, states));
  }

  /** How a tool came to be disabled and how to undo that, or `undefined` if it is enabled. */
  whyDisabled(name: string, scope: Scope, states: ToolStates = readStates(scope.home)): string | undefined {
    const gate = this.#owners.has(name) ? name : this.#proxyOwner!.proxies!.gate;
    for (const key of [this.#owners.get(gate)!.name, gate, name]) {
      if (scope.settings.tools[key] === false) return `by tools.${key} in the config.`;
      if (states[key] === false) return `by its saved state. The user can run: hanzo tools enable ${key}`;
    }
    if (scope.tools && !scope.tools.has(gate)) return "here: it is not among the tools chosen for this run.";
  }

  async unknown(name: string, choices: Iterable<string>): Promise<ToolError> {
    const { didYouMean } = await import("../base/nearest.ts");
    const message = `There is no tool named "${name.slice(0, 100)}"${didYouMean(name, choices)}. ` +
      "tool_search and `hanzo tools list` show what there is.";
    return new ToolError("unknown_tool", message);
  }
}
