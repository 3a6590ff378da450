import { type Asset, PLATFORM } from "../os/assets.ts";

const IS_LINUX = PLATFORM.startsWith("linux");
const TARGET = IS_LINUX ? `${PLATFORM}-gnu` : PLATFORM;
const PREBUILD = `prebuild-${IS_LINUX ? "Linux" : "macOS"}-${PLATFORM.endsWith("arm64") ? "ARM64" : "X64"}`;

/** ast-grep, with the grammars of TypeScript, TSX and JavaScript inside it. */
export const AST_GREP: Asset = {
  name: "ast-grep.node",
  from: "@ast-grep/napi",
  package: `@ast-grep/napi-${TARGET}`,
  path: `ast-grep-napi.${TARGET}.node`,
};

/** ast-grep as a program. It is built with a newer compiler than the library, and searches faster. */
export const AST_GREP_PROGRAM: Asset = {
  name: "ast-grep",
  from: "@ast-grep/cli",
  package: `@ast-grep/cli-${TARGET}`,
  path: "ast-grep",
};

export function grammarAsset(language: string): Asset {
  return {
    name: `${language}-grammar.so`,
    from: `@ast-grep/lang-${language}`,
    path: `prebuilds/${PREBUILD}/parser.so`,
  };
}

export const SEPARATE_GRAMMARS = [
  "python",
  "go",
  "rust",
  "java",
  "c",
  "cpp",
  "bash",
  "csharp",
  "ruby",
  "php",
  "kotlin",
  "swift",
] as const;

/** What a package that parses code lists under `assets`. */
export const SYNTAX_ASSETS: readonly Asset[] = [AST_GREP, ...SEPARATE_GRAMMARS.map(grammarAsset)];
