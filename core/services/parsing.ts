// Walking a large tree holds the thread for seconds and cannot be interrupted, so a process of its own does that.
import { passedOn, ToolError, toToolError } from "../base/error.ts";
import { entryCommand, withYoungHeap } from "../os/self.ts";
import { writeAll } from "../os/stdio.ts";
import { SYNTAX_JOBS } from "../syntax/jobs.ts";
import type { ServiceContext } from "./context.ts";

type Jobs = Record<string, (...args: never[]) => unknown>;

/** The same jobs, each of which runs here or in a process, by the size of its texts. */
export type Parsing<J extends Jobs> = {
  [Name in keyof J]: (
    context: Pick<ServiceContext, "processes">,
    ...args: Parameters<J[Name]>
  ) => Promise<Awaited<ReturnType<J[Name]>>>;
};

/** The characters, in all of a job's texts, that take this thread about a tenth of a second. */
export const MAX_IN_THREAD = 150_000;

/** `entry` is the path of a program that calls `serveJob` with the same jobs. */
export function inProcessIfLarge<J extends Jobs>(entry: string, jobs: J): Parsing<J> {
  const run = (name: string) => async ({ processes }: ServiceContext, ...args: never[]): Promise<unknown> => {
    const size = args.reduce((sum: number, it: unknown) => sum + (typeof it === "string" ? it.length : 0), 0);
    if (size <= MAX_IN_THREAD) return await jobs[name](...args);
    const input = new TextEncoder().encode(JSON.stringify({ name, args }));
    const { exitCode, stdout, stderr } = await processes.run({
      ...withYoungHeap(entryCommand(entry), youngHeapFor(size)),
      trusted: true,
      input,
      maxBytes: 1 << 28,
    });
    if (exitCode !== 0) {
      throw new ToolError(
        "file_too_large",
        `The parser ended with ${exitCode} on ${size} characters. ${stderr.trim().slice(-500)}`.trim(),
      );
    }
    const { result, error } = JSON.parse(new TextDecoder().decode(stdout));
    if (error) throw passedOn(error);
    return result;
  };
  return Object.fromEntries(Object.keys(jobs).map((name) => [name, run(name)])) as unknown as Parsing<J>;
}

/** Each collection visits every node that the job has touched, so the heap is large enough for a job to need none. */
function youngHeapFor(characters: number): number {
  return Math.min(1024, Math.max(16, 2 ** Math.ceil(Math.log2(characters / 12_000))));
}

/** Does the one job that standard input names, and exits. */
export async function serveJob(jobs: Jobs): Promise<never> {
  const { name, args } = await new Response(Deno.stdin.readable).json();
  let answer: object;
  try {
    answer = { result: await jobs[name](...args.map((it: unknown) => it ?? undefined) as never[]) };
  } catch (thrown) {
    const { code, message } = toToolError(thrown);
    answer = { error: { code, message } };
  }
  writeAll(Deno.stdout, JSON.stringify(answer));
  Deno.exit(0);
}

/** A file's symbols, the syntax error that a change adds to it, and its mentions of a word. */
export const parsing: Parsing<typeof SYNTAX_JOBS> = inProcessIfLarge("core/services/parsing.entry.ts", SYNTAX_JOBS);
