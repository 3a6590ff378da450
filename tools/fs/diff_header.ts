// Which file a section of a diff means, and what it does to that file.
import { parsePatch, type StructuredPatch } from "diff";
import { messageOf } from "../../core/kit/tool.ts";
import { textOf } from "./byte_string.ts";
import { type FilePatch, invalidPatch, LENIENCIES } from "./hunks.ts";
import type { DiffHunk } from "./unified_diff.ts";

export type Exists = (path: string) => boolean;

const NO_FILE = "/dev/null";
const GIT = "diff --git ";

export function diffHeaderOf(bytes: string[], hunks: DiffHunk[], exists: Exists, strip?: number): FilePatch {
  const header = bytes.map((line) => textOf(line));
  const isGit = header[0].startsWith(GIT);
  const stated = header.at(-1)!.startsWith("+++ ") ? parse(header.slice(-2)) : undefined;
  const git = isGit ? parse(stated ? header.slice(0, -2) : header) : undefined;
  const [, oldBlob, newBlob, keptMode] =
    header.map((it) => /^index (\w+)\.\.(\w+)(?: (\d+))?/.exec(it)).find(Boolean) ??
      [];
  const { oldMode, newMode, isRename, isCopy } = git ?? {};
  if ([oldMode, newMode, keptMode].some((mode) => mode && !mode.startsWith("100"))) {
    throw invalidPatch(`The patch changes a link or a submodule, which only \`git apply\` can do: ${header[0]}`);
  }
  const leniencies: string[] = [];
  const file = {
    leniencies,
    executable: newMode === undefined ? undefined : (parseInt(newMode, 8) & 0o100) !== 0,
    newBlob,
    verbatim: oldBlob !== undefined || /\d\d:\d\d:\d\d/.test(stated?.newHeader ?? ""),
  };
  if (isRename || isCopy) {
    // These names have no prefix of their own, and the parser gives them one.
    const [path, destination] = [git!.oldFileName, git!.newFileName].map((name) => stripped(name, strip || 1));
    return { ...file, action: isCopy ? "copy" : "update", path, destination };
  }
  const pair = git && gitNames(header[0].slice(GIT.length), git);
  // The parser trims names, and git's first line has them whole.
  const names = stated
    ? [stated.oldFileName!, stated.newFileName!].map((name, side) => pair?.[side].trim() === name ? pair[side] : name)
    : pair ?? [git!.oldFileName, git!.newFileName];
  const [old, current] = names;
  if (!old || !current) throw invalidPatch(`It is not clear which file this line names: ${header[0]}`);
  const adds = git?.isCreate || old === NO_FILE || isEpoch(stated?.oldHeader, hunks, "+");
  const deletes = git?.isDelete || current === NO_FILE || isEpoch(stated?.newHeader, hunks, "-");
  const isPaired = pair?.every((name, side) => [name, NO_FILE].includes(names[side]!));
  const depth = strip ?? Number(isPaired ? pair![0] !== pair![1] : hasPrefixes(old, current, exists));
  const [from, to] = [old, current].map((name) => name === NO_FILE ? name : stripped(name, depth));
  if (strip === undefined && depth === 0 && (adds ? to : from).includes("/")) leniencies.push(LENIENCIES.unprefixed);
  if (adds) {
    if (hunks.every(({ lines }) => lines.every((line) => /^[+\\]/.test(line)))) {
      return { ...file, action: "add", path: to };
    }
    throw invalidPatch(`${to} is a new file, so each of its lines must start with +.`);
  }
  if (deletes) return { ...file, action: "delete", path: from };
  if (hunks.length === 0 && newMode === undefined) throw invalidPatch(`The patch has no hunk for ${to}.`);
  if (from === to) return { ...file, action: "update", path: to };
  if (isGit && exists(from)) {
    throw invalidPatch(`The patch names both ${from} and ${to}, with no \`rename from\`. Add that, or pass strip.`);
  }
  // `diff -u a.orig a` names one file twice.
  const [first, second] = !isGit && to.startsWith(from) ? [from, to] : [to, from];
  const path = exists(first) || !exists(second) ? first : second;
  if (isGit || path !== first) leniencies.push(LENIENCIES.otherName);
  return { ...file, action: "update", path };
}

function parse(header: string[]): StructuredPatch {
  try {
    return parsePatch(`${header.join("\n")}\n`)[0];
  } catch (error) {
    throw invalidPatch(`The patch is not a valid unified diff: ${messageOf(error)}`);
  }
}

/** The two names of git's first line, if they are one name under any two prefixes or none. */
function gitNames(both: string, { oldFileName = "", newFileName = "" }: StructuredPatch): string[] | undefined {
  const pairs = both.startsWith('"')
    ? [[oldFileName, newFileName]]
    : [...both.slice(0, 10_000).matchAll(/ /g)].map(({ index }) => [both.slice(0, index), both.slice(index + 1)]);
  return pairs.find(([old, current]) => old === current) ?? pairs.find(([old, current]) => isOneName(old, current));
}

function isOneName(old: string, current: string): boolean {
  const [a, b] = [old.indexOf("/"), current.indexOf("/")];
  return a > 0 && b > 0 && old.slice(a) === current.slice(b);
}

function hasPrefixes(from: string, to: string, exists: Exists): boolean {
  // git's `a/` and `b/`, or the other letters of diff.mnemonicPrefix.
  const [old, current] = [/^[acio]\//.test(from), /^[biw]\//.test(to)];
  if (from === NO_FILE || to === NO_FILE) return from === NO_FILE ? current : old;
  if (old && current && from[0] !== to[0]) return true;
  // `diff -r old new`, unless this is the folder that holds those two.
  return from !== to && isOneName(from, to) && (exists(stripped(to, 1)) || !exists(from.split("/")[0]));
}

function stripped(name: string | undefined, depth: number): string {
  const rest = name?.split(/\/+/).slice(depth).join("/");
  if (!rest) throw invalidPatch(`Nothing is left of the name "${name ?? ""}" without its first ${depth} folders.`);
  if (rest.includes("\ufffd")) throw invalidPatch(`The name ${rest} is not UTF-8, which only \`git apply\` can take.`);
  return rest;
}

/** `diff -N` dates an absent file to the start of 1970, in the local time zone. */
function isEpoch(time: string | undefined, hunks: DiffHunk[], mark: string): boolean {
  const [, day, clock, zone = "Z"] =
    /^(19[67]\d-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.0+)?(?: ([+-][\d:]+))?$/.exec(time ?? "") ??
      [];
  return Date.parse(`${day}T${clock}${zone}`) === 0 &&
    hunks.every(({ lines }) => lines.every((line) => line[0] === mark || line[0] === "\\"));
}
