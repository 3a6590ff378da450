// The pattern syntax of `search` and `replace`, and the files that a pattern is found in.
import { globFilter } from "../../core/kit/glob.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import { type FileTree, withoutDot } from "../../core/kit/tree.ts";
import type { FileCount } from "./search_lines.ts";
import { countSkipped, type Skipped } from "./tree_notes.ts";

/** An escape, a class, or a line break. */
const TOKEN = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\r?\n/gs;

interface Pattern {
  flags: string[];
  multiline: boolean;
}

/** A pattern that holds a line break could never match one line, so it spans lines, and fits LF and CRLF alike. */
export function ripgrepPattern(pattern: string, literal = false, multiline = false): Pattern {
  const source = literal ? pattern.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&") : pattern;
  const regex = source.replace(TOKEN, (token) => /^(\\n|\r?\n)$/.test(token) ? "(?:\\r?\\n)" : token);
  // The flag `s`, which lets a dot take a line break, would otherwise do nothing.
  multiline ||= regex !== source || /\(\?[a-zA-Z]*s[a-zA-Z-]*[:)]/.test(source.replace(TOKEN, "."));
  // PCRE2 accepts much that is a mistake, so only look-around and back-references may fall back on it.
  const engine = !literal && /\(\?(<?[=!]|>)|\\[1-9Kk]/.test(pattern) ? "auto" : "default";
  return {
    flags: ["--crlf", `--engine=${engine}`, ...multiline ? ["--multiline"] : [], `--regexp=${regex}`],
    multiline,
  };
}

/** The numbers and names of a pattern's groups, with 0 for the whole match. */
export function groupsOf(pattern: string): Set<string> {
  const groups = [...pattern.replace(TOKEN, ".").matchAll(/\((?:\?P?<(\w+)>|(?![?*]))/g)];
  return new Set(["0", ...groups.flatMap(([, name], index) => [String(index + 1), ...name ? [name] : []])]);
}

/** The files with a match, in order of name, and what was passed over. */
export async function countMatches(
  tree: FileTree<ToolContext>,
  flags: string[],
  globs: string[] = [],
): Promise<{ found: FileCount[]; skipped?: Skipped }> {
  const filter = tree.file || globs.length === 0 ? undefined : globFilter(globs);
  const wanted = (name: string): boolean => filter?.(name, tree.context.files.display(tree.realPath(name))) ?? true;
  // ripgrep's own --glob would override .gitignore. A file type does not, and spares it the other files.
  const byName = globs.length > 0 && globs.every((glob) => /^(\*\*\/)?\*\.(\w+|\{\w+(,\w+)+\})$/.test(glob));
  const types = byName ? [...globs.map((glob) => `--type-add=wanted:${glob.replace("**/", "")}`), "--type=wanted"] : [];
  const counting = [...flags, "--null", "--with-filename", ...types, "--count"];
  // With a type, ripgrep would explain every other file, which is slower than the search.
  const printed = await tree.run(byName ? counting : [...counting, "--debug"]);
  // The NUL sorts first, so whole entries fall in the order of their names.
  const found = (printed.match(/[^\0]+\0\d+\r?\n/gy) ?? []).sort()
    .map((entry) => {
      const end = entry.lastIndexOf("\0");
      return { name: withoutDot(entry.slice(0, end)), count: Number(entry.slice(end + 1)) };
    })
    .filter(({ name }) => wanted(name) && tree.allows(name));
  // Denied files are counted by name. Counting those with a match would tell what they hold.
  if (found.length === 0 && !tree.file) {
    await Promise.all([tree.list(wanted), byName && tree.run([...counting, "--debug"])]);
  }
  // A name that is not UTF-8 cannot be opened again.
  for (const { name } of found) {
    if (name.includes("\ufffd") && !tree.context.files.stat(tree.realPath(name))) tree.skipped.unreadable.add(name);
  }
  return { found, skipped: countSkipped(tree, wanted) };
}
