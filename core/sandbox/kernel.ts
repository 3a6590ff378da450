// Linux's numbers, as its headers give them. Calls added since 5.1 have one number on every processor.

const SHARED = {
  io_uring_setup: 425,
  openat2: 437,
  mount_setattr: 442,
  landlock_create_ruleset: 444,
  landlock_add_rule: 445,
  landlock_restrict_self: 446,
};

export const PROCESSORS = {
  x86_64: {
    elfMachine: 62,
    auditArch: 0xc000003e,
    calls: {
      ...SHARED,
      write: 1,
      rt_sigprocmask: 14,
      ioctl: 16,
      socket: 41,
      socketpair: 53,
      execve: 59,
      chdir: 80,
      capset: 126,
      prctl: 157,
      mount: 165,
      exit_group: 231,
      add_key: 248,
      request_key: 249,
      keyctl: 250,
      unshare: 272,
      dup3: 292,
      setns: 308,
    },
  },
  aarch64: {
    elfMachine: 183,
    auditArch: 0xc00000b7,
    calls: {
      ...SHARED,
      dup3: 24,
      ioctl: 29,
      mount: 40,
      chdir: 49,
      write: 64,
      capset: 91,
      exit_group: 94,
      unshare: 97,
      rt_sigprocmask: 135,
      prctl: 167,
      socket: 198,
      socketpair: 199,
      add_key: 217,
      request_key: 218,
      keyctl: 219,
      execve: 221,
      setns: 268,
    },
  },
};

export type Processor = keyof typeof PROCESSORS;
export type SystemCall = keyof typeof PROCESSORS[Processor]["calls"];

/** Little-endian 32-bit words, of which every structure used here is made. A 64-bit field takes two. */
export function words(...values: number[]): Uint8Array {
  return new Uint8Array(Uint32Array.from(values).buffer);
}
