// A process can only confine itself, and Deno runs no code of ours between fork and exec. So hanzo writes a static
// program of about 300 bytes that makes a list of system calls and then becomes the command. It needs no FFI, no
// thread that shares hanzo's memory with the command, and no loader that the command's environment could steer.
import { cacheFolder } from "../os/assets.ts";
import { lstatIfPresent, nameOf, parentOf } from "../os/paths.ts";
import { fingerprint, StateFolder } from "../os/state.ts";
import { concatBytes } from "../os/stdio.ts";
import { type Processor, PROCESSORS, type SystemCall, words } from "./kernel.ts";
import { LAUNCHER_CODE, SCRIPT_ADDRESS } from "./launcher_code.ts";

const CODE_ADDRESS = 0x400000;
const PAGE = 0x10000;
const HEADER_BYTES = 64;
const SEGMENT_BYTES = 56;
/** Linux takes at most 128 KB in one argument, and a byte is two characters. */
const MAX_SCRIPT_BYTES = 0xfff0;

/** The launcher as an ELF file: its code, memory for the script, and a stack that cannot be run. */
export function launcherImage(processor: Processor = Deno.build.arch): Uint8Array {
  const code = Uint8Array.fromHex(LAUNCHER_CODE[processor].map(([hex]) => hex).join(""));
  const start = HEADER_BYTES + 3 * SEGMENT_BYTES;
  const size = start + code.length;
  const [LOAD, GNU_STACK, READ_RUN, READ_WRITE] = [1, 0x6474e551, 5, 6];
  const segment = (type: number, rights: number, address: number, inFile: number, inMemory: number): Uint8Array =>
    words(type, rights, 0, 0, address, 0, address, 0, inFile, 0, inMemory, 0, PAGE, 0);
  return concatBytes([
    Uint8Array.fromHex("7f454c46020101000000000000000000"), // ELF, 64 bits, little-endian
    words(2 | PROCESSORS[processor].elfMachine << 16, 1), // An executable, version 1
    words(CODE_ADDRESS + start, 0, HEADER_BYTES, 0, 0, 0, 0), // Its entry, where its segments are, no sections
    words(HEADER_BYTES | SEGMENT_BYTES << 16, 3, 0),
    segment(LOAD, READ_RUN, CODE_ADDRESS, size, size),
    segment(LOAD, READ_WRITE, SCRIPT_ADDRESS, 0, PAGE),
    segment(GNU_STACK, READ_WRITE, 0, 0, 0),
    code,
  ]);
}

const LAUNCHER_MODE = 0o700;
let ownImage: Uint8Array | undefined;

/** Writes the launcher into hanzo's cache, and returns its path. */
export function installLauncher(): string {
  ownImage ??= launcherImage();
  return intactLauncher(`${Deno.realPathSync(cacheFolder())}/launcher-${fingerprint(ownImage.toHex())}`);
}

/** Returns the path once exactly the launcher is there. Landlock cannot guard its mode, nor a cache under /tmp. */
export function intactLauncher(path: string): string {
  ownImage ??= launcherImage();
  const info = lstatIfPresent(path);
  const intact = info?.isFile && (info.mode! & 0o777) === LAUNCHER_MODE && info.size === ownImage.length &&
    Deno.readFileSync(path).toHex() === ownImage.toHex();
  if (!intact) new StateFolder(parentOf(path)).write(nameOf(path), ownImage, LAUNCHER_MODE);
  return path;
}

/** A place in a script's memory, known once the script is laid out. */
export class Pointer {
  constructor(readonly block: object, readonly offset = 0) {}

  plus(bytes: number): Pointer {
    return new Pointer(this.block, this.offset + bytes);
  }
}

/** A 32-bit number, or the address of something. */
type Word = number | Pointer;

export interface Instruction {
  call: SystemCall;
  args?: Word[];
  /** Where the call's result is stored. */
  result?: Pointer;
  /** The next step runs even if this one fails. Otherwise the launcher says so and exits with 126. */
  optional?: boolean;
}

/** Where a step keeps one of its arguments, so that an earlier step's result can be stored there. */
export function argumentOf(step: Instruction, index: number): Pointer {
  return new Pointer(step, 4 + 4 * index);
}

const scripts = new Map<string, string>();
const KEPT_SCRIPTS = 32;

/** Commands share a few scripts, and building one takes longer than running it. */
export function keptScript(inputs: unknown, build: () => string): string {
  const key = JSON.stringify(inputs);
  if (!scripts.has(key)) {
    if (scripts.size >= KEPT_SCRIPTS) scripts.clear();
    scripts.set(key, build());
  }
  return scripts.get(key)!;
}

/** A list of system calls for the launcher, with the memory that they point at. */
export class Script {
  readonly #steps: Instruction[] = [];
  readonly #blocks: (Uint8Array | Word[])[] = [];

  constructor(readonly processor: Processor = Deno.build.arch) {}

  add(...steps: Instruction[]): this {
    this.#steps.push(...steps);
    return this;
  }

  /** Keeps text with its closing NUL, bytes, or a structure of words. */
  store(value: string | Uint8Array | Word[]): Pointer {
    const block = typeof value === "string" ? new TextEncoder().encode(`${value}\0`) : value;
    this.#blocks.push(block);
    return new Pointer(block);
  }

  /** The launcher's first argument: these steps, and then the start of the program. */
  encode(): string {
    const failure = "hanzo: the program could not be started in the sandbox\n";
    const complain: Instruction = { call: "write", args: [2, this.store(failure), failure.length], optional: true };
    const steps: Instruction[] = [...this.#steps, { call: "execve" }, complain, { call: "exit_group", args: [126] }];
    const unwanted = this.store([0]);
    const rows = steps.map(({ call, args = [], result = unwanted, optional }, index): Word[] => [
      PROCESSORS[this.processor].calls[call],
      ...Array.from({ length: 5 }, (_, position) => args[position] ?? 0),
      result,
      new Pointer(optional ? steps[index + 1] : complain),
    ]);
    const blocks = [...rows, ...this.#blocks];
    const addresses = new Map<object, number>();
    let size = 0;
    for (const [index, block] of blocks.entries()) {
      addresses.set(steps[index] ?? block, SCRIPT_ADDRESS + size);
      size += Math.ceil((Array.isArray(block) ? 4 * block.length : block.length) / 8) * 8;
    }
    if (size > MAX_SCRIPT_BYTES) throw new RangeError("The sandbox has too many writable folders. Name their parents.");
    const memory = new Uint8Array(size);
    const valueOf = (word: Word): number => typeof word === "number" ? word : addresses.get(word.block)! + word.offset;
    for (const [index, block] of blocks.entries()) {
      const bytes = Array.isArray(block) ? words(...block.map(valueOf)) : block;
      memory.set(bytes, addresses.get(steps[index] ?? block)! - SCRIPT_ADDRESS);
    }
    // The launcher reads the low four bits of each character, so ten to fifteen are J to O.
    return memory.toHex().replace(/[a-f]/g, (digit) => String.fromCharCode(0x40 + parseInt(digit, 16)));
  }
}
