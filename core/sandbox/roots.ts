import { holds } from "../os/deno_permissions.ts";
import { variable } from "../os/environment.ts";
import { isWithin, linksOnTheWay, parentOf, realPath, statIfPresent } from "../os/paths.ts";
import type { Scope } from "../policy/scope.ts";

/** The real folders that `workspace-write` opens. */
export interface Roots {
  /** The workspace and `writable_roots`. */
  project: string[];
  temporary: string[];
  /** Named in the policy, but missing, or reached through a link that a command could have made. */
  ignored: string[];
}

export function writableRoots({ workspace, hasWorkspace, settings: { sandbox_policy: policy } }: Scope): Roots {
  const named = variable("TMPDIR") ?? macTemporaryFolder();
  const project = [...hasWorkspace ? [workspace] : [], ...policy.writable_roots];
  const temporary = [
    ...policy.exclude_slash_tmp ? [] : ["/tmp"],
    ...policy.exclude_tmpdir_env_var || !named?.startsWith("/") ? [] : [named],
  ];
  const real = new Map([...project, ...temporary].map((root) => [root, realPath(root, workspace)]));
  const isPlantable = (link: string): boolean => [...real.values()].some((root) => isWithin(root, parentOf(link)));
  // Otherwise one command could swap a root for a link, and the next would be let into wherever that leads.
  const ignored = [...real].filter(([root, path]) =>
    !statIfPresent(path) || (root !== path && linksOnTheWay(root, workspace).some(isPlantable))
  ).map(([root]) => root);
  const usable = (roots: string[]): string[] => roots.filter((it) => !ignored.includes(it)).map((it) => real.get(it)!);
  return { project: usable(project), temporary: usable(temporary), ignored };
}

let macTemporary: string | undefined;

/** MCP clients leave TMPDIR out, and macOS's own tools write there all the same. */
function macTemporaryFolder(): string | undefined {
  if (Deno.build.os !== "darwin" || !holds("run")) return undefined;
  const getconf = new Deno.Command("/usr/bin/getconf", { args: ["DARWIN_USER_TEMP_DIR"], clearEnv: true });
  return macTemporary ??= new TextDecoder().decode(getconf.outputSync().stdout).trim();
}

/** Whether a confined command could change what this absolute path holds, or where it leads. */
export function commandsCanReplace(scope: Scope): (path: string) => boolean {
  const { project, temporary } = writableRoots(scope);
  const roots = [...project, ...temporary];
  return (path) => {
    try {
      return [realPath(path, "/"), ...linksOnTheWay(path, "/")].some((it) => roots.some((root) => isWithin(root, it)));
    } catch (error) {
      // PATH may name another user's folder, and nothing can be known about that.
      if (error instanceof Deno.errors.PermissionDenied) return true;
      throw error;
    }
  };
}

/** PATH for a program that runs unconfined. Under `npx` it has `node_modules/.bin`, which a command can fill. */
export function protectedPath(path: string, scope: Scope): string {
  const isReplaceable = commandsCanReplace(scope);
  return path.split(":").filter((folder) => folder.startsWith("/") && !isReplaceable(folder)).join(":");
}
