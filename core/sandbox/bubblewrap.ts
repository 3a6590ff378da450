import { isWithin, lstatIfPresent, parentOf } from "../os/paths.ts";
import type { Backend } from "./backend.ts";
import { type Kernel, kernelLimits, localFamilies, restrictionScript, SINCE } from "./landlock.ts";
import { intactLauncher, Script } from "./launcher.ts";
import type { Plan } from "./plan.ts";
import { FAMILIES } from "./seccomp.ts";

/** What the loader and libc would obey while bubblewrap itself starts, outside the sandbox. */
const STEERS_LOADER = /^(LD_|MALLOC_|(GLIBC_TUNABLES|GCONV_PATH|LOCPATH|NLSPATH)$)/;
/** HUP, INT, QUIT, USR1, USR2, ALRM and TERM. */
const GROUP_SIGNALS = [1, 2, 3, 10, 12, 14, 15].reduce((set, signal) => set | 1 << signal - 1, 0);
const SIG_BLOCK = 0;

/**
 * Mounts and a network namespace from bubblewrap, and inside them the launcher with seccomp and Landlock.
 * There is no PID namespace, since language servers, kernels and people all pass process ids about.
 */
export function bubblewrap(bwrap: string, kernel: Kernel): Backend {
  const { launcher } = kernel;
  // Landlock 1 would forbid every move between folders.
  const abi = kernel.abi >= SINCE.rename ? kernel.abi : 0;
  // bubblewrap must outlive a signal to the whole group, or it would report the end of a command that handles it.
  const deaf = new Script();
  const outer = deaf.add({ call: "rt_sigprocmask", args: [SIG_BLOCK, deaf.store([GROUP_SIGNALS, 0]), 0, 8] }).encode();
  return {
    name: "bubblewrap",
    protectsInsideRoots: true,
    privateLoopback: true,
    limits: kernelLimits(abi),
    confine(launch, plan) {
      const inner = restrictionScript({
        ...kernel,
        abi,
        writable: [...plan.writable, "/dev", "/proc"],
        sockets: plan.sockets,
        families: plan.network
          ? undefined
          : [FAMILIES.inet, FAMILIES.inet6, FAMILIES.netlink, ...localFamilies(plan, abi)],
      });
      const variables = Object.groupBy(Object.entries(launch.env), ([name]) => STEERS_LOADER.test(name) ? "in" : "out");
      const options = [
        // In a user namespace root could not write files of other users.
        ...kernel.capabilities ? [] : ["--unshare-user"],
        "--unshare-ipc",
        ...plan.network ? [] : ["--unshare-net"],
        ...mounts(plan, { ...kernel, abi }),
        ...(variables.in ?? []).flatMap((variable) => ["--setenv", ...variable]),
        ...["--chdir", launch.cwd],
      ];
      const args = [outer, bwrap, ...options, "--", launcher, inner, launch.program, ...launch.args];
      return { ...launch, program: intactLauncher(launcher), args, env: Object.fromEntries(variables.out ?? []) };
    },
  };
}

/** bubblewrap reads the whole mount table again for each of these, which is most of what it costs. */
function mounts(plan: Plan, { launcher, abi, capabilities }: Kernel): string[] {
  const terminals = plan.writable.some((path) => isWithin("/dev/pts", path));
  const writable = plan.writable.filter((path) => !isWithin("/dev/pts", path));
  const kinds = new Map<string, string>(writable.map((path) => [path, "--bind"]));
  const nearest = (path: string): string => kinds.get(path) ?? (path === "/" ? "--ro-bind" : nearest(parentOf(path)));
  const missing: string[] = [];
  const isMountable = (path: string): boolean => {
    const info = missing.some((above) => isWithin(above, path)) ? undefined : lstatIfPresent(path);
    if (!info) missing.push(path);
    return info?.isSymlink === false;
  };
  for (const path of plan.readOnly.toSorted()) {
    if (nearest(path) === "--bind" && isMountable(path)) kinds.set(path, "--ro-bind");
  }
  const isOpen = (path: string): boolean =>
    abi < SINCE.sockets || [...plan.writable, ...plan.sockets].some((it) => isWithin(it, path) || isWithin(path, it));
  for (const path of plan.hidden.filter(isOpen).filter(isMountable)) kinds.set(path, "--tmpfs");
  for (const path of [...kinds.keys()].filter((it) => kinds.get(it) !== "--bind")) {
    // A mount point cannot be renamed, so no folder above a protected path can be swapped for another.
    for (let above = parentOf(path); above !== "/" && nearest(above) === "--bind"; above = parentOf(above)) {
      kinds.set(above, "--bind");
    }
  }
  // hanzo may have unpacked itself beside the keepers' sockets.
  if (nearest(launcher) === "--tmpfs") {
    const cache = parentOf(launcher);
    for (const { name } of Deno.readDirSync(cache)) {
      if (!/^(keeper-|unpack\.)|\.tmp$/.test(name)) kinds.set(`${cache}/${name}`, "--ro-bind");
    }
  }
  const paths = [...kinds.keys()].filter((path) => path !== "/").sort();
  return [
    ...[nearest("/"), "/", "/", "--dev", "/dev"],
    // Others write there to make user namespaces. Root could also set up the kernel, so for root it stays read-only.
    ...capabilities && nearest("/") === "--ro-bind" ? [] : ["--proc", "/proc"],
    ...terminals ? ["--dev-bind", "/dev/pts", "/dev/pts"] : [],
    ...paths.flatMap((path) => kinds.get(path) === "--tmpfs" ? ["--tmpfs", path] : [kinds.get(path)!, path, path]),
    ...plan.unreadable.flatMap((path) => ["--ro-bind", "/dev/null", path]),
    ...paths.flatMap((path) => kinds.get(path) === "--tmpfs" ? ["--remount-ro", path] : []),
  ];
}
