import type { Backend } from "./backend.ts";
import { type Kernel, kernelLimits, localFamilies, restrictionScript, SINCE } from "./landlock.ts";
import { argumentOf, type Instruction, intactLauncher, Script } from "./launcher.ts";
import { mounts } from "./mounts.ts";
import { coverScript, remountScript } from "./covers.ts";
import { FAMILIES } from "./seccomp.ts";

/** What the loader and libc would obey while bubblewrap itself starts, outside the sandbox. */
const STEERS_LOADER = /^(LD_|MALLOC_|(GLIBC_TUNABLES|GCONV_PATH|LOCPATH|NLSPATH)$)/;
/** HUP, INT, QUIT, USR1, USR2, ALRM and TERM. */
const GROUP_SIGNALS = [1, 2, 3, 10, 12, 14, 15].reduce((set, signal) => set | 1 << signal - 1, 0);
const [SIG_BLOCK, O_CLOEXEC] = [0, 0x80000];

/** What comes before bubblewrap: joining namespaces, by their paths. */
function outerScript(namespaces: readonly string[]): string {
  const script = new Script();
  const how = script.store([O_CLOEXEC, 0, 0, 0, 0, 0]);
  const joins = namespaces.map((): Instruction => ({ call: "setns" }));
  for (const [index, path] of namespaces.entries()) {
    script.add({ call: "openat2", args: [0, script.store(path), how, 24], result: argumentOf(joins[index], 0) });
  }
  // bubblewrap must outlive a signal to the whole group, or it would report the end of a command that handles it.
  const deafen: Instruction = { call: "rt_sigprocmask", args: [SIG_BLOCK, script.store([GROUP_SIGNALS, 0]), 0, 8] };
  return script.add(...joins, deafen).encode();
}

/**
 * Mounts and a network namespace from bubblewrap, and inside them the launcher with seccomp and Landlock.
 * There is no PID namespace, since language servers, kernels and people all pass process ids about.
 */
export function bubblewrap(bwrap: string, kernel: Kernel): Backend {
  const { launcher } = kernel;
  // Landlock 1 would forbid every move between folders.
  const abi = kernel.abi >= SINCE.rename ? kernel.abi : 0;
  // In a user namespace root could not write files of other users.
  const asUser = kernel.capabilities ? [] : ["--unshare-user"];
  const usual = outerScript([]);
  return {
    name: "bubblewrap",
    protectsInsideRoots: true,
    mounts: true,
    privateLoopback: true,
    limits: kernelLimits(abi),
    withoutNetwork: (launch) => ({
      ...launch,
      program: bwrap,
      args: [...asUser, "--unshare-net", "--dev-bind", "/", "/", "--", launch.program, ...launch.args],
    }),
    remount(pid, covers) {
      // Without a process group of its own it needs no fork, which would take longer than the rest.
      const streams = { stdin: "null", stdout: "null", stderr: "null" } as const;
      return new Deno.Command(intactLauncher(launcher), {
        args: [remountScript(pid, covers)],
        clearEnv: true,
        ...streams,
      }).spawn().status;
    },
    confine(launch, plan) {
      const holder = plan.proxy?.holder;
      const joined = [...asUser.length ? ["user"] : [], "net"].map((kind) => `/proc/${holder}/ns/${kind}`);
      const outer = holder ? outerScript(joined) : usual;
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
      const { options: mounting, covers } = mounts(plan, { ...kernel, abi });
      const covering = covers.length ? [launcher, coverScript(covers, launch.cwd)] : [];
      const options = [
        ...asUser,
        "--unshare-ipc",
        ...plan.network || holder ? [] : ["--unshare-net"],
        ...mounting,
        // The launcher gives it up again before the command starts.
        ...covers.length && Deno.uid() !== 0 ? ["--cap-add", "CAP_SYS_ADMIN"] : [],
        ...(variables.in ?? []).flatMap((variable) => ["--setenv", ...variable]),
        ...["--chdir", launch.cwd],
      ];
      const args = [outer, bwrap, ...options, "--", ...covering, launcher, inner, launch.program, ...launch.args];
      return { ...launch, program: intactLauncher(launcher), args, env: Object.fromEntries(variables.out ?? []) };
    },
  };
}
