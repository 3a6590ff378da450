// Reads and marks a repository's index.
import { sleep } from "../base/sleep.ts";
import type { Launch } from "../os/child.ts";
import { variable } from "../os/environment.ts";
import { ifPresent, lstatIfPresent, parentOf, relativeWithin, stampOf } from "../os/paths.ts";
import { findProgram } from "../os/programs.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import type { Repository } from "./git_files.ts";
import { protectedPath } from "./roots.ts";
import { runGit } from "./run_git.ts";

const MAX_INDEX_BYTES = 64 * 1024 * 1024;
const KEPT_SEARCHES = 64;
/** Another git may have the index locked. */
const [TRIES, RETRY_MS] = [8, 25];

/** A repository's config can make git run anything, so it is always confined. */
export interface Confine {
  /** It sees the files as they are, and so can neither write nor reach the network. */
  reading(launch: Launch): Launch;
  /** The command's own sandbox. */
  writing(launch: Launch, alsoWritable: readonly string[]): Launch;
}

export interface IndexEntry {
  /** From the top of the work tree. */
  path: string;
  blob: string;
  /** Whether it is marked `skip-worktree`, so that git takes the file for unchanged. */
  skipped: boolean;
}

/** What was looked for in an index, by its repository's folder. */
const searches = new Map<string, { identity: string; found: Map<string, boolean> }>();
/** One character for each byte. Strings are searched natively, and bytes are not. */
const byByte = new TextDecoder("latin1");

/** Those of these paths that the repository may track. Asking git would take longer than most commands. */
export function perhapsTracked({ root, own }: Repository, paths: readonly string[]): string[] {
  if (!paths.length) return [];
  const identity = stampOf(lstatIfPresent(`${own}/index`));
  if (searches.size > KEPT_SEARCHES) searches.clear();
  if (searches.get(own)?.identity !== identity) searches.set(own, { identity, found: new Map() });
  const { found } = searches.get(own)!;
  const unknown = paths.filter((path) => !found.has(path));
  const indexes = unknown.length ? indexesIn(own) : [];
  for (const path of unknown) found.set(path, indexes.some((it) => !it || hasEntry(it, relativeWithin(root, path))));
  return paths.filter((path) => found.get(path));
}

/** Each part of the index, or `undefined` for one that cannot be searched. */
function indexesIn(own: string): (string | undefined)[] {
  return new StateFolder(own).list().filter((name) => /^(index$|sharedindex\.)/.test(name)).map((name) => {
    const info = lstatIfPresent(`${own}/${name}`);
    const bytes = info?.isFile && info.size <= MAX_INDEX_BYTES && ifPresent(() => Deno.readFileSync(`${own}/${name}`));
    // Version 4 leaves out what a path shares with the one before.
    return bytes && bytes[7] < 4 ? byByte.decode(bytes) : undefined;
  });
}

function hasEntry(index: string, path: string): boolean {
  const name = byByte.decode(new TextEncoder().encode(path));
  for (let at = index.indexOf(name); at >= 0; at = index.indexOf(name, at + 1)) {
    // Before a path stands the low byte of its length.
    const isWhole = index[at - 1] !== "/" || (index.indexOf("\0", at) - at) % 256 === "/".charCodeAt(0);
    if (isWhole && ["\0", "/"].includes(index[at + name.length])) return true;
  }
  return false;
}

/** Its methods give `undefined` or false when it fails. */
export class Git {
  constructor(readonly scope: Scope, readonly confine: Confine) {}

  /** The entries at or below these paths, or all. Those in conflict are left out. */
  async entries(root: string, paths: readonly string[] = []): Promise<IndexEntry[] | undefined> {
    const listed = await this.#run(root, ["ls-files", "-stz", "--", ...paths]);
    return listed?.split("\0").flatMap((line) => {
      const [, tag, blob, path] = /^([HS]) \d+ (\w+) 0\t([^]+)/.exec(line) ?? [];
      return tag ? [{ path, blob, skipped: tag === "S" }] : [];
    });
  }

  /** The files at or below these paths that are new, or differ from the index. A marked one never does. */
  async changed(root: string, paths: readonly string[]): Promise<string[] | undefined> {
    const listed = await this.#run(root, ["ls-files", "-moz", "--exclude-standard", "--", ...paths]);
    return listed?.split("\0").slice(0, -1);
  }

  /** What git would store for each of these files. */
  async blobsOf(root: string, files: readonly string[]): Promise<string[] | undefined> {
    return (await this.#run(root, ["hash-object", "--", ...files]))?.split("\n");
  }

  /** Sets or clears `skip-worktree`, in the index or in a copy of it. */
  async mark(root: string, files: readonly string[], skipped: boolean, copy?: string): Promise<boolean> {
    const args = ["update-index", skipped ? "--skip-worktree" : "--no-skip-worktree", "-z", "--stdin"];
    for (let tries = 1; files.length && await this.#run(root, args, files.join("\0"), copy) === undefined; tries++) {
      if (tries === TRIES) return false;
      await sleep(RETRY_MS * tries);
    }
    return true;
  }

  /** Only what takes input writes. */
  async #run(cwd: string, args: string[], input?: string, copy?: string): Promise<string | undefined> {
    const [PATH, HOME] = [protectedPath(variable("PATH") ?? "", this.scope), variable("HOME") ?? "/"];
    const program = findProgram("git", "/", PATH);
    const env = { PATH, HOME, GIT_LITERAL_PATHSPECS: "1", ...copy && { GIT_INDEX_FILE: copy } };
    const confine = (launch: Launch): Launch =>
      input === undefined ? this.confine.reading(launch) : this.confine.writing(launch, copy ? [parentOf(copy)] : []);
    return program && await runGit({ program, args, cwd, env }, input ?? "", confine);
  }
}
