import { isWithin, statIfPresent } from "../os/paths.ts";
import type { Backend } from "./backend.ts";
import { argumentOf, type Instruction, intactLauncher, keptScript, Script } from "./launcher.ts";
import type { Plan } from "./plan.ts";
import { FAMILIES, seccompFilter } from "./seccomp.ts";

/** The first version of Landlock with each ability. */
export const SINCE = { rename: 2, truncate: 3, scopes: 6, sockets: 9 };

const WRITE_FILE = 1 << 1;
/** Removing and making entries, from LANDLOCK_ACCESS_FS_REMOVE_DIR to _MAKE_SYM. */
const CHANGE_ENTRIES = 0x1ff0;
const MAKE_DEVICES = 1 << 6 | 1 << 11;
const [REFER, TRUNCATE, RESOLVE_UNIX] = [1 << 13, 1 << 14, 1 << 16];
const FILE_RIGHTS = WRITE_FILE | TRUNCATE | RESOLVE_UNIX;
const SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 3;
const [O_CLOEXEC, O_PATH, RESOLVE_NO_SYMLINKS, RULE_PATH_BENEATH] = [0x80000, 0x200000, 4, 1];
const [PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER, SIG_SETMASK] = [22, 38, 2, 2];
const CAPABILITY_VERSION = 0x20080522;
/** CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER: root in a container often works in another user's checkout. */
export const FILE_CAPABILITIES = 0b1011;
const RULESET_FD = 99;

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"].map((name) => `/dev/${name}`);

/** What probing found out about this machine. */
export interface Kernel {
  /** The launcher's path. */
  launcher: string;
  /** Landlock's version, or 0 to do without it. */
  abi: number;
  /** The capabilities that a command keeps, as a bit set. */
  capabilities: number;
  /** Whether the launcher can make mounts inside bubblewrap. */
  canCover?: boolean;
}

/** What the launcher enforces. */
export interface Restriction extends Kernel {
  writable: readonly string[];
  /** Where sockets made outside the sandbox may be connected to. */
  sockets: readonly string[];
  /** The socket families that may be used. All by default. */
  families?: readonly number[];
}

/** A script that exits with Landlock's version, or with 126 when the kernel has none. */
export function versionScript(script = new Script()): string {
  const exit: Instruction = { call: "exit_group" };
  return script.add({ call: "landlock_create_ruleset", args: [0, 0, 1], result: argumentOf(exit, 0) }, exit).encode();
}

/** A script that gives up privileges, then applies Landlock and seccomp. */
export function restrictionScript(restriction: Restriction): string {
  return keptScript(restriction, () => buildScript(restriction));
}

function buildScript(restriction: Restriction): string {
  const script = new Script();
  const { capabilities } = restriction;
  const header = script.store([CAPABILITY_VERSION, 0]);
  const filter = seccompFilter(restriction.families, script.processor);
  script.add(
    // bubblewrap is started with signals blocked.
    { call: "rt_sigprocmask", args: [SIG_SETMASK, script.store([0, 0]), 0, 8] },
    { call: "prctl", args: [PR_SET_NO_NEW_PRIVS, 1] },
    { call: "capset", args: [header, script.store([capabilities, capabilities, 0, 0, 0, 0])] },
  );
  if (restriction.abi) addLandlock(script, restriction);
  const program = script.store([filter.length / 8, 0, script.store(filter), 0]);
  return script.add({ call: "prctl", args: [PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program] }).encode();
}

function addLandlock(script: Script, { abi, writable, sockets }: Restriction): void {
  const since = (version: number, bits: number): number => abi >= version ? bits : 0;
  const write = WRITE_FILE | CHANGE_ENTRIES | since(SINCE.rename, REFER) | since(SINCE.truncate, TRUNCATE);
  const connect = since(SINCE.sockets, RESOLVE_UNIX);
  const handled = script.store([write | connect, 0, 0, 0, since(SINCE.scopes, SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS), 0]);
  const keep: Instruction = { call: "dup3", args: [0, RULESET_FD, O_CLOEXEC] };
  script.add({ call: "landlock_create_ruleset", args: [handled, 24, 0], result: argumentOf(keep, 0) }, keep);
  // A running command may swap a folder for a link just as the next one starts.
  const how = script.store([O_PATH | O_CLOEXEC, 0, 0, 0, RESOLVE_NO_SYMLINKS, 0]);
  for (const path of new Set([...writable, ...connect ? sockets : []])) {
    const rights = (writable.includes(path) ? write & ~MAKE_DEVICES : 0) | (sockets.includes(path) ? connect : 0);
    const rule = script.store([isFolder(path) ? rights : rights & FILE_RIGHTS, 0, -1]);
    // A rule that fails, as for a path that is missing, grants nothing.
    script.add(
      { call: "openat2", args: [0, script.store(path), how, 24], result: rule.plus(8), optional: true },
      { call: "landlock_add_rule", args: [RULESET_FD, RULE_PATH_BENEATH, rule, 0], optional: true },
    );
  }
  script.add({ call: "landlock_restrict_self", args: [RULESET_FD, 0] });
}

/** A file refuses a folder's rights. /dev and /proc go by name, since Deno may have closed them. */
function isFolder(path: string): boolean {
  if (/^\/(dev|proc)(\/|$)/.test(path)) return ["/dev", "/dev/shm", "/proc"].includes(path);
  return statIfPresent(path)?.isDirectory ?? true;
}

/** Without the network, Unix sockets stay only if they are asked for, or if Landlock can tell whose they are. */
export function localFamilies(plan: Plan, abi: number): number[] {
  return plan.unixSockets || abi >= SINCE.sockets ? [FAMILIES.unix] : [];
}

export function kernelLimits(abi: number): string[] {
  return [
    ...abi < SINCE.scopes ? ["A command can signal your other processes: stopping that needs Linux 6.12."] : [],
    ...abi < SINCE.sockets
      ? ["With the network on, a command can reach your Unix sockets, such as Docker's: that needs Landlock 9."]
      : [],
  ];
}

export function landlock(kernel: Kernel): Backend {
  const { launcher, abi } = kernel;
  return {
    name: "landlock",
    protectsInsideRoots: false,
    mounts: false,
    privateLoopback: false,
    limits: [
      "A command can change the mode, owner and times of files outside the writable folders.",
      ...abi < SINCE.truncate ? ["A command can empty any file of yours: stopping that needs Linux 6.2."] : [],
      ...abi < SINCE.sockets ? ["With the network on, a command can reach hanzo's keeper process."] : [],
      ...kernelLimits(abi),
    ],
    confine(launch, plan) {
      const script = restrictionScript({
        ...kernel,
        writable: [...plan.writable, ...DEVICES, ...plan.sharedMemory ? ["/dev/shm"] : []],
        sockets: plan.sockets.filter((folder) => !plan.hidden.some((path) => isWithin(folder, path))),
        families: plan.network ? undefined : localFamilies(plan, abi),
      });
      return { ...launch, program: intactLauncher(launcher), args: [script, launch.program, ...launch.args] };
    },
  };
}
