import type { Backend } from "./backend.ts";
import { type Kernel, kernelLimits, localFamilies, restrictionScript, SINCE } from "./landlock.ts";
import { intactLauncher, Script } from "./launcher.ts";
import { mounts } from "./mounts.ts";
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
    mounts: true,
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
