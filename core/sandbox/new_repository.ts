// `git init` and `git clone` must write a config, so a new repository is judged by what it holds.
import { variable } from "../os/environment.ts";
import { lstatIfPresent, realPath } from "../os/paths.ts";
import { findProgram } from "../os/programs.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { asConfig, bareRepositoryAt, type Repository, type Setting, smallFile } from "./git_files.ts";
import { runGit } from "./run_git.ts";
import { protectedPath } from "./roots.ts";

/** Settings that name no program, and no file of further settings. git lists names in lower case. */
const HARMLESS = [
  /^core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|worktree)$/,
  /^core\.(autocrlf|safecrlf|eol|longpaths|quotepath|sparsecheckout|sparsecheckoutcone|sharedrepository)$/,
  /^remote\..+\.(url|pushurl|fetch|push|mirror|tagopt|prune|promisor|partialclonefilter|gh-resolved)$/,
  /^branch\..+\.(remote|pushremote|merge|rebase|description)$/,
  /^submodule\.(.+\.)?(url|active|branch)$/,
  /^(advice|color|extensions|feature|index|push|user)\./,
  /^(init\.defaultbranch|pull\.(ff|rebase)|gc\.auto|maintenance\.auto|(commit|tag)\.gpgsign|lfs\.repositoryformatversion)$/,
];

/** A file that can make git run a program. A config comes with the text that is left without such settings. */
export interface Runnable {
  path: string;
  harmless?: string;
}

/** Those of the repository in the real folder `own`. `known` has the repositories that the guard was protecting. */
export async function whatRuns(own: string, known: readonly Repository[], scope: Scope): Promise<Runnable[]> {
  const folder = bareRepositoryAt(own)?.folder;
  const found: Runnable[] = [];
  // It would send git to another folder for its config and hooks.
  const common = lstatIfPresent(`${own}/commondir`) && (smallFile(`${own}/commondir`) ?? "").trim();
  if (common !== undefined && (common.includes("\0") || realPath(common, own) !== folder)) {
    found.push({ path: `${own}/commondir` });
  }
  const configs = [`${own}/config.worktree`];
  if (folder && !known.some((it) => it.folder === folder)) {
    const hooks = `${folder}/hooks`;
    const names = lstatIfPresent(hooks)?.isSymlink
      ? [hooks]
      : new StateFolder(hooks).list().map((it) => `${hooks}/${it}`);
    found.push(...names.filter((path) => !/\.(sample|refused-\d+)$/.test(path)).map((path) => ({ path })));
    configs.push(`${folder}/config`);
  }
  for (const path of configs.filter(lstatIfPresent)) {
    const settings = await settingsIn(path, scope);
    const kept = settings?.filter(([key]) => HARMLESS.some((it) => it.test(key))) ?? [];
    if (kept.length !== settings?.length) found.push({ path, harmless: kept.map(asConfig).join("") });
  }
  return found;
}

/** git reads the text from a pipe, outside any repository, so nothing in it takes effect. */
async function settingsIn(path: string, scope: Scope): Promise<Setting[] | undefined> {
  // A link may lead to a secret, or to a file that the next command can change.
  const text = lstatIfPresent(path)?.isFile ? smallFile(path) : undefined;
  const program = findProgram("git", "/", protectedPath(variable("PATH") ?? "", scope));
  if (text === undefined || !program) return undefined;
  const args = ["config", "--file", "-", "--no-includes", "--list", "-z"];
  const listed = await runGit({ program, args, cwd: "/", env: {} }, text);
  return listed?.split("\0").slice(0, -1).map((entry) => {
    const [key, ...lines] = entry.split("\n");
    return [key, lines.length ? lines.join("\n") : "true"];
  });
}
