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
} as const;

export type Language = keyof typeof EXTENSIONS;

export const LANGUAGES = Object.keys(EXTENSIONS) as Language[];

const BY_EXTENSION = new Map<string, Language>(
  LANGUAGES.flatMap((language) => EXTENSIONS[language].map((extension) => [extension, language] as const)),
);
const INTERPRETERS: [RegExp, Language][] = [
  [/^#!.*\b(ba|da)?sh\b/, "bash"],
  [/^#!.*\bpython/, "python"],
  [/^#!.*\b(deno|bun)\b/, "typescript"],
  [/^#!.*\bnode\b/, "javascript"],
];
const CPP_ONLY = /^[ \t]*(namespace\b[\w: ]*\s*\{|template\s*<|class\s+\w|(public|private):|#include <\w+>)|\bstd::/m;

/** In lower case, without the dot. */
export function extensionOf(path: string): string {
  return /.\.([^.]+)$/.exec(nameOf(path))?.[1].toLowerCase() ?? "";
}

/** A file's language. The text settles a `.h` file, and a script that has no extension. */
export function languageOf(path: string, text = ""): Language | undefined {
  const extension = extensionOf(path);
  if (extension === "h" && CPP_ONLY.test(text)) return "cpp";
  return extension ? BY_EXTENSION.get(extension) : INTERPRETERS.find(([shebang]) => shebang.test(text))?.[1];
}
