import { messageOf, ToolError } from "../base/error.ts";
import { hidesFiles } from "../config/settings.ts";
import type { Launch } from "../os/child.ts";
import { holds } from "../os/deno_permissions.ts";
import { variable } from "../os/environment.ts";
import { realPath } from "../os/paths.ts";
import { findProgram } from "../os/programs.ts";
import type { Scope } from "../policy/scope.ts";
import type { Backend, BackendName } from "./backend.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { FILE_CAPABILITIES, type Kernel, landlock, restrictionScript, SINCE, versionScript } from "./landlock.ts";
import { installLauncher } from "./launcher.ts";
import type { Plan } from "./plan.ts";
import { commandsCanReplace } from "./roots.ts";
import { seatbelt } from "./seatbelt.ts";

export interface Probed {
  backend?: Backend;
  /** Why each back end that was tried before it is of no use. */
  rejected: Partial<Record<BackendName, string>>;
}

const PROBE_MS = 20_000;
const FAILED = 126;
export const NOTHING: Plan = {
  writable: [],
  readOnly: [],
  hidden: [],
  unreadable: [],
  readable: [],
  substitutes: new Map(),
  sockets: [],
  network: false,
  unixSockets: false,
  sharedMemory: false,
};

const probes = new Map<string, Promise<Probed>>();

/** The first back end that really stops a write. It is tried once in a process. */
export function probeBackends(scope: Scope): Promise<Probed> {
  if (!holds("run")) {
    throw new ToolError("unavailable", "hanzo runs without Deno's permission to start programs. Use the full build.");
  }
  const { sandbox_backend: chosen = "auto" } = scope.settings;
  const key = `${chosen}\0${hidesFiles(scope.settings)}\0${scope.workspace}`;
  const usual: BackendName[] = Deno.build.os === "darwin" ? ["seatbelt"] : ["bubblewrap", "landlock"];
  if (!probes.has(key)) probes.set(key, firstWorking(chosen === "auto" ? usual : [chosen], scope));
  return probes.get(key)!;
}

async function firstWorking(names: BackendName[], scope: Scope): Promise<Probed> {
  const rejected: Probed["rejected"] = {};
  for (const name of names) {
    try {
      return { backend: await CANDIDATES[name](scope), rejected };
    } catch (error) {
      rejected[name] = messageOf(error);
    }
  }
  return { rejected };
}

const CANDIDATES: Record<BackendName, (scope: Scope) => Promise<Backend>> = {
  async bubblewrap(scope) {
    const bwrap = findBubblewrap(scope);
    const kernel = await probeKernel();
    // Without Landlock, which would hide a bubblewrap that confines nothing.
    const attempt = (canCover: boolean, plan?: Plan): Promise<Backend> =>
      attemptWrite(bubblewrap(bwrap, { ...kernel, abi: 0, canCover }), plan)
        .then(() => bubblewrap(bwrap, { ...kernel, canCover }));
    if (!hidesFiles(scope.settings)) return await attempt(false);
    // A set-user-ID bubblewrap, or AppArmor, leaves all mounts to bubblewrap.
    return await attempt(true, { ...NOTHING, unreadable: [bwrap], marker: "/dev/.trial" }).catch(() => attempt(false));
  },
  async landlock() {
    const kernel = await probeKernel();
    if (kernel.abi < SINCE.rename) throw new Error("it needs Linux 5.19 with Landlock turned on");
    return await attemptWrite(landlock(kernel));
  },
  async seatbelt() {
    if (Deno.build.os !== "darwin") throw new Error("it is part of macOS");
    return await attemptWrite(seatbelt);
  },
};

/** A folder that commands can write, such as `node_modules/.bin`, may be on PATH. */
function findBubblewrap(scope: Scope): string {
  const isReplaceable = commandsCanReplace(scope);
  const safe = (variable("PATH") ?? "").split(":").filter((folder) => folder.startsWith("/"))
    .filter((folder) => findProgram(`${folder}/bwrap`, "/"))
    .filter((folder) => !isReplaceable(`${folder}/bwrap`));
  const found = findProgram("bwrap", "/", safe.join(":"));
  if (!found) throw new Error("bwrap is not installed (the package is named bubblewrap)");
  return realPath(found, "/");
}

async function probeKernel(): Promise<Kernel> {
  if (Deno.build.os !== "linux") throw new Error("it needs Linux");
  const launcher = installLauncher();
  const { code, signal } = await run({ program: launcher, args: [versionScript()] });
  if (signal) throw new Error(`hanzo's launcher was ended by ${signal}`);
  const kernel = { launcher, abi: code === FAILED ? 0 : code, capabilities: 0 };
  if (Deno.uid() !== 0) return kernel;
  // Root in a container may have been started without them.
  const keeping = { ...kernel, capabilities: FILE_CAPABILITIES };
  const script = restrictionScript({ ...keeping, abi: 0, writable: [], sockets: [] });
  return (await run({ program: launcher, args: [script, "/bin/sh", "-c", ":"] })).success ? keeping : kernel;
}

async function attemptWrite(backend: Backend, plan = NOTHING): Promise<Backend> {
  const canary = Deno.makeTempFileSync({ prefix: "hanzo-probe-" });
  try {
    await runTrial(backend, plan, '(echo x >"$0") 2>/dev/null; echo ran', canary);
    if (Deno.statSync(canary).size) throw new Error("it did not stop a write");
    return backend;
  } finally {
    Deno.removeSync(canary);
  }
}

/** What a confined script prints. It must end with `echo ran`. */
export async function runTrial(backend: Backend, plan: Plan, script: string, argument: string): Promise<string> {
  const streams = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
  const launch = { program: "/bin/sh", args: ["-c", script, argument], cwd: "/", env: {}, ...streams };
  const { code, stdout, stderr } = await run(backend.confine(launch, plan));
  const [said, complaint] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes).trim());
  if (!said.endsWith("ran")) throw new Error(complaint.split("\n")[0] || `it ran nothing, and exited with ${code}`);
  return said;
}

async function run({ program, args }: Pick<Launch, "program" | "args">): Promise<Deno.CommandOutput> {
  const streams = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
  const child = new Deno.Command(program, { args: [...args], cwd: "/", clearEnv: true, ...streams }).spawn();
  const timer = setTimeout(() => child.kill("SIGKILL"), PROBE_MS);
  try {
    return await child.output();
  } finally {
    clearTimeout(timer);
  }
}
