// git removes every file of a patch before it writes any, so one that it cannot write would lose the others.
import { ToolError } from "../base/error.ts";
import type { Launch } from "../os/child.ts";
import { absolutePath, childOf, isWithin, relativeWithin } from "../os/paths.ts";
import { commandText } from "../policy/shell_words.ts";
import { isInWorkTree, type Repository, smallFile } from "./git_files.ts";
import { unlessClosed } from "./tool_folders.ts";

const MAX_PATCH_BYTES = 16 * 1024 * 1024;
const MAX_WORDS = 200;
const WHY = "which the guard covers, and git would delete the patch's other files before it failed. Leave that out " +
  "with --exclude, use the patch tool, or `escalate`, which asks the user for one run outside the sandbox.";

/** Throws if the command names or holds a patch that changes one of these paths. */
export function refusePatchOf(paths: readonly string[], { args, cwd }: Launch, repository: Repository): void {
  const words = args.join(" ").split(/[\s;&|()<>'"]+/, MAX_WORDS).filter((word) => /^[^\0]{1,1000}$/.test(word));
  const files = words.map((word) => absolutePath(word, cwd)).filter((file) => !/^\/(dev|proc)\//.test(file));
  for (const text of [...args, ...files.map((file) => unlessClosed(() => smallFile(file, MAX_PATCH_BYTES)) ?? "")]) {
    for (const [, name] of text.matchAll(/^(?:--- a\/|\+\+\+ b\/|rename (?:from|to) )([^\t\r\n]+)/gm)) {
      const target = childOf(repository.root, name);
      const path = paths.find((it) => isInWorkTree(repository, it) && isWithin(it, target));
      if (!path) continue;
      const message = `The command was not started: its patch changes ${relativeWithin(repository.root, path)}, ${WHY}`;
      throw new ToolError("permission_denied", message);
    }
  }
}

/** A script that stands in for `git`, and refuses the same of a patch that is piped in or made by the command itself. */
export function patchChecker(git: string, paths: readonly string[]): string {
  return `#!/bin/sh
git=${commandText([git])}
while [ "$1" = -C ] && [ -d "$2" ]; do CDPATH= cd -P -- "$2"; shift 2; done
[ "$1" = apply ] || exec "$git" "$@"
shift
piped=/dev/stdin
for word; do
  shift
  if [ -p "$word" ]; then piped=$word word=-; elif [ -f "$word" ]; then piped=; fi
  set -- "$@" "$word"
done
copy=/dev/null
if [ "$piped" ]; then
  copy=$(mktemp) || exit
  trap 'rm -f "$copy"' EXIT
  if [ "$piped" = /dev/stdin ]; then cat; else cat "$piped"; fi >"$copy" || exit
  exec <"$copy"
fi
top=$("$git" rev-parse --show-toplevel 2>/dev/null || pwd -P)
# In reverse, git lists the other name of a file that is renamed.
for way in --no-reverse --reverse; do
  "$git" -c core.quotePath=false apply --numstat $way "$@" --no-apply <"$copy" 2>/dev/null
done | cut -f3 | while IFS= read -r name; do
  case $top/\${name#\\"}/ in ${paths.map((path) => `${commandText([path])}/*`).join("|")})
    printf 'hanzo: git apply was not run: the patch changes %s, %s\\n' "$name" ${commandText([WHY])} >&2
    exit 1
  esac
done && "$git" apply "$@"
`;
}
