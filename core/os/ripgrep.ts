import { type Asset, PLATFORM } from "./assets.ts";

export const RIPGREP: Asset = {
  name: "rg",
  from: "@vscode/ripgrep",
  package: `@vscode/ripgrep-${PLATFORM}`,
  path: "bin/rg",
};
