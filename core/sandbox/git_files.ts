// Where git keeps a repository, and which of its files make git run a program.
import { type Environment, variable } from "../os/environment.ts";
import {
  absolutePath,
  childOf,
  ifPresent,
  isWithin,
  lstatIfPresent,
  nameOf,
  parentOf,
  realPath,
  statIfPresent,
} from "../os/paths.ts";

const MAX_SMALL_BYTES = 1024 * 1024;
const MAX_INCLUDES = 32;
/** A `commondir` that names its own folder. libgit2 takes a path as relative only if it starts with `./` or `../`. */
const SAME_FOLDER = "./\n";

/** The text of a file of settings. A command may have put anything in its place, such as a pipe. */
export function smallFile(path: string, maxBytes = MAX_SMALL_BYTES): string | undefined {
  try {
    const info = statIfPresent(path);
    return info?.isFile && info.size <= maxBytes ? Deno.readTextFileSync(path) : undefined;
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied || error instanceof Deno.errors.FilesystemLoop)) throw error;
  }
}

/** The folder that a work tree's `.git` file names. */
function pointedAt(root: string): string | undefined {
  const pointer = childOf(root, ".git");
  const named = lstatIfPresent(pointer)?.isFile && smallFile(pointer)?.match(/^gitdir: ([^\0\r\n]{1,4000})/)?.[1];
  return named ? realPath(named, root) : undefined;
}

/**
 * Where git keeps a linked worktree's or a submodule's data, outside the root.
 * A command can rewrite the root's `.git` file, so only a repository that points back at the root counts.
 */
export function linkedGitFolder(root: string): string | undefined {
  const folder = pointedAt(root);
  if (!folder) return undefined;
  const leadsTo = (path: string | undefined, target: string): boolean =>
    !!path && !path.includes("\0") && realPath(path, folder) === target;
  if (
    nameOf(parentOf(folder)) === "worktrees" && leadsTo(smallFile(`${folder}/gitdir`)?.trim(), childOf(root, ".git"))
  ) {
    const common = parentOf(parentOf(folder));
    return smallFile(`${common}/HEAD`) && lstatIfPresent(`${common}/objects`) ? common : undefined;
  }
  const worktree = smallFile(`${folder}/config`)?.match(/^\s*worktree = (.+)$/m)?.[1];
  return leadsTo(worktree, root) ? folder : undefined;
}

/** Whether this `.git` is a folder that sends git nowhere else. The guard's placeholder does not. */
export function isPlainGitFolder(folder: string): boolean {
  if (!lstatIfPresent(folder)?.isDirectory) return false;
  const path = childOf(folder, "commondir");
  // A placeholder may go at any moment.
  return !lstatIfPresent(path) || smallFile(path) === SAME_FOLDER || !lstatIfPresent(path);
}

/** The nearest folder that has a `.git`, from this one upwards, if any. */
export function workTreeOf(folder: string): string[] {
  if (lstatIfPresent(childOf(folder, ".git"))) return [folder];
  return folder === "/" ? [] : workTreeOf(parentOf(folder));
}

export interface Repository {
  /** The top of the work tree. */
  root: string;
  /** What belongs to this work tree alone, such as its index. */
  own: string;
  /** What all of its work trees share. */
  folder: string;
  /** What must not change, each with what stands in for it while it is missing: a file's text, or a folder. */
  reserved: Map<string, string | undefined>;
  /** What must not change, if it exists. */
  protect: string[];
  hasHooks: boolean;
  /** The tops of its linked work trees. */
  worktrees: string[];
}

/** The real folder that a work tree's `.git` is or names. */
export function gitFolderOf(root: string): string {
  return pointedAt(root) ?? realPath(childOf(root, ".git"), "/");
}

/**
 * The repository of the work tree at this real path. One without objects counts only with `evenBroken`: a command could
 * move them away to get at the hooks, but it also leaves a nested repository so when it tries to remove one.
 */
export function repositoryAt(root: string, evenBroken = false, own = gitFolderOf(root)): Repository | undefined {
  const pointer = childOf(root, ".git");
  const folder = nameOf(parentOf(own)) === "worktrees" ? parentOf(parentOf(own)) : own;
  const has = (name: string): boolean => !!lstatIfPresent(`${folder}/${name}`);
  if (!has("objects") && !(evenBroken && has("config"))) return undefined;
  // What is left of one whose files have gone is for `git worktree prune` to remove.
  const linked = new Map(
    namesIn(`${folder}/worktrees`).flatMap((name) => {
      const [data, named] = [`${folder}/worktrees/${name}`, smallFile(`${folder}/worktrees/${name}/gitdir`)?.trim()];
      const file = named && !named.includes("\0") ? absolutePath(named, data) : undefined;
      return !file || data === own || smallFile(file) !== undefined ? [[data, file && parentOf(file)] as const] : [];
    }),
  );
  const worktrees = [...linked.keys()];
  // `commondir` would send git to another folder for its config and hooks.
  const reserved = new Map([[`${folder}/hooks`, undefined], [`${folder}/config`, ""]]);
  reserved.set(`${folder}/commondir`, SAME_FOLDER);
  // git passes over these until a setting is on, which the user's first sparse checkout sets.
  for (const it of [folder, ...worktrees]) reserved.set(`${it}/config.worktree`, "");
  const protect = [
    ...own === pointer || own === root ? [] : [pointer],
    ...worktrees.flatMap((it) => [`${it}/commondir`, `${it}/gitdir`]),
  ];
  const configs = [`${folder}/config`, `${own}/config.worktree`, ...globalConfigs()];
  const hooks = [`${folder}/hooks`];
  for (const file of configs) {
    const text = smallFile(file) ?? "";
    hooks.push(...valuesOf(text, "core", "hooksPath").map((path) => realPath(path, root)));
    for (const included of valuesOf(text, "include(?:If)?", "path").map((path) => realPath(path, parentOf(file)))) {
      if (configs.length < MAX_INCLUDES && !configs.includes(included)) configs.push(included);
      reserved.set(included, "");
    }
  }
  let hasHooks = false;
  for (const path of hooks.filter((it) => it !== root)) {
    reserved.set(path, undefined);
    // A hook is often a link to a script in the project.
    for (const { name, isSymlink } of entriesIn(path)) {
      if (isSymlink) protect.push(`${path}/${name}`);
      hasHooks ||= !name.endsWith(".sample");
    }
  }
  const tops = [...linked.values()].filter((it) => it !== undefined);
  return { root, own, folder, reserved, protect: [...protect, ...globalConfigs()], hasHooks, worktrees: tops };
}

/** A repository without a work tree. git obeys its config wherever it is run inside it. */
export function bareRepositoryAt(folder: string): Repository | undefined {
  return repositoryAt(folder, false, folder);
}

/** The repositories below a `.git` folder. git goes on using one that it finds there when it checks out a submodule. */
export function submoduleFolders(gitFolder: string): string[] {
  const below = (folder: string): string[] => {
    const entries = entriesIn(folder);
    if (entries.some(({ name }) => name === "HEAD")) return [folder, ...submoduleFolders(folder)];
    return entries.filter(({ isDirectory }) => isDirectory).flatMap(({ name }) => below(`${folder}/${name}`));
  };
  return lstatIfPresent(`${gitFolder}/modules`)?.isDirectory ? below(`${gitFolder}/modules`) : [];
}

/** Whether a path lies among the repository's checked-out files. */
export function isInWorkTree({ root, folder }: Repository, path: string): boolean {
  return path !== root && isWithin(root, path) && !isWithin(folder, path);
}

/** Whether the user keeps a sparse checkout of their own. */
export function isSparse({ own, folder }: Repository): boolean {
  const configs = [`${folder}/config`, `${own}/config.worktree`];
  return configs.some((file) => valuesOf(smallFile(file) ?? "", "core", "sparseCheckout").includes("true"));
}

/** Each alias with what it stands for. */
export function aliasesOf({ folder }: Repository): Setting[] {
  return [`${folder}/config`, ...globalConfigs()].flatMap((file) => sectionsOf(smallFile(file) ?? "", "alias"))
    .flatMap((part) =>
      [...part.matchAll(/^[ \t]*([\w-]+)[ \t]*=(.*)/gm)].map(([, name, text]): Setting => [name, text])
    );
}

/** The patterns that the user's git ignores in every repository. */
export function globalExcludes(): string {
  const named = globalConfigs().flatMap((file) => valuesOf(smallFile(file) ?? "", "core", "excludesFile"));
  const [path] = [...named, ...globalConfigs().slice(1).map((file) => `${parentOf(file)}/ignore`)];
  return path && smallFile(realPath(path, "/")) || "";
}

export type Setting = [key: string, value: string];

/** A setting as the lines of a config file. */
export function asConfig([key, value]: Setting): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [section, ...rest] = key.split(".");
  const name = rest.pop();
  return `[${section}${rest.length ? ` ${quoted(rest.join("."))}` : ""}]\n\t${name} = ${quoted(value)}\n`;
}

/** The same environment with one more setting for git, which beats its files. */
export function withGitConfig(env: Environment, key: string, value: string): Environment {
  const count = Number(env.GIT_CONFIG_COUNT) || 0;
  const added = { [`GIT_CONFIG_KEY_${count}`]: key, [`GIT_CONFIG_VALUE_${count}`]: value };
  return { ...env, ...added, GIT_CONFIG_COUNT: String(count + 1) };
}

function globalConfigs(): string[] {
  const home = variable("HOME");
  return home ? [`${home}/.gitconfig`, `${variable("XDG_CONFIG_HOME") || `${home}/.config`}/git/config`] : [];
}

/** Asking git would take longer than the command. This errs towards too much, as with a condition that is false. */
function valuesOf(config: string, section: string, key: string): string[] {
  const setting = new RegExp(`(?:^|\\])[ \\t]*${key}[ \\t]*=[ \\t]*(?:"([^"\\0\\n]+)"|([^#;\\0\\r\\n]+))`, "gim");
  return sectionsOf(config, section)
    .flatMap((part) => [...part.matchAll(setting)].map(([, quoted, plain]) => (quoted ?? plain).trim()))
    .filter((path) => path && path.length < 4000 && !path.startsWith("/dev/"));
}

function sectionsOf(config: string, section: string): string[] {
  return config.split(/^[ \t]*\[/m).filter((part) => new RegExp(`^${section}\\b`, "i").test(part));
}

function entriesIn(folder: string): Deno.DirEntry[] {
  return statIfPresent(folder)?.isDirectory && ifPresent(() => [...Deno.readDirSync(folder)]) || [];
}

function namesIn(folder: string): string[] {
  return entriesIn(folder).map(({ name }) => name);
}
