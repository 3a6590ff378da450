import { COMPONENTS, extensionOf, EXTENSIONS, languageOf } from "../../core/kit/syntax.ts";
import { mergeConfig, type Settings, ToolError } from "../../core/kit/tool.ts";

/** A language server: how to start it, and how it departs from the protocol's plain reading. */
export interface ServerSpec {
  name: string;
  command: readonly string[];
  extensions: readonly string[];
  language_id?: string;
  /** A change to one of these restarts the server. */
  root_markers: readonly string[];
  env?: Record<string, string>;
  initialization_options?: Record<string, unknown>;
  settings?: Record<string, unknown>;
  install: string;
  /** Other files whose change restarts it. */
  manifests?: readonly string[];
  /** The root is the nearest marked folder, where it would be the outermost. */
  nearestRoot?: boolean;
  /** It knows every file of the project: always, or when the root holds one of these files. */
  indexes?: true | readonly string[];
  /** How many files are opened for it because they mention a name. */
  maxMentions?: number;
  /** Kinds of file that it does not serve, but whose code can use its symbols. */
  usedBy?: readonly string[];
  /** It finds the project of any file that is opened, inside its root or not. */
  findsProjects?: boolean;
  /** It answers about a file that is not open. */
  readsDisk?: boolean;
  /** It renames only in the files that its config includes, though it finds references in all that are open. */
  renamesOnlyIncluded?: boolean;
  /** It answers early and partly, until it logs this. */
  readyLog?: RegExp;
  /** It says when it is idle, with `experimental/serverStatus`. */
  reportsStatus?: boolean;
  /** It indexes a file only while checking it. */
  indexesOnCheck?: boolean;
  /** It loads a new or changed file's package only when it is asked about that file. */
  loadsOnDemand?: boolean;
  /** Initialization options that depend on the project's files. */
  optionsFor?(files: string[]): Record<string, unknown>;
  /** The progress token of the compiler that it runs after a save. */
  saveCheck?: RegExp;
  /** At a use of an imported name it would only add an alias. */
  renamesAtDefinition?: boolean;
  /** It refuses by itself to rename into a name that is taken. */
  findsConflicts?: boolean;
  /** It updates imports for a new file name, and silently does nothing for a new folder. */
  movesInPlace?: boolean;
  /** It organizes imports by this command, and offers no action for it. */
  organizeCommand?: string;
}

export const SCRIPTS: readonly string[] = [...EXTENSIONS.typescript, ...EXTENSIONS.tsx, ...EXTENSIONS.javascript];
export const NODE_MARKERS = ["tsconfig.json", "jsconfig.json", "package.json"];
const USING_SCRIPTS = [...COMPONENTS, "astro", "marko", "gjs", "gts", "coffee"];

const TYPESCRIPT = {
  usedBy: USING_SCRIPTS,
  findsProjects: true,
  extensions: SCRIPTS,
  root_markers: NODE_MARKERS,
  manifests: ["tsconfig.base.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock"],
  indexes: ["tsconfig.json", "jsconfig.json"],
  renamesAtDefinition: true,
  install: "npm install -g typescript-language-server typescript@6",
};

const PYTHON = {
  extensions: EXTENSIONS.python,
  root_markers: ["pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"],
  manifests: ["uv.lock", "poetry.lock"],
  nearestRoot: true,
  usedBy: ["pyx", "pxd", "ipynb"],
  renamesOnlyIncluded: true,
  // Without this, tests do not find a package that lies in src/ unless it is installed.
  settings: { python: { analysis: { autoSearchPaths: true } } },
  indexes: true,
  readyLog: /Found \d+ source file|No source files found/,
  install: "npm install -g pyright",
} as const;

/** For one file, the first that is installed and starts is used. */
const BUILT_IN: readonly ServerSpec[] = [
  {
    name: "deno",
    command: ["deno", "lsp"],
    extensions: SCRIPTS,
    root_markers: ["deno.json", "deno.jsonc"],
    usedBy: USING_SCRIPTS,
    env: { DENO_NO_UPDATE_CHECK: "1" },
    indexes: true,
    renamesAtDefinition: true,
    initialization_options: { enable: true },
    settings: {
      deno: { enable: true, lint: false, cacheOnSave: false, suggest: { imports: { autoDiscover: false } } },
    },
    install: "npm install -g deno",
  },
  {
    ...TYPESCRIPT,
    name: "typescript-language-server",
    command: ["typescript-language-server", "--stdio"],
    // The syntax server would answer from one file while the project loads.
    initialization_options: { disableAutomaticTypingAcquisition: true, tsserver: { useSyntaxServer: "never" } },
  },
  {
    ...TYPESCRIPT,
    name: "tsc",
    command: ["tsc", "--lsp", "--stdio"],
    settings: { typescript: { disableAutomaticTypeAcquisition: true } },
  },
  {
    ...PYTHON,
    name: "pyright",
    command: ["pyright-langserver", "--stdio"],
    organizeCommand: "pyright.organizeimports",
  },
  {
    ...PYTHON,
    name: "basedpyright",
    command: ["basedpyright-langserver", "--stdio"],
    install: "pip install basedpyright",
  },
  {
    name: "gopls",
    command: ["gopls"],
    extensions: EXTENSIONS.go,
    root_markers: ["go.work", "go.mod"],
    indexes: true,
    maxMentions: 0,
    usedBy: ["templ"],
    readsDisk: true,
    findsConflicts: true,
    loadsOnDemand: true,
    initialization_options: { pullDiagnostics: true },
    install: "go install golang.org/x/tools/gopls@latest",
  },
  {
    name: "rust-analyzer",
    command: ["rust-analyzer"],
    extensions: EXTENSIONS.rust,
    root_markers: ["Cargo.toml", "rust-project.json"],
    env: { RUSTUP_AUTO_INSTALL: "0" },
    indexes: true,
    maxMentions: 0,
    initialization_options: { cachePriming: { enable: false } },
    readsDisk: true,
    reportsStatus: true,
    movesInPlace: true,
    saveCheck: /flycheck/,
    install: "rustup component add rust-analyzer rust-src",
  },
  {
    name: "clangd",
    command: ["clangd", "--log=error", "--limit-references=0"],
    extensions: [...EXTENSIONS.c, ...EXTENSIONS.cpp],
    root_markers: ["compile_commands.json", "compile_flags.txt", ".clangd", "CMakeLists.txt"],
    indexes: ["compile_commands.json", "build/compile_commands.json"],
    usedBy: ["m", "mm", "ino", "cuh", "inl", "tpp", "cppm", "ixx"],
    maxMentions: 40,
    indexesOnCheck: true,
    // With no flags to go by it reads a header as C++, whose functions are then not those of the C files.
    optionsFor: (files) => {
      const languages = new Set(files.map((path) => extensionOf(path) === "h" ? undefined : languageOf(path)));
      return languages.has("c") && !languages.has("cpp") ? { fallbackFlags: ["-xc"] } : {};
    },
    install: "apt install clangd (or: brew install llvm)",
  },
  {
    name: "jdtls",
    command: ["jdtls"],
    extensions: EXTENSIONS.java,
    root_markers: ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle"],
    usedBy: ["kt", "kts", "scala", "groovy"],
    install: "brew install jdtls",
  },
  {
    name: "bash-language-server",
    command: ["bash-language-server", "start"],
    extensions: EXTENSIONS.bash,
    root_markers: [],
    install: "npm install -g bash-language-server",
  },
];

const LANGUAGE_IDS: [string, readonly string[]][] = [
  ["javascriptreact", ["jsx"]],
  ["typescriptreact", EXTENSIONS.tsx],
  ["shellscript", EXTENSIONS.bash],
  ...Object.entries(EXTENSIONS),
];

export function languageId(spec: ServerSpec, path: string): string {
  const extension = extensionOf(path);
  return spec.language_id ?? LANGUAGE_IDS.find(([, all]) => all.includes(extension))?.[0] ?? extension;
}

export function serves(spec: ServerSpec, path: string): boolean {
  return spec.extensions.includes(extensionOf(path));
}

/** Every server in order of preference: those that the config adds come first. */
export function knownServers({ lsp }: Settings): ServerSpec[] {
  const configured = lsp?.servers ?? {};
  const added = Object.entries(configured).filter(([name]) => !BUILT_IN.some((it) => it.name === name));
  const specs = added.map(([name, { command, extensions }]): ServerSpec => {
    if (command && extensions) return { name, command, extensions, root_markers: [], install: `install ${command[0]}` };
    throw new ToolError(
      "invalid_config",
      `lsp.servers.${name} needs command and extensions. The built-in names are ${
        BUILT_IN.map((it) => it.name).join(", ")
      }.`,
    );
  });
  return [...specs, ...BUILT_IN].filter(({ name }) => configured[name]?.enabled !== false).map((spec) => {
    const merged = mergeConfig(spec, configured[spec.name] ?? {});
    return { ...merged, extensions: merged.extensions.map((it) => it.replace(/^\*?\./, "").toLowerCase()) };
  });
}
