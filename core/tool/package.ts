import type { ConfigSection } from "../config/package_sections.ts";
import type { Asset } from "../os/assets.ts";
import { PERMISSION_KINDS, type PermissionKind } from "../os/deno_permissions.ts";
import type { Scope } from "../policy/scope.ts";
import type { Content } from "./content.ts";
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
  /** The config keys that it owns. */
  readonly config?: Readonly<Record<string, ConfigSection>>;
  /** The Deno permissions that its tools can need. A process gives up those that no enabled tool needs. */
  readonly permissions?: readonly PermissionNeed[];
  /** The same for single tools, in place of the package's. */
  readonly toolPermissions?: Readonly<Record<string, readonly PermissionNeed[]>>;
  /** The words for `--tools` that take it in, such as `default`. */
  readonly bundles?: readonly string[];
  /** For a bundle that takes in only some of its tools: which. */
  readonly bundledTools?: Readonly<Record<string, readonly string[]>>;
  /** A tool of its own that calls any other. Where that one is chosen, every enabled tool is callable. */
  readonly gateway?: string;
  /** Tools that stay callable but are left out of listings, such as the shells that are not in use. */
  unlisted?(): Promise<readonly string[]>;
  /** Its MCP resources and prompts. They are offered where `gate` can be called, or without one, any of its tools. */
  readonly content?: { gate?: string; load(context: ToolContext): Promise<readonly Content[]> };
  /** Tools that are known only at run time. They can be called only where the tool named by `gate` can. */
  readonly proxies?: { gate: string; load(): Promise<Proxies> };
}

/** A kind ending in `?` is needed only where the policy allows it: writing the user's files, or the open network. */
export type PermissionNeed = PermissionKind | "write?" | "net?";

/** Starting a program takes `write` too, to unpack it or to probe the sandbox. */
export const RUNS_PROGRAMS: readonly PermissionNeed[] = ["run", "write"];
/** What a package gets that states no permissions, as a plugin does not. */
export const USUAL_PERMISSIONS: readonly PermissionNeed[] = [...RUNS_PROGRAMS, "ffi", "net?"];
/** For a package that also reaches servers that the user configured, which it may with the network off. */
export const ALL_PERMISSIONS: readonly PermissionNeed[] = PERMISSION_KINDS;

/** Declares a package with all that is its own. It loads at every start, so it holds only names and lazy imports. */
export function definePackage(toolPackage: ToolPackage): ToolPackage {
  return toolPackage;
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
