// What `chattr` sets on Linux: a file's flags, and the project whose quota it counts towards.
import { attributeCalls } from "./attribute_calls.ts";
import { cString } from "./text.ts";

const [GET_FLAGS, SET_FLAGS, GET_PROJECT, SET_PROJECT] = [0x80086601n, 0x40086602n, 0x801c581fn, 0x401c5820n];
/** `struct fsxattr` as 32-bit words, and where the project is in it. */
const [FSXATTR_WORDS, PROJECT] = [7, 3];
/** O_RDONLY, O_NONBLOCK and O_CLOEXEC. */
const OPEN_TO_ASK = 0o2004000;
/** By chattr's letters. The flags that are missing only describe how the file system has laid a file out. */
const FLAGS = Object.entries({
  s: 0x1,
  u: 0x2,
  c: 0x4,
  S: 0x8,
  i: 0x10,
  a: 0x20,
  d: 0x40,
  A: 0x80,
  m: 0x400,
  j: 0x4000,
  t: 0x8000,
  D: 0x10000,
  T: 0x20000,
  V: 0x100000,
  C: 0x800000,
  x: 0x2000000,
  P: 0x20000000,
  F: 0x40000000,
});
/** A file with one of these could be neither renamed into place nor taken back. */
const LOCKING = 0x10 | 0x20;

/** Gives a copy the flags of its source, beside those from its new folder, and names the ones that it could not. */
export function addFlags(from: string, to: string): string[] {
  const wanted = flagsOf(from);
  return FLAGS.some(([, flag]) => wanted & flag) ? setFlags(to, wanted, wanted) : [];
}

/** Gives a file just the flags and the project of the one that it is to replace, and says whether that worked. */
export function adoptFlags(from: string, to: string): boolean {
  if (setFlags(to, flagsOf(from), ~0).length > 0) return false;
  const [wanted, own] = [from, to].map((path) => control(path, GET_PROJECT, new Uint32Array(FSXATTR_WORDS)));
  if (!wanted || !own || wanted[PROJECT] === own[PROJECT]) return true;
  return control(to, SET_PROJECT, own.with(PROJECT, wanted[PROJECT])) !== undefined;
}

function setFlags(path: string, wanted: number, among: number): string[] {
  let own = flagsOf(path);
  const differs = ([, flag]: [string, number]): boolean => ((own ^ wanted) & among & flag) !== 0;
  // One at a time, since one that is refused fails the whole request. Some are ignored instead, so they are read back.
  for (const [, flag] of FLAGS.filter(differs)) {
    if (!(flag & LOCKING) && control(path, SET_FLAGS, Uint32Array.of(own ^ flag, 0))) own = flagsOf(path);
  }
  return FLAGS.filter(differs).map(([letter]) => `the chattr flag ${letter}`);
}

function flagsOf(path: string): number {
  return control(path, GET_FLAGS, new Uint32Array(2))?.[0] ?? 0;
}

/** The argument as the request left it, or `undefined` if it failed. */
function control(path: string, request: bigint, argument: Uint32Array<ArrayBuffer>): Uint32Array | undefined {
  const calls = Deno.build.os === "linux" ? attributeCalls() : undefined;
  const descriptor = calls?.open(cString(path), OPEN_TO_ASK) ?? -1;
  if (descriptor < 0) return undefined;
  const failed = calls!.ioctl(descriptor, request, argument);
  calls!.close(descriptor);
  return failed ? undefined : argument;
}
