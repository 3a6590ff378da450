import type { Asset } from "../host/assets.ts";
import type { Scope } from "../policy/scope.ts";
import type { ToolContext } from "./context.ts";
import type { Declaration } from "./declaration.ts";
import type { Tool } from "./tool.ts";

/** A named group of tools. Each loads on first use, so that no command pays for another's libraries. */
export interface ToolPackage {
  readonly name: string;
  readonly summary: string;
  readonly tools: Readonly<Record<string, () => Promise<Tool>>>;
  /** Files that the build embeds for this package. */
  readonly assets?: readonly Asset[];
  /** Tools that stay callable but are left out of listings, such as the shells that are not in use. */
  unlisted?(): Promise<readonly string[]>;
  /** Tools that are known only at run time. They can be called only where the tool named by `gate` can. */
  readonly proxies?: { gate: string; load(): Promise<Proxies> };
}

/** Every proxied tool has this in its name, and no other tool does. */
export const PROXY_SEPARATOR = "__";

export interface Proxies {
  tool(name: string, scope: Scope): Tool | undefined;
  /** Those that can be found now, and why any others cannot. */
  declarations(context: ToolContext): Promise<{ declarations: Declaration[]; problems: string[] }>;
}

/** A package of tools that are already loaded. */
export function packageOf(name: string, summary: string, tools: readonly Tool[]): ToolPackage {
  return { name, summary, tools: Object.fromEntries(tools.map((tool) => [tool.name, () => Promise.resolve(tool)])) };
}
