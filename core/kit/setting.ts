// Declaring a package's config section.
export type { PackageConfig } from "../config/package_sections.ts";
export { setting } from "../config/setting.ts";
