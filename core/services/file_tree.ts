import { ToolError } from "../base/error.ts";
import { Pace } from "../base/sleep.ts";
import { assetPath } from "../os/assets.ts";
import type { Child } from "../os/child.ts";
import { IgnoreRules } from "../os/gitignore.ts";
import { childOf, nameOf, parentOf, statIfPresent } from "../os/paths.ts";
import { RIPGREP } from "../os/ripgrep.ts";
import type { ServiceContext } from "./context.ts";
import { isDraftName, kindOf } from "./files.ts";

export interface TreeOptions {
  /** A folder or one file. The workspace by default. What it names is taken even if it is ignored. */
  path?: string;
  /** Also take what .gitignore leaves out. */
  includeIgnored?: boolean;
}

export type SkipReason = "unreadable" | "binary" | "ignored" | "links" | "denied";

/** How ripgrep words each reason, after the name. */
const EXPLANATIONS: [SkipReason, RegExp][] = [
  ["binary", /^found binary data/],
  ["ignored", /^Ignore\(IgnoreMatch\(Gitignore/],
  ["links", /^failed to pass haystack filter.*?is_symlink: true/],
];
const MAX_LISTING_BYTES = 256 * 1024 * 1024;

/** A folder or file as the embedded ripgrep walks it: with dotfiles, without ignored files, and past no link. */
export class FileTree<Context extends ServiceContext = ServiceContext> {
  /** The real folder that ripgrep runs in. Names are relative to it. */
  readonly folder: string;
  /** The one file, if the path named one. */
  readonly file?: string;
  /** The names that were passed over, by the reason. Binary, ignored and linked ones need a run with `--debug`. */
  readonly skipped: Record<SkipReason, Set<string>> = {
    unreadable: new Set(),
    binary: new Set(),
    ignored: new Set(),
    links: new Set(),
    denied: new Set(),
  };
  readonly #flags = ["--no-config", "--no-ignore-messages", "--hidden"];

  constructor(readonly context: Context, { path = ".", includeIgnored }: TreeOptions) {
    const { files, scope } = context;
    const real = files.resolve(path);
    const info = statIfPresent(real);
    if (!info) throw files.notFound(path, real);
    if (!info.isFile && !info.isDirectory) throw new ToolError("not_a_file", `${path} is ${kindOf(info)}.`);
    [this.folder, this.file] = info.isFile ? [parentOf(real), nameOf(real)] : [real, undefined];
    if (this.file) return;
    const rules = new IgnoreRules(real);
    // With this flag ripgrep also reads the rules above a repository's top.
    if (!rules.inRepository) this.#flags.push("--no-require-git");
    if (includeIgnored || (rules.hidesItself && real !== scope.workspace)) this.#flags.push("--no-ignore");
    else if (rules.hiddenFromAbove) this.#flags.push("--no-ignore-parent");
    // This only saves time. `allows` decides.
    const { denyPatterns } = scope.permissions;
    // An exception reopens it only if its last name could be `.git`.
    const reopened = denyPatterns.some((pattern) => /^!(.*\/)?\.?(g(it?)?)?([*?[\\]|\/?\s*$)/i.test(pattern));
    if (denyPatterns.includes(".git") && !reopened) this.#flags.push("--glob=!.git");
  }

  /** Whether ripgrep has met something that it could not read. */
  get incomplete(): boolean {
    return this.skipped.unreadable.size > 0;
  }

  realPath(name: string): string {
    return childOf(this.folder, name);
  }

  /** Whether a name that ripgrep gave may be shown. */
  allows(name: string): boolean {
    if (this.file) return true;
    return !isDraftName(name) && !this.context.scope.permissions.isDenied(this.realPath(name), false);
  }

  /** The names of the files, in order. */
  async list(wanted: (name: string) => boolean = () => true, flags: string[] = []): Promise<string[]> {
    const names = (await this.run(["--files", "--null", ...flags])).split("\0").slice(0, -1).map(withoutDot);
    const refuse = (name: string): false => (isDraftName(name) || this.skipped.denied.add(name), false);
    const pace = new Pace(this.context.signal);
    const kept = await pace.map(names, (it) => wanted(it) && (this.allows(it) || refuse(it)));
    return await pace.sort(names.filter((_, index) => kept[index]), (a, b) => a < b ? -1 : 1);
  }

  /** Runs ripgrep over the whole tree or some of its files, and returns what it printed. Each path in it starts with `./`. */
  async run(flags: string[], names?: readonly string[]): Promise<string> {
    return new TextDecoder().decode(await this.printed(flags, names));
  }

  /** The same as bytes. */
  async printed(flags: string[], names: readonly string[] = [this.file ?? ""]): Promise<Uint8Array> {
    // A search writes once for each file, whatever buffering is asked for.
    const launch = { ...this.#launch(flags, names), trickles: !flags.includes("--files") };
    const { exitCode, stdout, stderr } = await this.context.processes.run({ ...launch, maxBytes: MAX_LISTING_BYTES });
    this.judge(exitCode, stderr);
    return stdout;
  }

  /** Starts ripgrep on some of the files. Pass its ending to `judge`. */
  start(flags: string[], names: readonly string[]): Promise<Child> {
    return this.context.processes.start(this.#launch(flags, names));
  }

  /** ripgrep exits with 1 for no match, and with 2 after an error, such as a file that it could not read. */
  judge(exitCode: number, stderr: string): void {
    const others: string[] = [];
    for (const line of stderr.split(/^rg: /m)) {
      const [, name, words] = /^DEBUG\|\S+ ignoring \.\/(.*?): ((?:found|Ignore|failed).*)/s.exec(line) ?? [];
      const reason = EXPLANATIONS.find(([, wording]) => wording.test(words))?.[0];
      if (reason) this.skipped[this.allows(name) ? reason : "denied"].add(name);
      else if (line.startsWith("./")) this.skipped.unreadable.add(line.slice(2, line.lastIndexOf(": ")));
      else if (!line.startsWith("DEBUG|")) others.push(line);
    }
    const said = others.join("").trim();
    if (exitCode <= 1 || (exitCode === 2 && said === "")) return;
    const message = said || `ripgrep ended with ${exitCode}.`;
    throw new ToolError(/regex|pattern|PCRE2/i.test(message) ? "invalid_regex" : "command_failed", message);
  }

  #launch(flags: string[], names: readonly string[]): { program: string; args: string[]; cwd: string; trusted: true } {
    const args = [...this.#flags, ...flags, "--", ...names.map((name) => `./${name}`)];
    return { program: assetPath(RIPGREP), args, cwd: this.folder, trusted: true };
  }
}

export function withoutDot(printed: string): string {
  return printed.slice(2);
}
