import { followChild } from "../../../core/kit/processes.ts";
import { type ToolContext, ToolError, type ToolResult } from "../../../core/kit/tool.ts";
import type { Job, Report, Work } from "../jobs/job.ts";
import { runWork } from "../jobs/run_work.ts";
import { inTerminal, type Launch, variablesFor } from "./launch.ts";
import type { RunOptions } from "./options.ts";
import { captureLimit, Output, shareOf } from "./output.ts";
import { rememberCommand } from "./own_processes.ts";

/** Runs one program for a tool, given that tool's whole input. */
export function runCommand(
  context: ToolContext,
  input: RunOptions,
  title: string,
  program: Omit<Launch, "cwd" | "env">,
): Promise<ToolResult> {
  const launch = { ...program, cwd: context.files.folder(input.cwd ?? "."), env: variablesFor(context, input.env) };
  return runWork(context, input, new Command(context, title, input.pty ? inTerminal(context, launch) : launch));
}

class Command implements Work {
  readonly #streamed: boolean;
  readonly #output: Output;
  #exitCode: number | null = null;

  constructor(readonly context: ToolContext, readonly title: string, readonly launch: Launch) {
    this.#streamed = context.caller.output !== undefined;
    this.#output = new Output(context, captureLimit(context, this.#streamed), this.#streamed);
  }

  async run(job: Job): Promise<void> {
    const { runtime, scope, signal } = job.context;
    const child = await job.start(this.launch, true);
    rememberCommand(job.context, child);
    job.began.resolve();
    try {
      this.#exitCode = await followChild(
        child,
        (stream, bytes) => {
          this.#output.write(stream, bytes);
          job.log(bytes);
          job.readiness?.see(stream, bytes);
          job.caller.output?.(stream, bytes);
        },
        runtime.signal,
        () => job.caller.drain?.(),
      );
    } finally {
      this.#output.close();
    }
    if (signal.aborted) await child.stop();
    // As in a person's own shell, what the command put in the background stays.
    else if (scope.driver === "person") runtime.children.release(child);
    if (this.#exitCode === 0) return;
    throw new ToolError("command_failed", `The command exited with ${this.#exitCode}.`, { exitCode: this.#exitCode });
  }

  summary(): { exit_code: number | null } {
    return { exit_code: this.#exitCode };
  }

  report(): Report {
    const output = this.#output;
    const share = shareOf(this.context, [output], 0, Boolean(this.#exitCode));
    return { text: this.#streamed ? "" : output.text(share), data: { ...this.summary(), ...output.streams(share) } };
  }
}
