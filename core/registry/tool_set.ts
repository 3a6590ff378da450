import type { Scope } from "../policy/scope.ts";
import type { Declaration } from "../tool/declaration.ts";
import { ToolError } from "../tool/error.ts";
import type { ToolPackage } from "../tool/package.ts";
import type { Tool } from "../tool/tool.ts";
import { readStates, type ToolStates } from "./states.ts";

export interface ResolvedTool {
  tool: Tool;
  declaration: Declaration;
}

/** The tools that a runtime knows, loaded one at a time. */
export class ToolSet {
  readonly #packages: ToolPackage[] = [];
  readonly #owners = new Map<string, ToolPackage>();
  readonly #declarations: Map<string, Declaration>;
  readonly #loaded = new Map<string, Tool>();

  /** `declarations` are those that the build computed ahead. Any other is derived from its tool. */
  constructor(packages: readonly ToolPackage[], declarations: readonly Declaration[] = []) {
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
  add(toolPackage: ToolPackage): void {
    const names = Object.keys(toolPackage.tools);
    const taken = names.find((name) => this.#owners.has(name));
    if (taken) {
      const owner = this.#owners.get(taken)!.name;
      throw new ToolError("name_clash", `The package ${owner} already has a tool named ${taken}. Rename yours.`);
    }
    this.#packages.push(toolPackage);
    for (const name of names) this.#owners.set(name, toolPackage);
  }

  /** The tool, if it exists and this scope may call it. */
  async resolve(name: string, scope: Scope): Promise<ResolvedTool> {
    if (!this.#owners.has(name)) throw await this.unknown(name, this.names);
    const reason = this.whyDisabled(name, scope);
    if (reason) throw new ToolError("tool_disabled", `The tool ${name} is disabled ${reason}`);
    return { tool: await this.load(name), declaration: await this.declaration(name) };
  }

  async load(name: string): Promise<Tool> {
    if (!this.#loaded.has(name)) this.#loaded.set(name, await this.#owners.get(name)!.tools[name]());
    return this.#loaded.get(name)!;
  }

  async declaration(name: string): Promise<Declaration> {
    if (!this.#declarations.has(name)) {
      const { declare } = await import("../tool/declare.ts");
      this.#declarations.set(name, declare(await this.load(name), this.#owners.get(name)!.name));
    }
    return this.#declarations.get(name)!;
  }

  declarations(names: readonly string[] = this.names): Promise<Declaration[]> {
    return Promise.all(names.map((name) => this.declaration(name)));
  }

  /** Those of the names that this scope may call. */
  enabled(scope: Scope, names: readonly string[] = this.names): string[] {
    const states = readStates(scope.home);
    return names.filter((name) => !this.whyDisabled(name, scope, states));
  }

  /** How a tool came to be disabled and how to undo that, or nothing if it is enabled. */
  whyDisabled(name: string, scope: Scope, states: ToolStates = readStates(scope.home)): string | undefined {
    for (const key of [this.#owners.get(name)!.name, name]) {
      if (scope.settings.tools[key] === false) return `by tools.${key} in the config.`;
      if (states[key] === false) return `by its saved state. The user can run: hanzo tools enable ${key}`;
    }
    if (scope.tools && !scope.tools.has(name)) return "here: it is not among the tools chosen for this run.";
  }

  async unknown(name: string, choices: Iterable<string>): Promise<ToolError> {
    const { didYouMean } = await import("../call/nearest.ts");
    const message = `There is no tool named "${name.slice(0, 100)}"${didYouMean(name, choices)}. ` +
      "tool_search and `hanzo tools list` show what there is.";
    return new ToolError("unknown_tool", message);
  }
}
