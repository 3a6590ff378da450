import { type Processor, PROCESSORS, words } from "./kernel.ts";

export const FAMILIES = { unix: 1, inet: 2, inet6: 10, netlink: 16 };

const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
/** Offsets in `struct seccomp_data`. */
const [CALL, ARCH, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const [ALLOW, EPERM, ENOSYS] = [0x7fff0000, 0x50001, 0x50026];
const X32_CALLS = 0x40000000;
/** These type into a terminal, and so into the user's own shell. */
const [TIOCSTI, TIOCLINUX] = [0x5412, 0x541c];
const [SOCK_STREAM, SOCK_SEQPACKET, SOCKET_TYPE_MASK] = [1, 5, 0xf];

type Instruction = [code: number, value: number, skipIfTrue?: number, skipIfFalse?: number];

/** A BPF filter. With `families`, sockets of any other family are refused. */
export function seccompFilter(families: readonly number[] | undefined, processor: Processor): Uint8Array {
  const { auditArch, calls } = PROCESSORS[processor];
  const when = (value: number, ...body: Instruction[]): Instruction[] => [[IF_EQUAL, value, 0, body.length], ...body];
  const oneOf = (values: readonly number[], then: number, otherwise: number): Instruction[] => [
    ...values.flatMap((value) => when(value, [RETURN, then])),
    [RETURN, otherwise],
  ];
  const program: Instruction[] = [
    // Under another calling convention the numbers below mean other calls.
    [LOAD, ARCH],
    [IF_EQUAL, auditArch, 1, 0],
    [RETURN, ENOSYS],
    [LOAD, CALL],
    [IF_AT_LEAST, X32_CALLS, 0, 1],
    [RETURN, ENOSYS],
    // io_uring opens sockets unseen by this filter. Programs do without it, as on an older kernel.
    ...[calls.io_uring_setup, calls.add_key, calls.request_key, calls.keyctl]
      .flatMap((call) => when(call, [RETURN, ENOSYS])),
    ...when(calls.ioctl, [LOAD, SECOND_ARGUMENT], ...oneOf([TIOCSTI, TIOCLINUX], EPERM, ALLOW)),
  ];
  if (families) program.push(...when(calls.socket, [LOAD, FIRST_ARGUMENT], ...oneOf(families, ALLOW, EPERM)));
  if (families && !families.includes(FAMILIES.unix)) {
    // One of a pair of datagram sockets can still send to any path.
    const connected = oneOf([SOCK_STREAM, SOCK_SEQPACKET], ALLOW, EPERM);
    program.push(...when(calls.socketpair, [LOAD, SECOND_ARGUMENT], [AND, SOCKET_TYPE_MASK], ...connected));
  }
  program.push([RETURN, ALLOW]);
  return words(...program.flatMap(([code, value, yes = 0, no = 0]) => [code | yes << 16 | no << 24, value]));
}
