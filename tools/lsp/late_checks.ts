import type { ObservedFile } from "../../core/kit/files.ts";
import { isWithin } from "../../core/kit/system.ts";
import { messageOf, settlesWithin, type ToolContext } from "../../core/kit/tool.ts";

interface Check {
  /** Findings go only to a caller whose policy gets the same server. */
  slot: object;
  files: ObservedFile[];
  /** Set once it has ended. */
  note?: string;
}

const MAX_CHECK_MS = 120_000;
const MAX_KEPT = 100;

/** The checks of edits that outlasted their replies. Each goes on, and its findings wait for a later reply. */
export class LateChecks {
  #checks: Check[] = [];

  get isEmpty(): boolean {
    return !this.#checks.length;
  }

  /** The check's findings, or word that they will follow. */
  async run(
    context: ToolContext,
    { slot, files: edited }: Check,
    waitMs: number,
    work: (context: ToolContext, files: ObservedFile[]) => Promise<string | undefined>,
  ): Promise<string | undefined> {
    // An earlier check of these files is out of date, so this one compares with what they held before that edit too.
    const earlier = this.#take((it) =>
      it.slot === slot && it.files.some(({ path }) => edited.some((file) => file.path === path))
    );
    const all = Map.groupBy([...earlier.flatMap((it) => it.files), ...edited], ({ path }) => path);
    const check: Check = {
      slot,
      files: [...all.values()].map((texts) => ({ ...texts.at(-1)!, before: texts[0].before })),
    };
    const signal = AbortSignal.any([context.runtime.signal, AbortSignal.timeout(MAX_CHECK_MS)]);
    const findings = work(context.with({ signal }), check.files);
    if (await settlesWithin(findings, waitMs)) return await findings;
    this.#checks = [...this.#checks.slice(1 - MAX_KEPT), check];
    const names = check.files.slice(0, 3).map(({ path }) => context.files.display(path)).join(", ");
    findings.then((note) => note ?? "no new errors.", (error) => `it failed. ${messageOf(error)}`).then((note) => {
      check.note = `The check of the earlier change to ${names} has ended: ${note}`;
    });
    return "The change was not checked in time. The check goes on, and the next reply about the file brings its findings.";
  }

  /** The findings that wait for these files or folders. Each is given once. */
  deliver(paths: readonly string[], slotFor: (path: string) => object): string[] {
    const isAbout = ({ slot, files }: Check): boolean =>
      files.some(({ path }) => paths.some((named) => isWithin(named, path)) && slotFor(path) === slot);
    return this.#take((it) => it.note !== undefined && isAbout(it)).map((it) => it.note!);
  }

  #take(isWanted: (check: Check) => boolean): Check[] {
    const taken = this.#checks.filter(isWanted);
    this.#checks = this.#checks.filter((it) => !taken.includes(it));
    return taken;
  }
}
