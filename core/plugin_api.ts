import * as z from "zod";
import * as core from "./mod.ts";

/** What a plugin's default export is called with. */
export type PluginApi = typeof core & { z: typeof z };

export const PLUGIN_API: PluginApi = { ...core, z };
