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
  "with --exclude=FILE or --exclude='FOLDER/*', use the patch tool, or `escalate`, which asks the user for one run " +
  "outside the sandbox.";

/** Throws if the command names or holds a patch that changes one of these paths. */
export function refusePatchOf(paths: readonly string[], { args, cwd }: Launch, repository: Repository): void {
  const words = args.join(" ").split(/[\s;&|()<>'"]+/, MAX_WORDS).filter((word) => /^[^\0]{1,1000}$/.test(word));
  const files = words.map((word) => absolutePath(word, cwd)).filter((file) => !/^\/(dev|proc)\//.test(file));
  for (const text of [...args, ...files.map((file) => unlessClosed(() => smallFile(file, MAX_PATCH_BYTES)) ?? "")]) {
    for (const [, name] of text.matchAll(/^(?:[-+]{3} \w\/|rename (?:from|to) )([^\t\r\n]+)/gm)) {
      const target = childOf(repository.root, name);
      const path = paths.find((it) => isInWorkTree(repository, it) && isWithin(it, target));
      if (!path) continue;
      const message = `The command was not started: its patch changes ${relativeWithin(repository.root, path)}, ${WHY}`;
      throw new ToolError("permission_denied", message);
    }
  }
}

/** A script that stands in for `git`, and refuses the same of whatever patch `git apply` is given, from a pipe too. */
export function patchChecker(git: string, paths: readonly string[]): string {
  return `#!/bin/sh
git=${commandText([git])}
# "before" and "after" refer to the arguments around "apply" by their numbers, so no text of theirs is evaluated.
count=0 side=before before= after= is_value= has_patch= pipes= writes=yes forced=
for word; do
  count=$((count + 1)) && reference='"\${'$count'}"'
  if [ "$is_value" ]; then is_value=
  else case $side:$word in
    before:apply) side=after; continue;;
    *:-C|before:-c|before:--git-dir|before:--work-tree|after:-p|after:--exclude|after:--include|after:--directory|after:--whitespace)
      is_value=yes;;
    before:-*) ;;
    before:*) break;;
    after:--check|after:--stat|after:--numstat|after:--summary|after:--cached|after:-h|after:--help) writes=;;
    after:--apply) forced=yes; continue;;
    after:-?*) ;;
    *) has_patch=yes
      if [ "$word" = - ] || [ -p "$word" ]; then pipes="$pipes $count" reference='"$copies/'$count'"'; fi;;
  esac; fi
  if [ $side = before ]; then before="$before $reference"; else after="$after $reference"; fi
done
[ $side = after ] && [ "$writes$forced" ] || exec "$git" "$@"

copies=$(mktemp -d) || exit
trap 'rm -rf "$copies"' EXIT
for count in $pipes; do eval 'cat -- "\${'$count'}"' >"$copies/$count" || exit; done
if [ -z "$has_patch" ]; then cat >"$copies/0" || exit; after="$after"' "$copies/0"'; fi
top=$(eval '"$git"' "$before" rev-parse --show-toplevel 2>/dev/null || pwd -P)
# In reverse, git lists the other name of a file that is renamed.
for way in --no-reverse --reverse; do
  eval '"$git" -c core.quotePath=false' "$before" apply --numstat $way "$after" 2>/dev/null
done | cut -f3 | while IFS= read -r name; do
  case $top/\${name#\\"}/ in ${paths.map((path) => `${commandText([path])}/*`).join("|")})
    printf 'hanzo: git apply was not run: the patch changes %s, %s\\n' "$name" ${commandText([WHY])} >&2
    exit 1
  esac
done && eval '"$git"' "$before" apply \${forced:+--apply} "$after"
`;
}
