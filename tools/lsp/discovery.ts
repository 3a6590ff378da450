// Chooses the server, the project root and the program for a file.
import { workspaceTrust } from "../../core/kit/config.ts";
import { childOf, isWithin, parentOf, statIfPresent, userEnvironment } from "../../core/kit/system.ts";
import { isConfined, mergeConfig, type ToolContext } from "../../core/kit/tool.ts";
import { knownServers, NODE_MARKERS, type ServerSpec, serves } from "./servers.ts";

export interface Candidate {
  spec: ServerSpec;
  root: string;
}

const PROJECT_FOLDERS = ["node_modules/.bin", ".venv/bin", "venv/bin"];
/** Installers put programs here, and a desktop client's PATH lacks them. */
const HOME_FOLDERS = ["go/bin", ".cargo/bin", ".deno/bin", ".local/bin"];
/** These say where toolchains are, and hold no secret. */
const TOOLCHAIN_VARIABLES = /^(GO(PATH|ROOT|FLAGS|MODCACHE)|CARGO_HOME|RUSTUP_(HOME|TOOLCHAIN)|VIRTUAL_ENV|JAVA_HOME)$/;
const NO_CARGO_BUILDS = {
  checkOnSave: false,
  cargo: { buildScripts: { enable: false } },
  procMacro: { enable: false },
};

/** The servers that could serve a file, best first. */
export function candidatesFor(context: ToolContext, path: string): Candidate[] {
  const folders = enclosingFolders(context, path);
  const holds = (folder: string, markers: readonly string[]): boolean =>
    markers.some((marker) => statIfPresent(childOf(folder, marker)));
  return knownServers(context.settings).filter((spec) => serves(spec, path)).flatMap((spec) => {
    const marked = folders.filter((folder) => holds(folder, spec.root_markers));
    // Deno would find faults in a Node project, so it serves only what lies nearest to its own config.
    if (
      spec.name === "deno" &&
      marked[0] !== (folders.find((it) => holds(it, [...spec.root_markers, ...NODE_MARKERS])) ?? "")
    ) {
      return [];
    }
    return [{ spec, root: marked.at(spec.nearestRoot ? 0 : -1) ?? folders.at(-1)! }];
  });
}

/** From the file's own folder up to the workspace, or to the allowed folder that holds it. */
function enclosingFolders({ scope }: ToolContext, path: string): string[] {
  const roots = [scope.workspace, ...scope.permissions.allowedPaths];
  const top = roots.find((root) => root !== "/" && root !== path && isWithin(root, path)) ?? parentOf(path);
  const folders = [parentOf(path)];
  while (folders.at(-1) !== top) folders.push(parentOf(folders.at(-1)!));
  return folders;
}

/** The spec as it would start here, with its program's full path. `undefined` if it is not installed. */
export async function locate(context: ToolContext, { spec, root }: Candidate): Promise<ServerSpec | undefined> {
  const { scope, settings, processes } = context;
  const trusted = await workspaceTrust(scope.home, scope.workspace) === "trusted";
  const cautious = !trusted && settings.approval_policy === "untrusted";
  // A project supplies programs only if the user trusts it, or if any command could run there unasked and confined.
  const useProject = trusted || (!cautious && isConfined(scope));
  const inProject = (name: string): string[] =>
    useProject ? [root, scope.workspace].flatMap((it) => PROJECT_FOLDERS.map((bin) => `${it}/${bin}/${name}`)) : [];
  const find = (names: string[]): string | undefined => names.map((it) => processes.find(it)).find(Boolean);
  const environment = userEnvironment();
  const [name, ...args] = spec.command;
  const program = find(
    name.includes("/")
      ? [name]
      : [...inProject(name), name, ...HOME_FOLDERS.map((it) => `${environment.HOME}/${it}/${name}`)],
  );
  if (!program) return undefined;
  const toolchain = Object.fromEntries(Object.entries(environment).filter(([key]) => TOOLCHAIN_VARIABLES.test(key)));
  const pythonPath = spec.name.endsWith("pyright") ? find(inProject("python")) : undefined;
  return {
    ...spec,
    command: [program, ...args],
    env: { ...toolchain, ...spec.env },
    ...pythonPath && { settings: mergeConfig({ python: { pythonPath } }, spec.settings ?? {}) },
    ...cautious && spec.name === "rust-analyzer" && {
      initialization_options: mergeConfig(NO_CARGO_BUILDS, spec.initialization_options ?? {}),
      saveCheck: undefined,
    },
  };
}
