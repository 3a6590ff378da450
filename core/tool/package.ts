import type { Asset } from "../host/assets.ts";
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
}

/** A package of tools that are already loaded. */
export function packageOf(name: string, summary: string, tools: readonly Tool[]): ToolPackage {
  return { name, summary, tools: Object.fromEntries(tools.map((tool) => [tool.name, () => Promise.resolve(tool)])) };
}
