// git takes a tracked path that the sandbox hides for a changed or deleted one: `git commit -a` would fail on a file,
// and commit a folder's removal. So while such a command runs, the index has them marked `skip-worktree`.
import { Buffer } from "node:buffer";
import { sleep } from "../base/sleep.ts";
import type { Launch } from "../os/child.ts";
import { ifPresent, lstatIfPresent, parentOf, realPath, relativeWithin } from "../os/paths.ts";
import { findProgram } from "../os/programs.ts";
import { Scratch } from "../os/scratch.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { isInWorkTree, type Repository } from "./git_files.ts";
import type { Guarded } from "./guard.ts";
import { runGit } from "./run_git.ts";

const MAX_INDEX_BYTES = 64 * 1024 * 1024;
const RETRY_MS = 25;
/** Another git may have the index locked. */
const TRIES = 8;
const [RECORD, RECORD_VERSION] = ["skipped.json", 1];

/** The paths that hanzo has marked, by work tree. The user's own marks are not among them. */
type Marked = Record<string, string[]>;
/** Gives a launch the command's own sandbox, since a repository's config can make git run anything. */
type Confine = (launch: Launch, alsoWritable: readonly string[]) => Launch;

/** A repository, and the paths from its root that are hidden and may be tracked. */
export interface Unseen extends Repository {
  paths: string[];
}

/** Those of these paths that the repository may track. Asking git would take longer than most commands. */
export function perhapsTracked({ root, own }: Repository, paths: readonly string[]): string[] {
  if (!paths.length) return [];
  const parts = new StateFolder(own).list().filter((name) => /^(index$|sharedindex\.)/.test(name));
  const indexes = parts.map((name) => {
    const info = lstatIfPresent(`${own}/${name}`);
    const bytes = info?.isFile && info.size <= MAX_INDEX_BYTES && ifPresent(() => Deno.readFileSync(`${own}/${name}`));
    // Version 4 leaves out what a path shares with the one before.
    return bytes && bytes[7] < 4 ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : undefined;
  });
  return paths.filter((path) => {
    const name = relativeWithin(root, path);
    return indexes.some((index) => !index || index.includes(`${name}\0`) || index.includes(`${name}/`));
  });
}

/** The repositories in which this command needs marks. */
export function unseenBy({ program, args }: Launch, { repositories, unreadable }: Guarded): Unseen[] {
  // Marking costs more than most commands, and git fails loudly on a file that has no mark.
  const usesGit = [program, ...args].some((it) => /\bgit\b/.test(it));
  return repositories.map((repository) => {
    const hidden = unreadable.filter((it) =>
      isInWorkTree(repository, it) && (usesGit || lstatIfPresent(it)?.isDirectory)
    );
    return {
      ...repository,
      paths: perhapsTracked(repository, hidden).map((it) => relativeWithin(repository.root, it)),
    };
  }).filter(({ paths }) => paths.length);
}

/** Where the command cannot write the index, it can be shown a marked copy. Call the result once it has ended. */
export async function markCopies(
  due: readonly Unseen[],
  { home }: Scope,
  git: Git,
  substitutes: Map<string, string>,
): Promise<() => void> {
  const scratch = new Scratch(new StateFolder(home).folder("scratch"));
  for (const [at, { root, own, paths }] of due.entries()) {
    const [index, copy] = [`${own}/index`, realPath(scratch.folder.pathOf(`${at}`), "/")];
    const info = lstatIfPresent(index);
    if (!info?.isFile) continue;
    await Deno.copyFile(index, copy);
    // git compares it with the files' times, to know which it must read.
    Deno.utimeSync(copy, info.mtime!, info.mtime!);
    const unmarked = await git.entries(root, paths, "H") ?? [];
    if (await git.mark(root, unmarked, "--skip-worktree", copy)) substitutes.set(index, copy);
  }
  return () => scratch.remove();
}

/** Marks the index itself. Call the result once the command has ended: it gives a warning, or nothing. */
export async function markIndexes(
  due: readonly Unseen[],
  { home, workspace }: Scope,
  git: Git,
): Promise<() => Promise<string>> {
  const state = new StateFolder(home).folder("sandbox").forWorkspace(workspace);
  const users = due.length ? state.open("skipped.lock", { write: true, create: true }) : undefined;
  if (users) {
    using _turn = await takeTurn(state);
    users.lockSync(false);
    const marked = readMarked(state);
    for (const { root, paths } of due) {
      const unmarked = await git.entries(root, paths, "H") ?? [];
      if (!unmarked.length) continue;
      marked[root] = [...new Set([...marked[root] ?? [], ...unmarked])];
      state.writeRecord(RECORD, RECORD_VERSION, { marked });
      await git.mark(root, unmarked, "--skip-worktree");
    }
  }
  return async () => {
    users?.close();
    return state.stat(RECORD) ? await unmark(state, git) : "";
  };
}

/** The last command to end does this, for a hanzo that was killed too. */
async function unmark(state: StateFolder, git: Git): Promise<string> {
  using _turn = await takeTurn(state);
  using alone = state.open("skipped.lock", { write: true, create: true });
  if (!alone.tryLockSync(true)) return "";
  const left: string[] = [];
  for (const [root, paths] of Object.entries(readMarked(state))) {
    // The command may have taken some out of the index, and git refuses a list that has those.
    const still = lstatIfPresent(`${root}/.git`) ? await git.entries(root, paths, "S") : [];
    if (!still || !await git.mark(root, still, "--no-skip-worktree")) left.push(`${root}/${paths[0]}`);
  }
  if (!left.length) state.remove(RECORD);
  return left.map((path) =>
    `hanzo: git's index could not be written, so git overlooks changes to ${path} until the next command has ended.\n`
  ).join("");
}

function readMarked(state: StateFolder): Marked {
  return state.readCache<{ marked: Marked }>(RECORD, RECORD_VERSION, { marked: "object" })?.marked ?? {};
}

async function takeTurn(state: StateFolder): Promise<Deno.FsFile> {
  const turn = state.open("skipping.lock", { write: true, create: true });
  while (!turn.tryLockSync(true)) await sleep(RETRY_MS);
  return turn;
}

/** git, as the command would run it. */
export class Git {
  constructor(readonly beside: Launch, readonly confine: Confine) {}

  /** The files at or below these paths that `ls-files` gives this tag, or `undefined` if git failed. */
  async entries(root: string, paths: readonly string[], tag: "H" | "S"): Promise<string[] | undefined> {
    const listed = await this.#run(root, ["--literal-pathspecs", "ls-files", "-tz", "--", ...paths]);
    return listed?.split("\0").filter((line) => line[0] === tag).map((line) => line.slice(2));
  }

  async mark(root: string, files: readonly string[], flag: string, copy?: string): Promise<boolean> {
    for (let tries = 1; files.length; tries++) {
      if (await this.#run(root, ["update-index", flag, "-z", "--stdin"], files.join("\0"), copy) !== undefined) break;
      if (tries === TRIES) return false;
      await sleep(RETRY_MS * tries);
    }
    return true;
  }

  async #run(cwd: string, args: string[], input = "", copy?: string): Promise<string | undefined> {
    const { PATH = "", HOME = "/" } = this.beside.env;
    const program = findProgram("git", cwd, PATH);
    const env = { PATH, HOME, ...copy && { GIT_INDEX_FILE: copy } };
    return program &&
      await runGit({ program, args, cwd, env }, input, (it) => this.confine(it, copy ? [parentOf(copy)] : []));
  }
}
