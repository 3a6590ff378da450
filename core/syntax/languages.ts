import { nameOf } from "../os/paths.ts";

export const EXTENSIONS = {
  typescript: ["ts", "mts", "cts"],
  tsx: ["tsx"],
  javascript: ["js", "jsx", "mjs", "cjs"],
  python: ["py", "pyi", "pyw"],
  go: ["go"],
  rust: ["rs"],
  java: ["java"],
  c: ["c", "h"],
  cpp: ["cpp", "cc", "cxx", "c++", "hpp", "hh", "hxx", "ipp", "cu"],
  bash: ["sh", "bash", "bats"],
  csharp: ["cs", "csx"],
  ruby: ["rb", "rake", "gemspec", "ru"],
  php: ["php", "phtml"],
  kotlin: ["kt", "kts"],
  swift: ["swift"],
} as const;

export type Language = keyof typeof EXTENSIONS;

export const LANGUAGES = Object.keys(EXTENSIONS) as Language[];

/** Markup that holds scripts. Only the scripts are parsed. */
export const COMPONENTS = ["vue", "svelte"] as const;

export const MARKDOWN = ["md", "markdown", "mdx"] as const;

/** Programming languages for which there is no grammar. */
export const UNPARSED_EXTENSIONS: readonly string[] = (
  "scala sc ex exs erl hrl hs lhs ml mli fs fsx vb clj cljs cljc lua dart zig nim cr d r jl pl pm groovy gradle m mm " +
  "elm purs res gleam sol v sv vhd vhdl f f90 f95 for pas adb ads cob cbl lisp el scm rkt tcl ps1 psm1 bat zsh fish " +
  "coffee astro marko gjs gts pyx pxd ipynb erb haml razor cshtml jsp sql proto tf nix gd hx odin mojo asm s ino cuh " +
  "inl tpp cppm ixx glsl hlsl wgsl metal vim awk raku apex vala move cairo lean templ"
).split(" ");

const BY_EXTENSION = new Map<string, Language>(
  LANGUAGES.flatMap((language) => EXTENSIONS[language].map((extension) => [extension, language] as const)),
);
const INTERPRETERS: [RegExp, Language][] = [
  [/^#!.*\b(ba|da)?sh\b/, "bash"],
  [/^#!.*\bpython/, "python"],
  [/^#!.*\b(deno|bun)\b/, "typescript"],
  [/^#!.*\bnode\b/, "javascript"],
  [/^#!.*\bruby\b/, "ruby"],
  [/^#!.*\bphp\b/, "php"],
];
const SCRIPT_LANGUAGE = /<script\b(?:[^>"']|"[^"]{0,500}"|'[^']{0,500}'){0,500}?\slang=["']?(tsx|ts|typescript)\b/;
const CPP_ONLY = /^[ \t]*(namespace\b[\w: ]*\s*\{|template\s*<|class\s+\w|(public|private):|#include <\w+>)|\bstd::/m;

/** In lower case, without the dot. */
export function extensionOf(path: string): string {
  return /.\.([^.]+)$/.exec(nameOf(path))?.[1].toLowerCase() ?? "";
}

export function isComponent(path: string): boolean {
  return (COMPONENTS as readonly string[]).includes(extensionOf(path));
}

export function isMarkdown(path: string): boolean {
  return (MARKDOWN as readonly string[]).includes(extensionOf(path));
}

/** A file's language. The text settles a `.h` file, a component's scripts, and a script that has no extension. */
export function languageOf(path: string, text = ""): Language | undefined {
  const extension = extensionOf(path);
  if (extension === "h" && CPP_ONLY.test(text)) return "cpp";
  if (isComponent(path)) {
    const named = SCRIPT_LANGUAGE.exec(text)?.[1];
    return !named ? "javascript" : named === "tsx" ? "tsx" : "typescript";
  }
  return extension ? BY_EXTENSION.get(extension) : INTERPRETERS.find(([shebang]) => shebang.test(text))?.[1];
}
