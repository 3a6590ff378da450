// `deno bundle` has no aliases or defines, so these edits follow it. Each saves time at start-up or in every call.
import { SDK_CORE_FILE, SDK_REVISION_BUILDER, withLazySchemas } from "./lazy_schemas.ts";

export const SDK_SHIMS = "@modelcontextprotocol/server/_shims";

interface Patch {
  purpose: string;
  find: RegExp;
  replace: string | ((found: string, offset: number) => string);
}

/** What each of the SDK's strict schemas for a message implies about its keys. */
const MESSAGE_SHAPES: Record<string, string> = {
  Request: "value?.method !== undefined && value.id !== undefined",
  Notification: "value?.method !== undefined && value.id === undefined",
  ResultResponse: "value?.result !== undefined",
  ErrorResponse: "value?.error !== undefined",
};

const PATCHES: Patch[] = [
  {
    purpose: "give the MCP SDK its web shims",
    find: new RegExp(`"${SDK_SHIMS}"`, "g"),
    replace: '"./sdk_shims.js"',
  },
  { purpose: "build the MCP SDK's schemas lazily", find: SDK_CORE_FILE, replace: withLazySchemas },
  { purpose: "do the same for each protocol revision", find: SDK_REVISION_BUILDER, replace: withLazySchemas },
  // The SDK asks each message what it is many times, and each time runs a whole schema.
  ...Object.entries(MESSAGE_SHAPES).map(([kind, implied]) => ({
    purpose: `check a JSON-RPC ${kind} once, and other messages not at all`,
    find: new RegExp(`(?<=isJSONRPC${kind}\\d* = )\\(value\\) => (.*);`, "g"),
    replace: `((valid) => (value) => ${implied} && (valid.has(value) || $1 && !!valid.add(value)))(new WeakSet());`,
  })),
  {
    purpose: "keep `ignore` from touching `process` to look for Windows",
    find: /typeof process !== "undefined" && process\.platform === "win32"(?=\s*\) \{\s*setupWindows)/g,
    replace: "false",
  },
  {
    purpose: "load `node:module` only once a package calls `require`",
    find: /import ?\{ ?createRequire as (__deno_internal_createRequire) ?\} ?from ?"node:module";/g,
    replace: 'const $1 = (url) => (name) => process.getBuiltinModule("node:module").createRequire(url)(name);',
  },
  {
    purpose: "leave out zod's translations",
    find: /__export\((locales_exports\d*), \{[^}]*?(en: \(\) => \w+)[^}]*\}\);/g,
    replace: "__export($1, { $2 });",
  },
];

export function patchAll(files: string[]): void {
  const unused = new Set(PATCHES);
  for (const file of files) {
    let code = Deno.readTextFileSync(file);
    for (const patch of PATCHES) {
      if (code.search(patch.find) !== -1) unused.delete(patch);
      code = code.replace(patch.find, patch.replace as string);
    }
    Deno.writeTextFileSync(file, code);
  }
  for (const { purpose } of unused) {
    throw new Error(`The bundle has changed, and the edit to ${purpose} no longer fits.`);
  }
}
