// Mounts cover only names that are known when a command starts. What it creates elsewhere is dealt with at its end.
import { messageOf, ToolError } from "../base/error.ts";
import { childOf, ifPresent, isWithin, lstatIfPresent, parentOf, relativeWithin } from "../os/paths.ts";
import { isUnwritable } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { repositoryAt, workTreeOf } from "./git_files.ts";
import { perhapsTracked } from "./git_index.ts";
import { findingsIn, type Guarded } from "./guard.ts";
import { listed } from "./guard_notes.ts";
import { isVacant } from "./placeholders.ts";

/** Nothing records who made a file. The longer a command runs, the likelier that the user did, so it is only named. */
const ATTRIBUTED_MS = 120_000;

interface Watch {
  known: ReadonlySet<string>;
  /** Until when a new entry counts as the command's. */
  until: number;
}

const watches = new Set<Watch>();
const approved = new Set<string>();
let escalated = 0;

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

/** Call the result once the command has ended. It sets aside what would later run unconfined, and says so. */
export function watchNewcomers(
  scope: Scope,
  { protect, repositories }: Guarded,
  isWritable: (path: string) => boolean,
): () => Promise<string> {
  const known = new Set([...protect, ...repositories.map(({ root }) => childOf(root, ".git"))]);
  const watch = { known, until: escalated ? 0 : Date.now() + ATTRIBUTED_MS };
  const links = protect.filter(isWritable).map((path) => [path, targetOf(path)] as const);
  watches.add(watch);

  const handle = async (report: Report): Promise<void> => {
    // No mount can hold a link in place.
    for (const [path, target] of links) if (target && targetOf(path) !== target) report.putBack(path, target);
    // A command that is still running may be in the middle of making it, and will come here too.
    const running = [...watches].filter(({ until }) => until > Date.now());
    const fresh = findingsIn(scope).filter(({ kind, path }) =>
      kind !== "denied" && !known.has(path) && isWritable(path) && running.every((it) => it.known.has(path)) &&
      ![...approved].some((it) => isWithin(it, path) || isWithin(path, it))
    );
    const isOwn = watch.until > Date.now();
    for (const { path } of fresh.filter(({ kind }) => kind === "git")) {
      const { whatRuns } = await import("./new_repository.ts");
      for (const { path: file, harmless } of await whatRuns(parentOf(path), repositories, scope)) {
        // The command may have pointed its `.git` at a repository of the user's.
        if (!isWritable(file)) continue;
        if (isOwn) report.setAside(file, harmless);
        else report.name(file);
      }
    }
    for (const { path } of fresh.filter(({ kind }) => kind === "protected")) {
      // A hanzo that works in a subfolder has placeholders there.
      if (isVacant(path)) continue;
      if (isOwn && !belongsToSource(path, scope)) report.setAside(path);
      else report.name(path);
    }
  };
  return async () => {
    watches.delete(watch);
    const report = new Report(scope.workspace);
    try {
      await handle(report);
    } catch (error) {
      if (!(error instanceof ToolError || isUnwritable(error))) throw error;
      return `${report}hanzo: the guard could not check what the command created: ${messageOf(error)}\n`;
    }
    return `${report}`;
  };
}

/** What a clone or a checkout brought would be committed as deleted, and Cargo checks the sums of what it vendors. */
function belongsToSource(path: string, { workspace }: Scope): boolean {
  if (isWithin(workspace, path) && relativeWithin(workspace, path).split("/").includes("vendor")) return true;
  const repositories = workTreeOf(parentOf(path)).flatMap((root) => repositoryAt(root) ?? []);
  return repositories.some((repository) => perhapsTracked(repository, [path]).length);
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
      line(this.#left, "new since this command started, and can later run outside the sandbox: %s.");
  }
}
