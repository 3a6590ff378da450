import { createHash } from "node:crypto";
// @ts-types="@types/picomatch"
import picomatch from "picomatch";
import { childOf, type StateFolder } from "../../core/kit/system.ts";
import { type ToolContext, ToolError, toToolError } from "../../core/kit/tool.ts";
import type { Task } from "./plan.ts";
import type { StepValue } from "./values.ts";

interface RunRecord {
  inputs: string;
  outputs: string;
  /** Kept when a later step takes it. */
  value?: StepValue;
}

const VERSION = 1;
const MAX_FILES = 500_000;
const SYNC_BYTES = 256 * 1024;
const YIELD_EVERY_FILES = 200;
/** Variables that differ between terminals and between CI runs. One counts only if the command names it. */
const VOLATILE = new RegExp(
  "^(_|PWD|OLDPWD|SHLVL|LINES|COLUMNS|COLORTERM|DISPLAY|WINDOWID|STY|GPG_TTY|HOSTNAME|INVOCATION_ID|JOURNAL_STREAM|" +
    "MAKE(FLAGS|LEVEL)|MFLAGS|(TERM|TMUX|SSH_|XDG_SESSION_|DBUS_|ITERM_|VSCODE_|KITTY_|WT_|HANZO_|MAKE_TERM|" +
    "GITHUB_|RUNNER_|ACTIONS_|CI_|GITLAB_|BUILDKITE_|CIRCLE_).*)$",
);

/** Whether one task's last success still stands. */
export class Freshness {
  readonly #folder: StateFolder;
  readonly #name: string;
  #inputs?: string;

  /** `cwd` is a real path, and `keyParts` is everything but files that decides what the task does. */
  constructor(readonly context: ToolContext, readonly task: Task, readonly cwd: string, readonly keyParts: unknown) {
    this.#folder = context.state.folder("dag").forWorkspace(context.workspace);
    this.#name = `${digest([task.run, task.tool, cwd, task.inputs, task.outputs, task.label]).slice(0, 32)}.json`;
  }

  /** The record if the task is fresh. If not, the record is gone until `record`, so that a broken run is never fresh. */
  async check(): Promise<RunRecord | undefined> {
    const last = this.#read();
    const variables = Object.entries(this.task.run ? this.context.processes.environment() : {})
      .filter(([name]) => !VOLATILE.test(name) || (name !== "_" && this.task.run!.includes(name))).sort();
    const files = await this.#hash("inputs");
    this.#inputs = files && digest([this.keyParts, variables, this.task.consumed, files]);
    if (last && last.inputs === this.#inputs && last.outputs === await this.#hash("outputs", true)) return last;
    this.#folder.remove(this.#name);
  }

  /** The inputs count as they were before the run, so a file edited meanwhile makes the task run again. */
  async record(value?: StepValue): Promise<void> {
    const outputs = this.#inputs && await this.#hash("outputs");
    if (outputs) this.#folder.writeRecord(this.#name, VERSION, { inputs: this.#inputs, outputs, value });
  }

  #read(): RunRecord | undefined {
    try {
      return this.#folder.readRecord<RunRecord>(this.#name, VERSION);
    } catch (error) {
      // It is only a cache, and running the task makes it again.
      if (error instanceof ToolError && error.code === "damaged_state") return undefined;
      throw error;
    }
  }

  /** `undefined` if the files cannot all be read, or a pattern that must match does not. */
  async #hash(kind: "inputs" | "outputs", quiet = false): Promise<string | undefined> {
    const patterns = [this.task[kind] ?? []].flat();
    try {
      if ([this.task.inputs ?? [], this.task.outputs ?? []].flat().every((it) => it.startsWith("!"))) {
        throw new ToolError("invalid_input", "no file is named.");
      }
      const excluded = patterns.filter((it) => it.startsWith("!")).map((it) => it.slice(1));
      const matches = patterns.filter((it) => !it.startsWith("!")).map((it) =>
        [it, this.#match(it, excluded)] as const
      );
      const unmatched = matches.filter(([, files]) => files.length === 0).map(([pattern]) => pattern);
      if (unmatched.length && (kind === "outputs" || unmatched.length === matches.length)) {
        throw new ToolError("path_not_found", `no file matches ${unmatched.join(", ")}.`);
      }
      return await this.#hashFiles([...new Set(matches.flatMap(([, files]) => files))].sort());
    } catch (thrown) {
      this.context.signal.throwIfAborted();
      const error = toToolError(thrown);
      if (error.code === "internal_error") throw thrown;
      if (!quiet) {
        this.context.warning(`${this.task.label} will run every time, because of its ${kind}: ${error.message}`);
      }
    }
  }

  async #hashFiles(paths: string[]): Promise<string> {
    const hash = createHash("sha256");
    const buffer = new Uint8Array(SYNC_BYTES);
    for (const [index, path] of paths.entries()) {
      using file = this.context.files.open(path);
      const { size, mode } = file.statSync();
      hash.update(`${path}\0${size}\0${mode! & 0o100}\0`);
      // A read that waits lets the other steps' output through.
      const waits = size > SYNC_BYTES || index % YIELD_EVERY_FILES === 0;
      for (let count; (count = waits ? await file.read(buffer) : file.readSync(buffer));) {
        this.context.signal.throwIfAborted();
        hash.update(buffer.subarray(0, count));
      }
    }
    return hash.digest("hex");
  }

  /** A file's own name wins over its reading as a glob, and a folder stands for all that is in it. */
  #match(pattern: string, excluded: string[]): string[] {
    const { files } = this.context;
    const locate = (name: string): string => name.startsWith("/") ? name : childOf(this.cwd, name);
    const bare = (name: string): string => name.replace(/^(\.\/)+|(?<=.)\/+$/g, "");
    const { base, glob } = files.stat(locate(pattern)) ? { base: pattern, glob: "" } : picomatch.scan(pattern);
    const wanted = picomatch(glob ? [bare(glob), `${bare(glob)}/**`] : "**", { dot: true });
    const unwanted = picomatch(excluded.flatMap((it) => [bare(it), `${bare(it)}/**`]), { dot: true });
    const depth = glob && !/\*\*|[{(]/.test(glob) ? bare(glob).split("/").length : Infinity;
    const found: string[] = [];
    const visit = (inner: string, ancestors: string[], inMatch: boolean): void => {
      const name = [bare(base), inner].filter((part) => part && part !== ".").join("/") || ".";
      const info = unwanted(name) ? undefined : files.stat(locate(name));
      const matched = inMatch || (inner !== "" && wanted(inner));
      if (info?.isFile && matched && found.push(locate(name)) > MAX_FILES) {
        throw new ToolError("invalid_input", `${pattern} matches over ${MAX_FILES} files.`);
      }
      if (!info?.isDirectory || (!matched && ancestors.length >= depth)) return;
      const real = files.resolve(locate(name));
      if (ancestors.includes(real)) return;
      for (const entry of files.list(real)) {
        const next = inner ? `${inner}/${entry.name}` : entry.name;
        if (!entry.isFile || matched || wanted(next)) visit(next, [...ancestors, real], matched);
      }
    };
    visit("", [], glob === "");
    return found;
  }
}

function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}
