import { ToolError } from "../base/error.ts";
import { hanzoHome } from "../os/environment.ts";
import { realPath, resolveWorkspace, statIfPresent } from "../os/paths.ts";
import { type Config, mergeConfig, needsSandbox } from "./settings.ts";

export interface LoadOptions {
  workspace?: string;
  home?: string;
  /** The file given by `--config`. */
  file?: string;
  /** What the flags say. Its `allowed_paths` add to those of the files. */
  flags?: Config;
}

export interface Layer {
  /** A file's path, `environment` or `flags`. */
  source: string;
  config: Config;
}

export interface LoadedConfig {
  config: Config;
  /** Earliest first. */
  layers: Layer[];
  warnings: string[];
}

const VARIABLES = ["HANZO_SANDBOX", "HANZO_APPROVAL"];

/** Reads and merges the user's file, the workspace's file, `--config`, the environment and the flags. */
export async function loadConfig(options: LoadOptions = {}): Promise<LoadedConfig> {
  const { home = hanzoHome(), file, flags = {} } = options;
  const workspace = resolveWorkspace(options.workspace);
  const userFile = `${home}/config.json`;
  const workspaceFile = `${workspace}/.hanzo/config.json`;
  // The reader is loaded only for a file that exists, which keeps it out of most start-ups.
  const reader = () => import("./config_file.ts");
  const loaded: LoadedConfig = { config: {}, layers: [], warnings: [] };
  const add = (source: string, config: Config): void => {
    loaded.layers.push({ source, config });
    loaded.config = mergeConfig(loaded.config, config);
  };

  if (userFileExists(userFile)) add(userFile, await (await reader()).readConfigFile(userFile));
  if (statIfPresent(workspaceFile) && realPath(workspaceFile, "/") !== realPath(userFile, "/")) {
    const { readConfigBytes, readConfigFile, narrowOnly } = await reader();
    // Read once, so that what is checked for trust is what is used.
    const bytes = readConfigBytes(workspaceFile);
    const wanted = await readConfigFile(workspaceFile, bytes);
    const { config, ignored } = narrowOnly(wanted, loaded.config);
    const trust = await (await import("./trust.ts")).configTrust(home, workspace, bytes);
    add(workspaceFile, trust === "trusted" ? wanted : config);
    if (trust !== "trusted" && ignored.length) {
      const why = trust === "changed" ? ", which has changed since it was trusted," : "";
      loaded.warnings.push(
        `Ignoring ${ignored.join(", ")} in ${workspaceFile}${why} until you run: hanzo config trust`,
      );
    }
  }
  if (file !== undefined) add(file, await (await reader()).readConfigFile(file));
  const [mode, approval_policy] = VARIABLES.map((name) => Deno.env.get(name) || undefined);
  if (mode || approval_policy) {
    const values = { sandbox_policy: { mode }, approval_policy };
    add("environment", await (await reader()).checkConfig(values, VARIABLES.join(" or ")));
  }
  const allowed_paths = flags.allowed_paths && [...loaded.config.allowed_paths ?? [], ...flags.allowed_paths];
  add("flags", { ...withSandboxIfOffline(flags, loaded), allowed_paths });
  if (needsSandbox(loaded.config) && loaded.config.sandbox_policy?.mode === "danger-full-access") {
    loaded.warnings.push(
      "Using workspace-write, not danger-full-access: guard, deny_read and network_hosts need a sandbox.",
    );
  }
  return loaded;
}

/** Only a sandbox can keep a command off the network, so `--no-network` beats an earlier source's full access. */
function withSandboxIfOffline(flags: Config, { config, warnings }: LoadedConfig): Config {
  const { network_access, mode } = flags.sandbox_policy ?? {};
  if (network_access !== false || (mode ?? config.sandbox_policy?.mode) !== "danger-full-access") return flags;
  if (!mode) return { ...flags, sandbox_policy: { ...flags.sandbox_policy, mode: "workspace-write" } };
  warnings.push("With --sandbox danger-full-access, --no-network holds only tools. Commands can still connect.");
  return flags;
}

/** A container may run as one user with another's HOME. */
function userFileExists(path: string): boolean {
  try {
    return statIfPresent(path) !== undefined;
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    throw new ToolError(
      "invalid_config",
      `This user may not look for ${path}. Set HANZO_HOME to a folder of your own.`,
    );
  }
}
