import { useSections } from "../core/config/package_sections.ts";
import { readManifest } from "../core/os/assets.ts";
import type { Declaration } from "../core/tool/declaration.ts";
import type { ToolPackage } from "../core/tool/package.ts";
import { type PluginLoader, ToolSet } from "../core/tool/tool_set.ts";
import { agent } from "./agent/package.ts";
import { browser } from "./browser/package.ts";
import { computer } from "./computer/package.ts";
import { config } from "./config/package.ts";
import { database } from "./database/package.ts";
import { discovery } from "./discovery/package.ts";
import { editor } from "./editor/package.ts";
import { fs } from "./fs/package.ts";
import { interaction } from "./interaction/package.ts";
import { jupyter } from "./jupyter/package.ts";
import { llm } from "./llm/package.ts";
import { lsp } from "./lsp/package.ts";
import { mcp } from "./mcp/package.ts";
import { memory } from "./memory/package.ts";
import { reasoning } from "./reasoning/package.ts";
import { refactor } from "./refactor/package.ts";
import { shell } from "./shell/package.ts";
import { todo } from "./todo/package.ts";
import { vector } from "./vector/package.ts";

/** Every built-in package. Its order is that of every listing. */
export const PACKAGES: readonly ToolPackage[] = [
  fs,
  shell,
  editor,
  lsp,
  refactor,
  browser,
  computer,
  llm,
  interaction,
  todo,
  reasoning,
  database,
  config,
  mcp,
  agent,
  jupyter,
  memory,
  vector,
  discovery,
];

useSections(PACKAGES.map(({ config }) => config));

export function createToolSet(plugins?: PluginLoader): ToolSet {
  return new ToolSet(PACKAGES, readManifest()?.declarations as Declaration[] | undefined, plugins);
}
