// What a `package.ts` needs. It loads at every start.
export { type Asset, assetPath, largeAssetPath, PLATFORM } from "../os/assets.ts";
export { RIPGREP } from "../os/ripgrep.ts";
export { activeShell, chosenShell, forcedShell, SHELL_NAMES, type ShellName, shellNamed } from "../os/user_shell.ts";
export { AST_GREP_PROGRAM, SYNTAX_ASSETS } from "../syntax/assets.ts";
export {
  ALL_PERMISSIONS,
  definePackage,
  type Proxies,
  PROXY_SEPARATOR,
  RUNS_PROGRAMS,
  type ToolPackage,
  USUAL_PERMISSIONS,
} from "../tool/package.ts";
export { PDF_CHARACTER_MAPS } from "../services/documents/asset.ts";
