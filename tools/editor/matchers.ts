// Child processes that each parse and match whole files. The library's own threads only parse, which leaves a third of
// the work to one core. Workers would do, but each one that has ended keeps two descriptors and a megabyte.
import { nextTurn } from "../../core/call/sleep.ts";
import type { Child } from "../../core/host/child.ts";
import type { Processes } from "../../core/host/processes.ts";
import { entryCommand } from "../../core/host/self.ts";
import { readLines } from "../../core/host/stdio.ts";
import type { Language } from "../../core/syntax/languages.ts";
import { ToolError } from "../../core/tool/error.ts";
import type { Match, Wanted } from "./matches.ts";
import { CORES } from "./sources.ts";

/** One line of a matcher's input. It answers each with a line of matches. */
export interface MatchRequest {
  pattern: string;
  wanted: Wanted;
  language: Language;
  text: string;
}

const encoder = new TextEncoder();

export class Matchers implements AsyncDisposable {
  private constructor(readonly all: readonly Matcher[]) {}

  /** As many as can be started, which may be none in a host program with few permissions. */
  static async start(processes: Processes): Promise<Matchers | undefined> {
    const start = async (): Promise<Child> =>
      await processes.start({ ...entryCommand("tools/editor/matcher.entry.ts"), trusted: true, stdin: "piped" });
    const tries = await Promise.allSettled(Array.from({ length: CORES }, start));
    const started = tries.filter((it) => it.status === "fulfilled").map((it) => new Matcher(it.value));
    return started.length ? new Matchers(started) : undefined;
  }

  match(request: MatchRequest): Promise<Match[]> {
    return this.all.reduce((a, b) => a.waiting.length <= b.waiting.length ? a : b).match(request);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.all.map((matcher) => matcher.close()));
  }
}

class Matcher {
  readonly waiting: ((matches: Match[]) => void)[] = [];
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #unsent: string[] = [];
  /** Rejects once no more answers can come. */
  readonly #ended: Promise<never>;

  constructor(readonly child: Child) {
    this.#input = child.stdin.getWriter();
    this.#ended = this.#readAnswers();
    void Promise.allSettled([this.#ended]);
  }

  match(request: MatchRequest): Promise<Match[]> {
    // One write takes all of a turn's requests. If the process has gone, its exit tells why.
    if (this.#unsent.push(`${JSON.stringify(request)}\n`) === 1) {
      void Promise.allSettled([
        nextTurn().then(() => this.#input.write(encoder.encode(this.#unsent.splice(0).join("")))),
      ]);
    }
    return Promise.race([new Promise<Match[]>((resolve) => this.waiting.push(resolve)), this.#ended]);
  }

  async close(): Promise<void> {
    if (this.waiting.length) await this.child.stop();
    await Promise.allSettled([this.#input.close(), this.#ended]);
  }

  async #readAnswers(): Promise<never> {
    const stderr = new Response(this.child.stderr).text();
    for await (const line of readLines(this.child.stdout, Infinity)) {
      const matches: Match[] = JSON.parse(line!);
      this.waiting.shift()!(matches);
    }
    const ending = `ended with ${await this.child.exitCode}. ${(await stderr).slice(-1000)}`;
    throw new ToolError("command_failed", `The search is incomplete: one of its processes ${ending}`.trim());
  }
}
