// A command that only reads is not known to be safe if it reads a secret.
import { variable } from "../os/environment.ts";
import { globMatcher } from "../os/glob.ts";
import { absolutePath, isWithin, nameOf, realPath, relativeWithin } from "../os/paths.ts";
import { DenyPatterns } from "../policy/deny_patterns.ts";
import type { Scope } from "../policy/scope.ts";
import { parseCommand, type Word } from "../policy/shell_words.ts";
import type { Access } from "../protocol/access.ts";
import { credentialStores } from "../sandbox/guarded_names.ts";
import { scanTree } from "../sandbox/tree_scan.ts";
import { unlessClosed } from "../sandbox/tool_folders.ts";

/** These show no file's content. */
const NAMES_ONLY = /^(basename|cd|df|dirname|du|echo|find|ls|readlink|realpath|stat|wc|which)$/;

/** Why the commands may print a denied file or a credential, if they may. */
export function doubtAboutSecrets({ commands = [], read = ["."] }: Access, scope: Scope): string | undefined {
  const { workspace, permissions: { denyPatterns } } = scope;
  const home = variable("HOME") ?? "/";
  const deny = new DenyPatterns([...denyPatterns, "!.git"]);
  const stores = [...Object.values(credentialStores(home)).flat(), `${home}/.npmrc`, `${scope.home}/config.json`];
  const isSecret = (path: string): boolean =>
    deny.covers(isWithin(workspace, path) ? relativeWithin(workspace, path) || "." : nameOf(path) || ".") ||
    stores.some((it) => isWithin(it, path)) || /^\/proc\/.*environ$/.test(path);
  const known = (): string[] => [
    ...scope.hasWorkspace
      ? scanTree(workspace, denyPatterns).filter((it) => it.kind === "denied").map((it) => it.path)
      : [],
    ...stores.flatMap((it) => [it, `${it}/id`]),
  ];
  const folders = read.map((it) => realPath(it, workspace));
  const pathsOf = (text: string): string[] =>
    folders.flatMap((it) => [absolutePath(text, it), ...unlessClosed(() => [realPath(text, it)]) ?? []]);
  for (const [program, ...args] of commands.flatMap((it) => parseCommand(it).commands)) {
    if (program.text === "cd" && folders.length < 16) folders.push(...pathsOf(args[0]?.text ?? home));
    if (NAMES_ONLY.test(program.text)) continue;
    const descends = searchesHiddenFiles(program.text, args);
    const named = args.filter(({ text }) => text && !text.includes("\0"));
    // A file's name may follow an option or a revision, as in HEAD:.env.
    const paths = named.flatMap(({ text }) => [text, text.replace(/^.*[=:](?=.)/, "")]).flatMap(pathsOf);
    const globs = named.filter(({ expands }) => expands).flatMap(({ text }) => pathsOf(text));
    const hasFile = named.filter(({ text }) => !text.startsWith("-")).length > 1;
    const searched = descends ? [...paths, ...hasFile ? [] : folders] : [];
    const secret = paths.find(isSecret) ??
      (searched.length || globs.length ? known() : []).find((path) =>
        searched.some((it) => isWithin(it, path)) || globs.some((it) => shellMatches(it, path))
      );
    if (secret) return `\`${program.text}\` may print ${secret}, which can hold secrets`;
  }
}

function searchesHiddenFiles(program: string, args: readonly Word[]): boolean {
  const option = program === "grep"
    ? /^(-[a-zA-Z]*[rR]|--(dereference-)?rec|recurse$|--directories=rec)/
    : program === "rg" && /^(-[a-zA-Z]*(uu|\.)|--hidden|--unrestricted)/;
  return !!option && args.some(({ text }) => option.test(text));
}

/** A shell's `*` does not take a leading dot. */
function shellMatches(glob: string, path: string): boolean {
  const [wanted, names] = [glob.split("/"), path.split("/")];
  if (wanted.length > names.length) return false;
  return wanted.every((part, at) =>
    part === names[at] ||
    (part.startsWith(".") === names[at].startsWith(".") && (unlessClosed(() => globMatcher(part)(names[at])) ?? true))
  );
}
