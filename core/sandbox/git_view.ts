// How a project looks to a guarded command's git. Left alone, git would take a hidden file for changed, a hidden folder
// for deleted and a placeholder for content, and would stop halfway through a checkout at a file that it cannot write.
import { ToolError } from "../base/error.ts";
import type { Launch } from "../os/child.ts";
import type { Environment } from "../os/environment.ts";
import {
  absolutePath,
  childOf,
  isWithin,
  lstatIfPresent,
  nameOf,
  parentOf,
  realPath,
  relativeWithin,
} from "../os/paths.ts";
import { findProgram } from "../os/programs.ts";
import { Scratch } from "../os/scratch.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import type { Backend } from "./backend.ts";
import { editedFiles } from "./git_edits.ts";
import { excludeLines, excludePath, excludeText } from "./git_exclude.ts";
import { asConfig, globalExcludes, isInWorkTree, isSparse, type Repository, withGitConfig } from "./git_files.ts";
import { Git, perhapsTracked } from "./git_index.ts";
import { type GitIntent, intentOf } from "./git_intent.ts";
import { patchChecker, refusePatchOf } from "./git_patch.ts";
import type { Guarded } from "./guard.ts";
import { explainPassedOver } from "./guard_notes.ts";
import { IndexMarks, isBelow, patternsPath } from "./index_marks.ts";
import { createPlaceholder, isVacant } from "./placeholders.ts";
import type { Plan } from "./plan.ts";
import { NOTHING } from "./probe.ts";
import { storedProgram, storedText } from "./substitutes.ts";
import { unlessClosed } from "./tool_folders.ts";

const SPARSE = "[core]\nsparseCheckout\nsparseCheckoutCone = false\n[sparse]\nexpectFilesOutsideOfPatterns\n";
/** Marks blind the user's own git too, so a server does not keep them for hours where git would only complain. */
const COURTESY_MS = 120_000;
const POLL_MS = 200;

/** A plan that is still being made. */
export type OpenPlan = Plan & { substitutes: Map<string, string>; readable: string[] };

export class GitView {
  /** The command's environment, with the settings that its git needs. */
  env: Environment;
  program: string;
  /** Hears what a checkout left behind, if the command goes on after it. */
  listener?: (note: string) => void;
  /** The hidden paths that git tracks. */
  readonly hiddenSources: string[] = [];
  readonly #intent: GitIntent;
  /** Files that differ from the index, and that this command's git is made to overlook. */
  readonly #passedOver: string[] = [];
  readonly #git: Git;
  readonly #marks: IndexMarks;
  #scratch?: Scratch;
  /** The file of settings that turns the sparse checkout on. */
  #sparse?: string;
  #isNeededToTheEnd: boolean;
  #timer?: ReturnType<typeof setTimeout>;
  #early?: Promise<string>;

  constructor(
    readonly launch: Launch,
    readonly scope: Scope,
    readonly guard: Guarded,
    readonly plan: OpenPlan,
    backend: Backend,
  ) {
    this.env = launch.env;
    this.program = launch.program;
    this.#intent = intentOf(launch, guard.repositories);
    this.#isNeededToTheEnd = !this.#intent.goesOn;
    this.#git = new Git(scope, {
      reading: (it) => backend.confine(it, NOTHING),
      writing: (it, more) => backend.confine(it, { ...plan, writable: [...plan.writable, ...more] }),
    });
    this.#marks = new IndexMarks(scope, this.#git);
  }

  /** Changes the plan, `env` and `program`. The placeholders must stand. */
  async open(isWritable: (path: string) => boolean): Promise<void> {
    const { scope: { workspace }, guard: { repositories, unreadable, reserved } } = this;
    const vacant = [...reserved.keys()].filter((path) => isWritable(path) && isVacant(path));
    for (const repository of repositories) await this.#show(repository, vacant, isWritable);
    if (this.#intent.appliesPatch) this.#checkPatches(isWritable);
    // The command may run `git init`.
    if (vacant.length && !repositories.some(({ root }) => isWithin(root, workspace))) {
      const paths = [...unreadable, ...vacant].filter((path) => path !== workspace && isWithin(workspace, path));
      const file = this.#readable(`${globalExcludes()}\n${excludeLines(workspace, paths)}`);
      this.#include(childOf(workspace, ".git"), this.#readable(asConfig(["core.excludesFile", file])));
    }
  }

  /** Takes the marks away while the command still runs, once its git has probably ended. */
  releaseEarly(isWithoutGit: () => boolean): void {
    if (this.#isNeededToTheEnd || !this.#marks.isHeld) return;
    // Twice, since a look may fall between two calls of git.
    const look = (delay: number, wasWithout: boolean): void => {
      this.#timer = setTimeout(() => {
        const isWithout = isWithoutGit();
        if (!isWithout || !wasWithout) return look(POLL_MS, isWithout);
        // Left on, a sparse checkout would have a later git set marks that nobody takes away.
        if (this.#sparse) unlessClosed(() => Deno.truncateSync(this.#sparse!));
        this.#early = this.#marks.release().then((note) => {
          if (note) this.listener?.(note);
          return this.listener ? "" : note;
        }, () => "");
      }, delay);
      Deno.unrefTimer(this.#timer);
    };
    // A script that follows git, such as `npm version`, still needs those on hidden files.
    const isPrompt = this.#intent.beginsWithGit && (this.#sparse || !this.hiddenSources.length);
    look(isPrompt ? POLL_MS : COURTESY_MS, false);
  }

  /** Call this once the command has ended. It gives the lines to tell the caller. */
  async close(canWrite: boolean): Promise<string> {
    clearTimeout(this.#timer);
    this.#scratch?.remove();
    const released = (await this.#early ?? "") + (canWrite ? await this.#marks.release() : "");
    return released + explainPassedOver([...new Set(this.#passedOver)]);
  }

  async #show(repository: Repository, vacant: string[], isWritable: (path: string) => boolean): Promise<void> {
    const { root, own } = repository;
    const inTree = (paths: readonly string[]): string[] => paths.filter((path) => isInWorkTree(repository, path));
    const [hidden, held] = [inTree(this.guard.unreadable), inTree(vacant)];
    const { checksOut, commits, appliesUnseen } = this.#intent;
    if (appliesUnseen && isWritable(root) && isWithin(root, this.launch.cwd)) {
      refusePatchOf([...hidden, ...this.guard.protect], this.launch, repository);
    }
    const moved = repository.worktrees.find((it) => this.#intent.movedWorktrees.includes(nameOf(it)));
    if (moved && isWritable(own)) throw heldInPlace(moved);
    const behind = await this.#marks.behind(root);
    if (commits || this.#intent.showsChanges) this.#passedOver.push(...behind);
    // Otherwise `git add -A` would fail on a file that it cannot read, and `git clean` on a placeholder.
    const ignored = [...new Set([...hidden, ...held, ...behind.map((path) => childOf(root, path))])];
    this.#exclude(repository, excludeLines(root, ignored));
    const locked = checksOut && isWritable(own) ? inTree(this.guard.protect) : [];
    const tracked = perhapsTracked(repository, [...ignored, ...locked]);
    this.hiddenSources.push(...tracked.filter((path) => hidden.includes(path)));
    this.#isNeededToTheEnd ||= tracked.some((path) =>
      ignored.includes(path) && (!hidden.includes(path) || lstatIfPresent(path)?.isDirectory)
    );
    const shielded = isWritable(own) ? await this.#atRiskFromHooks(repository) : [];
    const isAtRisk = locked.length > 0 && (held.length > 0 || tracked.length > 0);
    if (isAtRisk && !isSparse(repository) && this.#holdPatterns(root, isWritable)) {
      return await this.#checkOutAround(repository, ignored, locked, behind, shielded);
    }
    const unseen = [...fromTop(root, tracked.filter((path) => ignored.includes(path))), ...shielded];
    if (!unseen.length) return;
    const theirs = isWritable(own) && await this.#marks.add(root, unseen);
    if (theirs && this.#intent.usesGit) this.#passedOver.push(...shielded.filter((path) => !theirs.includes(path)));
    if (theirs) return;
    if (isWritable(own) && (checksOut || commits)) throw cannotMark(repository);
    // Unmarked, a hidden file makes git fail, but a hidden folder would be committed as deleted.
    const hasFolder = tracked.some((path) => hidden.includes(path) && lstatIfPresent(path)?.isDirectory);
    if (!await this.#markCopy(repository, unseen) && hasFolder && isWritable(own)) throw cannotMark(repository);
  }

  /**
   * pre-commit saves unstaged changes as a patch, checks the files out, and gives up at one that it cannot write. It
   * would never put the others back, so it is not to see the user's edits of protected files.
   */
  async #atRiskFromHooks(repository: Repository): Promise<string[]> {
    const { usesGit, runsHooks, runsManager, stagesAll, staged } = this.#intent;
    const protect = this.guard.protect.filter((path) => isInWorkTree(repository, path));
    // A script may run it too.
    const isConfigured = protect.includes(childOf(repository.root, ".pre-commit-config.yaml"));
    if (stagesAll || !(runsManager || (usesGit ? runsHooks && repository.hasHooks : isConfigured))) return [];
    const tracked = fromTop(repository.root, perhapsTracked(repository, protect));
    const edited = tracked.length ? await editedFiles(this.#git, repository, tracked) : [];
    // Other commands must still run, if only to repair the index.
    if (!edited && (runsHooks || runsManager)) throw cannotMark(repository);
    return (edited ?? []).filter((path) =>
      !staged.some((it) => isWithin(absolutePath(it, this.launch.cwd), childOf(repository.root, path)))
    );
  }

  #checkPatches(isWritable: (path: string) => boolean): void {
    const paths = [...this.guard.unreadable, ...this.guard.protect].filter(isWritable);
    const git = findProgram("git", this.launch.cwd, this.env.PATH);
    if (!git || !paths.length) return;
    const checker = storedProgram(this.scope, "git", patchChecker(git, paths));
    const folder = parentOf(checker);
    if (this.program === git) this.program = checker;
    this.plan.readable.push(folder);
    this.env = { ...this.env, PATH: `${folder}:${this.env.PATH}` };
  }

  #exclude(repository: Repository, lines: string): void {
    const before = lines && excludeText(repository);
    if (lines && before !== undefined) this.#substitute(excludePath(repository), `${before}\n${lines}`);
  }

  #holdPatterns(root: string, isWritable: (path: string) => boolean): boolean {
    const path = patternsPath(root);
    if (!isWritable(path) || realPath(path, "/") !== path) return false;
    if (!lstatIfPresent(parentOf(path))) createPlaceholder(parentOf(path), undefined);
    createPlaceholder(path, "");
    return !!lstatIfPresent(path)?.isFile;
  }

  /** In a sparse checkout git moves these paths on in the index alone. */
  async #checkOutAround(
    repository: Repository,
    ignored: string[],
    locked: string[],
    behind: string[],
    shielded: string[],
  ): Promise<void> {
    const { root, own } = repository;
    const real = (paths: readonly string[]): string[] => paths.map((path) => childOf(root, path));
    const paths = fromTop(root, [...ignored, ...locked]);
    const edited = (await this.#git.changed(root, paths) ?? []).filter((path) => !behind.includes(path));
    // git treats the user's own changes as ever: it commits them, and refuses to overwrite them. It cannot reset them.
    const except = this.#intent.cleans
      ? []
      : edited.filter((path) => !isBelow(ignored, childOf(root, path)) && !shielded.includes(path));
    if (this.#intent.cleans) this.#passedOver.push(...fromTop(root, perhapsTracked(repository, real(edited))));
    else this.#passedOver.push(...edited.filter((path) => shielded.includes(path)));
    const theirs = await this.#marks.add(root, paths, { except, edited });
    if (!theirs) throw cannotMark(repository);
    // A file that the checkout drops stays there, untracked.
    const unmarked = real(except);
    const untouched = locked.filter((path) => !unmarked.some((it) => isWithin(path, it)));
    this.#exclude(repository, excludeLines(root, [...ignored, ...untouched]));
    const negated = excludeLines(root, real([...paths, ...theirs])).replace(/^\//gm, "!/");
    this.#substitute(patternsPath(root), `/*\n${negated}${excludeLines(root, unmarked)}`);
    if (!this.#sparse) {
      Deno.writeTextFileSync(this.#sparse = this.#scratchPath(), SPARSE);
      this.plan.readable.push(this.#sparse);
    }
    this.#include(own, this.#sparse);
  }

  /** Where the command cannot write the index, it sees a marked copy. */
  async #markCopy({ root, own }: Repository, paths: readonly string[]): Promise<boolean> {
    const index = `${own}/index`;
    const info = lstatIfPresent(index);
    if (!info?.isFile) return false;
    const copy = this.#scratchPath();
    await Deno.copyFile(index, copy);
    // git compares it with the files' times, to know which it must read.
    Deno.utimeSync(copy, info.mtime!, info.mtime!);
    const files = (await this.#git.entries(root, paths))?.map(({ path }) => path);
    if (!files || !await this.#git.mark(root, files, true, copy)) return false;
    this.plan.substitutes.set(index, copy);
    return true;
  }

  #scratchPath(): string {
    this.#scratch ??= new Scratch(new StateFolder(this.scope.home).folder("scratch"));
    return realPath(this.#scratch.folder.pathOf(crypto.randomUUID()), "/");
  }

  #substitute(path: string, text: string): void {
    this.plan.substitutes.set(path, storedText(this.scope, text));
  }

  /** Adds a file of settings for the one repository that git keeps in this folder. */
  #include(folder: string, file: string): void {
    const key = `includeIf.gitdir:${folder.replace(/[\\*?[]/g, "\\$&")}.path`;
    if (!key.includes("\n")) this.env = withGitConfig(this.env, key, file);
  }

  #readable(text: string): string {
    const file = storedText(this.scope, text);
    this.plan.readable.push(file);
    return file;
  }
}

function heldInPlace(worktree: string): ToolError {
  const message =
    `The command was not started: the guard holds the links between ${worktree} and its repository in place, ` +
    "and git would delete its files before it failed. The user can do that themselves, or `escalate` asks them for one run " +
    "outside the sandbox.";
  return new ToolError("permission_denied", message);
}

function cannotMark({ own }: Repository): ToolError {
  const cause = lstatIfPresent(`${own}/index.lock`)
    ? `${own}/index.lock exists. Wait for the git that holds it, or else remove it in a command of its own.`
    : `git cannot use ${own}/index, or is installed only where commands can write. The user can check that with \`git status\`.`;
  const message =
    `The command was not started: the guard must make git pass over the files that it covers, and ${cause}`;
  return new ToolError("permission_denied", message);
}

function fromTop(root: string, paths: readonly string[]): string[] {
  return [...new Set(paths)].map((path) => relativeWithin(root, path));
}
