// Work on one large input can neither rest nor be interrupted, so a process of its own does it.
import { passedOn, ToolError, toToolError } from "../base/error.ts";
import { Pace } from "../base/sleep.ts";
import { Children } from "../os/child.ts";
import { holds } from "../os/deno_permissions.ts";
import { canStartSelf, entryCommand, withYoungHeap } from "../os/self.ts";
import { readLines, slicesOf, writeAll } from "../os/stdio.ts";
import type { ServiceContext } from "./context.ts";
import type { Files } from "./files.ts";
import { Processes } from "./processes.ts";

/**
 * An argument is JSON data or bytes. It may also be a signal, which a process does without since it is killed instead.
 * A result is JSON data, in which a top-level `bytes` may be bytes. A long result should be a list, which is parsed
 * with rests.
 */
type Jobs = Record<string, (...args: never[]) => unknown>;

/** The same jobs, each of which runs here or in a process, by the size of its texts and bytes. */
export type Offloaded<J extends Jobs> = {
  [Name in keyof J]: (
    context: Pick<ServiceContext, "processes">,
    ...args: Parameters<J[Name]>
  ) => Promise<Awaited<ReturnType<J[Name]>>>;
};

interface Sizes {
  /** The most characters and bytes, in all of a job's arguments, that this thread takes on. */
  maxInThread: number;
  /** In megabytes, for a job of this size. */
  youngHeap?(size: number): number;
}

/** The first line of a process's input. The bytes follow it. */
interface Request {
  name: string;
  args: unknown[];
  /** For each argument that is bytes, its index and its length. */
  bytes: [number, number][];
}

/** The first line of its output. What follows is the result's `bytes`, or the list that it is, some items a line. */
interface Answer {
  result?: object;
  error?: { code: string; message: string };
  follows?: "bytes" | "list";
}

const LIST_LINE_LENGTH = 500_000;
const MAX_ANSWER_BYTES = 1 << 30;
const NEWLINE = 10;

/** `entry` is the path of a program that calls `serveJob` with the same jobs. */
export function inProcessIfLarge<J extends Jobs>(entry: string, jobs: J, sizes: Sizes): Offloaded<J> {
  const run = (name: string) => async ({ processes }: ServiceContext, ...args: never[]): Promise<unknown> => {
    const size = args.reduce((sum: number, it: unknown) => sum + (isSized(it) ? it.length : 0), 0);
    if (size <= sizes.maxInThread || !holds("run") || !canStartSelf()) return await jobs[name](...args);
    const command = entryCommand(entry);
    const { exitCode, stdout, stderr } = await processes.run({
      ...sizes.youngHeap ? withYoungHeap(command, sizes.youngHeap(size)) : command,
      trusted: true,
      input: requestFor(name, args),
      maxBytes: MAX_ANSWER_BYTES,
    });
    if (exitCode !== 0) {
      const cause = `The work on ${size} bytes ended with ${exitCode}, probably for lack of memory.`;
      throw new ToolError("file_too_large", `${cause} ${stderr.trim().slice(-500)}`.trim());
    }
    return await resultOf(stdout, processes.signal);
  };
  return Object.fromEntries(Object.keys(jobs).map((name) => [name, run(name)])) as unknown as Offloaded<J>;
}

/** What offloads work on these files. Those of `access` and of its preview belong to no call. */
export function meansOf({ context, scope, signal }: Files): Pick<ServiceContext, "processes"> {
  return { processes: context?.processes ?? new Processes(scope, signal, new Children().detach()) };
}

/** Does the one job that standard input names, and exits. */
export async function serveJob(jobs: Jobs): Promise<never> {
  const [{ name, args, bytes }, rest] = firstLineOf<Request>(await new Response(Deno.stdin.readable).bytes());
  bytes.reduce((start, [index, length]) => (args[index] = rest.subarray(start, start + length), start + length), 0);
  try {
    for (const part of answerOf(await jobs[name](...args.map((it) => it ?? undefined) as never[]))) {
      writeAll(Deno.stdout, part);
    }
  } catch (thrown) {
    const { code, message } = toToolError(thrown);
    writeAll(Deno.stdout, lineOf({ error: { code, message } }));
  }
  Deno.exit(0);
}

function isSized(value: unknown): value is string | Uint8Array {
  return typeof value === "string" || value instanceof Uint8Array;
}

function requestFor(name: string, given: unknown[]): Uint8Array[] {
  const args = given.map((it) => it instanceof Uint8Array || it instanceof AbortSignal ? undefined : it);
  const bytes = given.flatMap((it, index): Request["bytes"] => it instanceof Uint8Array ? [[index, it.length]] : []);
  return [lineOf({ name, args, bytes }), ...given.filter((it) => it instanceof Uint8Array)];
}

function* answerOf(result: unknown): Generator<Uint8Array | string> {
  const { bytes } = Object(result);
  if (bytes instanceof Uint8Array) {
    yield* [lineOf({ result: { ...result!, bytes: undefined }, follows: "bytes" }), bytes];
  } else if (!Array.isArray(result)) yield lineOf({ result });
  else {
    yield lineOf({ follows: "list" });
    let items = "";
    for (const [index, item] of result.entries()) {
      items += `,${JSON.stringify(item)}`;
      if (items.length < LIST_LINE_LENGTH && index < result.length - 1) continue;
      yield `[${items.slice(1)}]\n`;
      items = "";
    }
  }
}

async function resultOf(output: Uint8Array, signal: AbortSignal): Promise<unknown> {
  const [{ result, error, follows }, bytes] = firstLineOf<Answer>(output);
  if (error) throw passedOn(error);
  if (follows !== "list") return follows ? { ...result, bytes } : result;
  const [list, pace] = [[] as unknown[], new Pace(signal)];
  for await (const line of readLines(slicesOf(bytes), Infinity)) {
    for (const item of JSON.parse(line!)) list.push(item);
    if (pace.due) await pace.rest();
  }
  return list;
}

function lineOf(value: object): Uint8Array {
  return new TextEncoder().encode(`${JSON.stringify(value)}\n`);
}

function firstLineOf<T>(bytes: Uint8Array): [value: T, rest: Uint8Array] {
  const end = bytes.indexOf(NEWLINE);
  return [JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), bytes.subarray(end + 1)];
}
