// @ts-nocheck: some of these packages hold only programs, and no module.

/** Never called. Deno installs only what a program imports, and the library reads these packages' files as assets. */
export const ASSET_PACKAGES = (): unknown[] => [
  import("@ast-grep/cli"),
  import("@ast-grep/lang-bash"),
  import("@ast-grep/lang-c"),
  import("@ast-grep/lang-cpp"),
  import("@ast-grep/lang-csharp"),
  import("@ast-grep/lang-go"),
  import("@ast-grep/lang-java"),
  import("@ast-grep/lang-kotlin"),
  import("@ast-grep/lang-php"),
  import("@ast-grep/lang-python"),
  import("@ast-grep/lang-ruby"),
  import("@ast-grep/lang-rust"),
  import("@ast-grep/lang-swift"),
  import("@ast-grep/napi"),
  import("@vscode/ripgrep"),
  import("jq-wasm"),
  import("onnxruntime-node"),
  import("onnxruntime-web"),
  import("pdfjs-dist"),
  import("playwright-core"),
  import("sqlite-vec"),
];
