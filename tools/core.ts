/** Core's API, with every built-in package's section in `Config` and checked by `loadConfig`. */
import "./asset_packages.ts";
import "./catalog.ts";

export * from "../core/mod.ts";
