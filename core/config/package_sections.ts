import type { ZodMiniType } from "zod/mini";

/** A config key that a package owns. */
export interface ConfigSection {
  /** Loaded only for a file that has the key. */
  schema(): Promise<ZodMiniType>;
  /** Whether a later entry of the section replaces an earlier one whole. Otherwise they merge, field by field. */
  replaces?(entry: Record<string, unknown>): boolean;
}

/** The packages' part of `Config`. Each package's `config.ts` adds its keys, by augmenting this interface. */
// deno-lint-ignore no-empty-interface
export interface PackageConfig {}

let sections: ReadonlyMap<string, ConfigSection> | undefined;

/** The catalog calls this, since one file holds every package's section whichever tools a program uses. */
export function useSections(owned: readonly (Readonly<Record<string, ConfigSection>> | undefined)[]): void {
  sections = new Map(owned.flatMap((it) => Object.entries(it ?? {})));
}

/** By key. `undefined` in a program that has loaded core and no package. */
export function packageSections(): ReadonlyMap<string, ConfigSection> | undefined {
  return sections;
}
