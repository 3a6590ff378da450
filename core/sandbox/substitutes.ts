// Files that a command sees in the place of others.
import { absolutePath, nameOf, parentOf, realPath } from "../os/paths.ts";
import { fingerprint, StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { smallFile } from "./git_files.ts";
import { unlessClosed } from "./tool_folders.ts";

/** The real path of a file of hanzo's own that has this text. */
export function storedText({ home, workspace }: Scope, text: string): string {
  const folder = new StateFolder(home).folder("sandbox").forWorkspace(workspace);
  const name = fingerprint(text);
  if (!folder.stat(name)) folder.write(name, text);
  return realPath(folder.pathOf(name), "/");
}

/** The same for a script, alone in its folder. */
export function storedProgram({ home, workspace }: Scope, name: string, text: string): string {
  const folder = new StateFolder(home).folder("sandbox").forWorkspace(workspace).folder(`${fingerprint(text)}.bin`);
  if (!folder.stat(name)) folder.write(name, text, 0o700);
  return realPath(folder.pathOf(name), "/");
}

const SSH_CONFIG = "/etc/ssh/ssh_config";
const MAX_INCLUDED = 32;
let sshIncludes: [path: string, text: string][] | undefined;

/** In a user namespace root's files seem to be nobody's, and ssh refuses to include those. So it gets the user's copies. */
export function sshSubstitutes(scope: Scope): Map<string, string> {
  sshIncludes ??= unlessClosed(findSshIncludes) ?? [];
  return new Map(unlessClosed(() => sshIncludes!.map(([path, text]) => [path, storedText(scope, text)] as const)));
}

function findSshIncludes(): [path: string, text: string][] {
  const texts = new Map([[SSH_CONFIG, smallFile(SSH_CONFIG) ?? ""]]);
  for (const text of texts.values()) {
    const patterns = [...text.matchAll(/^\s*Include[\s=]+(.+)$/gim)].flatMap(([, list]) => list.trim().split(/\s+/));
    for (const pattern of patterns.map((it) => absolutePath(it.replaceAll('"', ""), parentOf(SSH_CONFIG)))) {
      // A pattern stands for its whole folder. A copy too many does no harm.
      const names = /[*?[]/.test(pattern) ? new StateFolder(parentOf(pattern)).list() : [nameOf(pattern)];
      for (const path of names.map((name) => realPath(name, parentOf(pattern)))) {
        const included = texts.size <= MAX_INCLUDED && !texts.has(path) && smallFile(path);
        if (typeof included === "string") texts.set(path, included);
      }
    }
  }
  return [...texts].slice(1);
}
