// `deno bundle` has no aliases or defines, so these edits follow it. Most save time at start-up.

export const SDK_SHIMS = "@modelcontextprotocol/server/_shims";

/** One of the SDK's source files, as the bundler prints it under a comment with its path. */
const SDK_CORE_FILE = /^\/\/ \S*node_modules\/@modelcontextprotocol\/core\/.*\n(?:(?!\/\/ \S*node_modules\/).*\n)*/gm;

/** The function that makes all the schemas of one protocol revision, at its first message. */
const SDK_REVISION_BUILDER = /^function build(?:\$\d+)?\d*\(\) \{\n {2}const \w+Schema.*\n(?:(?!\}).*\n)*/gm;

/** `var NameSchema = …;` at the top level or `const` in a function, on one line or closed at its own indentation. */
const SCHEMA = /^( {2}|)(var|const) (\w+Schema[$\d]*) = (.*|.*[^;\n]\n(?:\1[ })\]].*\n)*?\1[})\]].*);$/gm;

const LAZY_SCHEMA = `function lazySchema(make) {
  let schema;
  const real = () => schema ??= make();
  return new Proxy({}, {
    get: (_, key) => real()[key],
    has: (_, key) => key in real(),
    set: (_, key, value) => Reflect.set(real(), key, value),
    getPrototypeOf: () => Object.getPrototypeOf(real()),
  });
}
`;

interface Patch {
  purpose: string;
  find: RegExp;
  replace: string | ((found: string, offset: number) => string);
  /** A looser sign of a place that needs the edit. One that is left afterwards fails the build. */
  missed: RegExp;
}

export const PATCHES: Patch[] = [
  {
    purpose: "give the MCP SDK its web shims",
    find: new RegExp(`"${SDK_SHIMS}"`, "g"),
    replace: '"./sdk_shims.js"',
    missed: /@modelcontextprotocol\/server\/_shims/,
  },
  {
    purpose: "build the MCP SDK's schemas lazily",
    find: SDK_CORE_FILE,
    replace: withLazySchemas,
    missed: /^var (?:JSONRPCMessage|CallToolResult)Schema[$\d]* = (?!lazySchema)/m,
  },
  {
    purpose: "do the same for each protocol revision",
    find: SDK_REVISION_BUILDER,
    replace: withLazySchemas,
    missed: /^ +const \w+(?:Request|Result|Notification)Schema[$\d]* = (?!lazySchema)/m,
  },
  {
    purpose: "keep `ignore` from touching `process` to look for Windows",
    find: /typeof process !== "undefined" && process\.platform === "win32"(?=\s*\) \{\s*setupWindows)/g,
    replace: "false",
    missed: /\bprocess\.\w[^{};]*\{\s*setupWindows/,
  },
  {
    // A real `require` would also load an optional package from any folder above the bundle, such as /tmp.
    purpose: "give packages a `require` that knows only Node's own modules",
    find: /import ?\{ ?createRequire as (__deno_internal_createRequire) ?\} ?from ?"node:module";/g,
    replace: `const $1 = () => (name) => {
      const found = process.getBuiltinModule(name);
      if (found) return found;
      throw Object.assign(new Error("Cannot find module '" + name + "'"), { code: "MODULE_NOT_FOUND" });
    };`,
    missed: /\bas __deno_internal_createRequire/,
  },
  {
    purpose: "leave out zod's translations",
    find: /__export\((locales_exports\d*), \{[^}]*?(en: \(\) => \w+)[^}]*\}\);/g,
    replace: "__export($1, { $2 });",
    missed: /\(locales_exports\d*, (?!\{ en: \(\) => \w+ \})/,
  },
];

export function patchAll(files: string[]): void {
  const patched = applyPatches(files.map((file) => Deno.readTextFileSync(file)));
  files.forEach((file, index) => Deno.writeTextFileSync(file, patched[index]));
}

/** Throws unless each edit fits somewhere, and everywhere that it should. */
export function applyPatches(chunks: string[], patches: Patch[] = PATCHES): string[] {
  return patches.reduce((before, { purpose, find, replace, missed }) => {
    const after = before.map((code) => code.replace(find, replace as string));
    const left = after.map((code) => missed.exec(code)?.[0]).find(Boolean);
    if (!left && after.some((code, index) => code !== before[index])) return after;
    throw new Error(`The bundle has changed, and the edit to ${purpose} no longer fits${left ? ` at: ${left}` : "."}`);
  }, chunks);
}

/** Makes each schema build itself on first use. Building them all is a quarter of the server's start. */
function withLazySchemas(source: string, offset: number): string {
  const name = `lazySchema${offset}`;
  const lazy = source.replace(SCHEMA, `$1$2 $3 = ${name}(() => $4);`);
  const eager = /^ {0,2}(?:var|const) \w+Schema[$\d]* = (?!lazySchema)/m.exec(lazy);
  if (eager) throw new Error(`The MCP SDK has changed, and this schema cannot be made lazy: ${eager[0]}`);
  return LAZY_SCHEMA.replace("lazySchema", name) + lazy;
}
