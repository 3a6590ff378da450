// One of the two modules that know which form is running: this one starts hanzo again.
import { ToolError } from "../base/error.ts";
import { readManifest } from "./assets.ts";
import { type Environment, OWN_VARIABLES, STASH_PREFIX, userEnvironment } from "./environment.ts";
import { parentOf, realEntryPath } from "./paths.ts";

export interface SelfCommand {
  program: string;
  args: string[];
  env: Environment;
  exactEnv: true;
}

/** The hidden first argument that runs a `*.entry.ts` module in place of a command. */
export const ENTRY_ARGUMENT = "__entry";
/** Nothing in the user's folder may configure the Deno that runs the bundle. */
const ISOLATION = ["--no-config", "--no-lock", "--no-npm", "--no-remote", "--no-prompt"];
/** Without the last, `mcp --http` would print a notice of Deno's at its first request. */
export const DENO_FLAGS = [
  ...ISOLATION,
  "--unstable-no-legacy-abort",
  // V8 starts with so small a young heap that collecting it took a tenth of the MCP server's start.
  // The parser asks for collections, since they are what frees its syntax trees.
  "--v8-flags=--min-semi-space-size=4,--expose-gc",
];
/** Variables that would change how Deno itself runs. The packed form's header has the same list. */
const UPSETS_DENO = /^(DENO_(?!CERT$)|NODE_(?!EXTRA_CA_CERTS$)|OTEL_DENO)/;

/** Deno would not start with a `~/.npmrc` whose registry is no URL, as when it names a variable that is not set. */
const NO_HOME = "/nonexistent/hanzo";

/** Undoes what kept Deno from the user's home while it started. */
export function restoreHome(): void {
  if (Deno.env.get("HOME") !== NO_HOME) return;
  const home = Deno.env.get(`${STASH_PREFIX}HOME`);
  Deno.env.delete(`${STASH_PREFIX}HOME`);
  if (home === undefined) Deno.env.delete("HOME");
  else Deno.env.set("HOME", home);
}

function upsetsDeno(name: string): boolean {
  return UPSETS_DENO.test(name) || (name === "LD_PRELOAD" && readManifest()?.loader !== undefined);
}

/** Deno, the compiled executable, or the loader that started Deno. Linux marks the name of one that was replaced. */
export function runningProgram(): string {
  return Deno.execPath().replace(/ \(deleted\)$/, "");
}

/** How to start an asset that was built for glibc. On a system without it, that takes hanzo's own loader. */
export function glibcCommand(program: string, args: readonly string[]): { program: string; args: string[] } {
  if (!readManifest()?.loader) return { program, args: [...args] };
  return { program: runningProgram(), args: ["--library-path", parentOf(runningProgram()), program, ...args] };
}

/** Does for the compiled form what the packed form's header does with a flag and a variable. */
export function prepareCompiledForm(): void {
  if (!Deno.build.standalone) return;
  // It ignores --unstable-no-legacy-abort, so Deno would print a notice at the first HTTP request.
  const { warn } = console;
  console.warn = (...words) => String(words[0]).startsWith("Deno.serve: request.signal") ? undefined : warn(...words);
  // Deno trusts only Mozilla's certificates unless told otherwise.
  if (Deno.env.has("DENO_TLS_CA_STORE")) return;
  Deno.env.set("DENO_TLS_CA_STORE", "system,mozilla");
  Deno.env.set(OWN_VARIABLES, "DENO_TLS_CA_STORE");
}

/** Not from inside another compiled program. */
export function canStartSelf(): boolean {
  return !Deno.build.standalone || readManifest() !== undefined;
}

/** What `processes.start` needs to run hanzo with these arguments, such that its `userEnvironment()` is `env`. */
export function selfCommand(args: readonly string[], env: Environment = userEnvironment()): SelfCommand {
  const program = runningProgram();
  const own = Deno.env.get(OWN_VARIABLES)?.split(" ").concat(OWN_VARIABLES) ?? ["DENO_DIR", "DENO_TLS_CA_STORE"];
  const ownValues = Object.entries(Deno.env.toObject())
    .filter(([name]) => own.includes(name) && name !== "HANZO_UNPACKED");
  const stashed = Object.entries(env).map(([name, it]) => [upsetsDeno(name) ? STASH_PREFIX + name : name, it]);
  const command = (first: string[]): SelfCommand => ({
    program,
    args: [...first, ...args],
    env: Object.fromEntries([...stashed, ...ownValues]),
    exactEnv: true,
  });
  const manifest = readManifest();
  if (Deno.build.standalone) {
    if (manifest) return command([]);
    // Starting the executable again would run the other program's own main, perhaps without end.
    throw new ToolError("unavailable", "This tool cannot run inside another compiled program. Use `deno run`.");
  }
  if (manifest) {
    const deno = manifest.loader ? glibcCommand(`${parentOf(program)}/deno`, []).args : [];
    const packed = command([...deno, "run", ...manifest.permissions, ...DENO_FLAGS, `${import.meta.dirname}/main.js`]);
    const home = env.HOME !== undefined && { [`${STASH_PREFIX}HOME`]: env.HOME };
    return { ...packed, env: { ...packed.env, ...home, HOME: NO_HOME } };
  }
  const root = parentOf(parentOf(import.meta.dirname!));
  return command(["run", "-A", "--quiet", `--config=${root}/deno.json`, `${root}/cli/main.ts`]);
}

/** The file that the user runs, or `undefined` from source. The packed form's header says where it lies. */
export function executablePath(): string | undefined {
  if (Deno.build.standalone) return runningProgram();
  const packed = readManifest() && Deno.env.get("HANZO_EXECUTABLE");
  return packed ? realEntryPath(packed, Deno.cwd()) : undefined;
}

/** How to run a `*.entry.ts` module, given its path in the project. Its own arguments are `entryArguments()`. */
export function entryCommand(path: string, args: readonly string[] = [], env?: Environment): SelfCommand {
  return selfCommand([ENTRY_ARGUMENT, path, ...args], env);
}

/** The same command with a young heap of this size. The compiled form's is fixed. */
export function withYoungHeap(command: SelfCommand, megabytes: number): SelfCommand {
  const flags = `--min-semi-space-size=${megabytes},--max-semi-space-size=${megabytes}`;
  return {
    ...command,
    args: command.args.map((arg) => arg.replace(/(?<=^--v8-flags=)--min-semi-space-size=\d+/, flags)),
  };
}

export function entryArguments(): string[] {
  return Deno.args.slice(2);
}
