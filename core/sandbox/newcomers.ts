// Mounts cover only names that are known when a command starts. What it creates elsewhere is dealt with at its end.
import { messageOf, ToolError } from "../base/error.ts";
import { listed } from "../base/words.ts";
import { childOf, ifPresent, isWithin, lstatIfPresent, parentOf, relativeWithin } from "../os/paths.ts";
import { isUnwritable } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import type { Enclosure } from "./enclosure.ts";
import { gitFolderOf, isInWorkTree, repositoryAt, workTreeOf } from "./git_files.ts";
import { perhapsTracked } from "./git_index.ts";
import { findingsIn, type Guarded } from "./guard.ts";
import type { Runnable } from "./new_repository.ts";
import { isVacant } from "./placeholders.ts";
import type { Finding } from "./tree_scan.ts";

/** Nothing records who made a file. The longer a command runs, the likelier that the user did, so it is only named. */
const ATTRIBUTED_MS = 120_000;

/** One for each sandbox that has a process in it. */
const watches = new Set<Newcomers>();
const approved = new Set<string>();
/** What counts as a command's, and is to be set aside once no other can be in the middle of making it. */
const blamed = new Set<string>();
let escalated = 0;
let latestCheck = Promise.resolve();

/** A person has agreed to a change of these real paths. */
export function expectChanges(paths: readonly string[]): void {
  for (const path of paths) approved.add(path);
}

/** A command runs outside the sandbox, and may create anything. Call the result once it has ended. */
export function expectAnything(): () => void {
  escalated++;
  for (const watch of watches) watch.until = 0;
  return () => void escalated--;
}

/** What appears while one sandbox lasts. */
export class Newcomers {
  /** Until when a new entry counts as the command's. */
  until: number = escalated ? 0 : Date.now() + ATTRIBUTED_MS;
  readonly #known: ReadonlySet<string>;
  readonly #named = new Set<string>();
  readonly #links: [path: string, target: string | undefined][];
  #isRunning = true;

  constructor(
    readonly scope: Scope,
    readonly guard: Guarded,
    findings: readonly Finding[],
    readonly isWritable: (path: string) => boolean,
    readonly enclosure?: Enclosure,
  ) {
    const heads = findings.filter(({ kind }) => kind === "head").map(({ path }) => path);
    this.#known = new Set([...guard.protect, ...heads, ...guard.repositories.map(({ root }) => childOf(root, ".git"))]);
    this.#links = guard.protect.filter(isWritable).map((path) => [path, targetOf(path)]);
    watches.add(this);
  }

  /**
   * Call this once the command has ended, and again after its last process. It sets aside what would later run
   * unconfined, and says so. It looks for the workspace's other sandboxes too, which may last for hours.
   */
  async check(isOver: boolean): Promise<string> {
    this.#isRunning = false;
    const peers = new Set([...watches, this].filter(({ scope }) => scope.workspace === this.scope.workspace));
    if (isOver) watches.delete(this);
    const report = new Report(this.scope.workspace);
    try {
      // One at a time, or two would set the same file aside.
      await (latestCheck = latestCheck.catch(() => {}).then(() => this.#check([...peers], report)));
    } catch (error) {
      if (!(error instanceof ToolError || isUnwritable(error))) throw error;
      return `${report}hanzo: the guard could not check what the command created: ${messageOf(error)}\n`;
    }
    return `${report}`;
  }

  async #check(peers: readonly Newcomers[], report: Report): Promise<void> {
    const name = (path: string, suspects: readonly Newcomers[]): void => {
      if (suspects.some((it) => !it.#named.has(path))) report.name(path);
      for (const it of suspects) it.#named.add(path);
    };
    // No mount can hold a link in place.
    for (const [path, target] of this.#links) {
      if (!target || targetOf(path) === target || isApproved(path)) continue;
      if (this.#isInTime) report.putBack(path, target);
      else name(path, [this]);
    }
    for (const peer of peers) {
      const back = [...peer.enclosure?.freed ?? []].filter((path) =>
        peer.#known.has(path) && peer.isWritable(path) && !isVacant(path)
      );
      for (const path of back) if (!isApproved(path)) name(path, [peer]);
    }
    const findings = findingsIn(this.scope).filter(({ kind, path }) => kind !== "denied" && !isApproved(path));
    for (const path of blamed) if (!lstatIfPresent(path)) blamed.delete(path);
    for (const { kind, path } of findings) {
      const suspects = peers.filter((it) => !it.#known.has(path) && it.isWritable(path));
      // A hanzo that works in a subfolder has placeholders there.
      if (!suspects.length || isVacant(path)) continue;
      if (suspects.some((it) => it.#isInTime && !it.#isRunning)) blamed.add(path);
      // A command that is still running will come here too, and its git may be in the middle of a clone.
      const running = suspects.filter((it) => it.#isInTime && it.#isRunning);
      if (running.some((it) => !blamed.has(path) || !it.enclosure?.isWithoutGit)) continue;
      const isOwn = blamed.delete(path);
      const own = kind === "git" ? gitFolderOf(parentOf(path)) : parentOf(path);
      const [{ isWritable, guard: { protect, repositories } }] = suspects;
      const found: Runnable[] = kind === "protected"
        ? [{ path }]
        : await (await import("./new_repository.ts")).whatRuns(own, repositories, this.scope);
      // The command may have pointed its `.git` at a repository of the user's.
      const runnables = found.filter(({ path }) => isWritable(path) && !protect.some((it) => isWithin(it, path)));
      // A folder may have had a `config` or `hooks` of its own before the command made it a repository.
      for (const { path: file, harmless } of kind === "head" && runnables.length ? [{ path }] : runnables) {
        if (isOwn && (kind === "git" || !belongsToSource(file, this.scope))) report.setAside(file, harmless);
        else name(file, suspects);
      }
    }
  }

  get #isInTime(): boolean {
    return this.until > Date.now();
  }
}

function isApproved(path: string): boolean {
  return [...approved].some((it) => isWithin(it, path) || isWithin(path, it));
}

/** What a clone or a checkout brought would be committed as deleted, and Cargo checks the sums of what it vendors. */
function belongsToSource(path: string, { workspace }: Scope): boolean {
  if (isWithin(workspace, path) && relativeWithin(workspace, path).split("/").includes("vendor")) return true;
  const repositories = workTreeOf(parentOf(path)).flatMap((root) => repositoryAt(root) ?? []);
  return repositories.some((repository) => isInWorkTree(repository, path) && perhapsTracked(repository, [path]).length);
}

function targetOf(path: string): string | undefined {
  return lstatIfPresent(path)?.isSymlink ? Deno.readLinkSync(path) : undefined;
}

/** Makes each repair, and keeps the words for it. */
class Report {
  readonly #suffix = `.refused-${Date.now()}`;
  readonly #links: string[] = [];
  readonly #renamed: string[] = [];
  readonly #left: string[] = [];

  constructor(readonly workspace: string) {}

  putBack(link: string, target: string): void {
    ifPresent(() => Deno.renameSync(link, link + this.#suffix));
    ifPresent(() => Deno.symlinkSync(target, link));
    this.#links.push(link);
  }

  setAside(path: string, replacement?: string): void {
    try {
      Deno.renameSync(path, path + this.#suffix);
      if (replacement !== undefined) Deno.writeTextFileSync(path, replacement, { createNew: true });
      this.#renamed.push(path);
    } catch (error) {
      if (!isUnwritable(error)) throw error;
      this.name(path);
    }
  }

  name(path: string): void {
    this.#left.push(path);
  }

  toString(): string {
    const line = (paths: readonly string[], text: string): string => {
      const names = paths.map((it) => isWithin(this.workspace, it) ? relativeWithin(this.workspace, it) : it);
      return paths.length ? `hanzo: ${text.replace("%s", () => listed(names))}\n` : "";
    };
    return line(this.#links, "the guard protects the link %s, and has put it back.") +
      line(
        this.#renamed,
        `the guard lets no command create what later runs outside the sandbox, and has set aside %s, as NAME${this.#suffix}. ` +
          "The user can rename that back. `write` and `escalate` ask them first.",
      ) +
      line(this.#left, "new since a guarded command started, and can later run outside the sandbox: %s.");
  }
}
