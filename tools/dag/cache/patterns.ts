// What a list of `inputs` or `outputs` selects.
import type { Choice } from "../../../core/kit/snapshot.ts";
import { childOf, isWithin, lstatIfPresent, realEntryPath, realPath } from "../../../core/kit/system.ts";

type Matcher = (path: string) => boolean;
type Compile = (glob: string) => Matcher;

/** One pattern, split where its wildcards begin. */
export interface Pattern {
  text: string;
  /** The part before the wildcards, as written. It is empty for the step's own folder. */
  base: string;
  /** The real path of `base`. A link at its end stands for itself, unless wildcards follow. */
  root: string;
  /** Whether it has no wildcards, and so takes `base` with all that is in it. */
  literal: boolean;
  /** Two patterns with the same id select the same. */
  id: string;
  /** Judges a path from the root. The folders above it are taken to have passed. */
  choose(path: string, kind: string): Choice;
  /** Whether a path from the root is selected, judging the folders above it too. */
  selects(path: string): boolean;
}

const WILDCARD = /[*?[\]{}\\]|[+@!]\(/;
/** A repository's own files change with every commit, and a draft is a change under way. */
const NEVER = /(^|\/)(\.git|\.hanzo-[\da-f]{12}(-\d+)?\.tmp)$/;

/** `hidden` is a real folder that no wildcard enters. Inputs follow links, and so look at one that may lead to a match. */
export async function compilePatterns(
  texts: readonly string[],
  { cwd, hidden, followsLinks }: { cwd: string; hidden: string; followsLinks: boolean },
): Promise<Pattern[]> {
  const wanted = texts.filter((it) => !it.startsWith("!")).map((text) => ({ text, ...split(text, cwd) }));
  const exclusions = texts.filter((it) => it.startsWith("!")).map((it) => split(it.slice(1), cwd));
  // Most patterns are plain names, which need no library.
  const compile: Compile = [...wanted, ...exclusions].some(({ glob }) => glob && glob !== "**")
    ? (await import("../../../core/kit/glob.ts")).globMatcher
    : () => () => true;
  const excluders = exclusions.map(({ base, glob }) => excluder(base, glob, compile));
  const isExcluded: Matcher = (path) => excluders.some((excludes) => excludes(path));
  return wanted.map(({ text, base, glob }): Pattern => {
    const isOneName = !glob && /^(?!\.\.$|~$)[^/]+$/.test(base);
    const root = isOneName ? childOf(cwd, base) : (glob ? realPath : realEntryPath)(base || ".", cwd);
    const matches = glob ? withContents(glob, compile) : () => true;
    const mayHold = glob ? leadsTo(glob, compile) : () => true;
    const isHidden = isWithin(root, hidden) && root !== hidden ? hidden.slice(root.length + 1) : undefined;
    const choose = (path: string, kind: string): Choice => {
      if (NEVER.test(path) || path === isHidden || isExcluded(joined(base, path))) return "skip";
      if (path === "" ? !glob : matches(path)) return "take";
      if (kind === "folder") return mayHold(path) ? "search" : "skip";
      return kind === "link" && followsLinks && mayHold(path) ? "take" : "skip";
    };
    const selects = (path: string): boolean => {
      for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) {
        if (choose(path.slice(0, end), "folder") === "skip") return false;
      }
      return choose(path, "file") === "take";
    };
    const id = JSON.stringify([root, glob, followsLinks, isHidden, exclusions.length ? [base, exclusions] : null]);
    return { text, base, root, literal: !glob, id, choose, selects };
  });
}

/** A path below a pattern's base, as seen from the step's folder. */
export function joined(base: string, path: string): string {
  return base === "" || path === "" ? base + path : base === "/" ? `/${path}` : `${base}/${path}`;
}

/** A name such as `[id]` that exists stands for itself. */
function split(text: string, cwd: string): { base: string; glob: string } {
  const names = text.split("/").filter((name) => name !== "" && name !== ".");
  let base = text.startsWith("/") ? "/" : "";
  const isLiteral = (name: string): boolean =>
    !WILDCARD.test(name) ||
    (!/[*?]/.test(name) && lstatIfPresent(realEntryPath(joined(base, name), cwd)) !== undefined);
  while (names.length && isLiteral(names[0])) base = joined(base, names.shift()!);
  return { base, glob: names.join("/") };
}

/** A folder that matches stands for all that is in it. */
function withContents(glob: string, compile: Compile): Matcher {
  if (glob === "**") return () => true;
  const matches = compile(glob);
  if (glob.endsWith("/**")) return matches;
  const below = compile(`${glob}/*`);
  const deeper = compile(`${glob}/*/**`);
  return (path) => matches(path) || below(path) || deeper(path);
}

/** Whether a match could lie below a folder, which keeps a search for each package's `src` out of its `node_modules`. */
function leadsTo(glob: string, compile: Compile): Matcher {
  if (/[{(][^})]*\//.test(glob)) return () => true;
  const names = glob.split("/");
  const open = names.findIndex((name) => name.includes("**"));
  const matchers = names.slice(0, open === -1 ? -1 : open).map(compile);
  return (path) => path === "" || path.split("/").every((name, depth) => matchers[depth]?.(name) ?? open !== -1);
}

function excluder(base: string, glob: string, compile: Compile): Matcher {
  if (!glob) return (path) => base === "" || isWithin(base, path);
  const matches = withContents(glob, compile);
  // To a matcher, `**` does not stand for `..`.
  if (base === "" && glob.startsWith("**")) return (path) => path !== "" && matches(path.replace(/^(\.\.\/)+|^\//, ""));
  if (base === "") return (path) => path !== "" && matches(path);
  const start = joined(base, "-").length - 1;
  return (path) => path !== base && isWithin(base, path) && matches(path.slice(start));
}
