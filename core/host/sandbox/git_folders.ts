import { childOf, lstatIfPresent, nameOf, parentOf, realPath } from "../paths.ts";

const MAX_POINTER_BYTES = 65_536;

/**
 * Where git keeps a linked worktree's or a submodule's data, outside the root.
 * A command can rewrite the root's `.git` file, so only a repository that points back at the root counts.
 */
export function linkedGitFolder(root: string): string | undefined {
  const pointer = childOf(root, ".git");
  const named = smallFile(pointer)?.match(/^gitdir: ([^\0\r\n]{1,4000})/)?.[1];
  if (!named) return undefined;
  const folder = realPath(named, root);
  const leadsTo = (path: string | undefined, target: string): boolean =>
    !!path && !path.includes("\0") && realPath(path, folder) === target;
  if (nameOf(parentOf(folder)) === "worktrees" && leadsTo(smallFile(`${folder}/gitdir`)?.trim(), pointer)) {
    const common = parentOf(parentOf(folder));
    return smallFile(`${common}/HEAD`) && lstatIfPresent(`${common}/objects`) ? common : undefined;
  }
  const worktree = smallFile(`${folder}/config`)?.match(/^\s*worktree = (.+)$/m)?.[1];
  return leadsTo(worktree, root) ? folder : undefined;
}

function smallFile(path: string): string | undefined {
  const info = lstatIfPresent(path);
  return info?.isFile && info.size <= MAX_POINTER_BYTES ? Deno.readTextFileSync(path) : undefined;
}
