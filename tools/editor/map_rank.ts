// Scores each symbol by the other files that use it. Names are matched by spelling, so each match is weighed by how
// likely it is to be that symbol.
import { nameOf, parentOf } from "../../core/kit/system.ts";
import type { Pace } from "../../core/kit/tool.ts";
import type { MapFile } from "./map_index.ts";

export interface Ranked {
  /** As results name it. */
  path: string;
  file: MapFile;
  /** Among the file's symbols. */
  index: number;
  score: number;
  /** How many other files are likely to use it. */
  users: number;
}

export interface Focus {
  files: Set<string>;
  names: string[];
}

interface Definition extends Ranked {
  /** The type that it is a member of. */
  owner?: string;
  /** The name under which its file is imported. */
  stem: string;
  folder: string;
  isHidden: boolean;
}

/** A name with more definitions than this counts only for those whose file or type the user names too. */
const MAX_RIVALS = 8;
const WEIGHTS = { focusFile: 50, usesFocusName: 5, test: 0.3, definedInTest: 0.1, data: 0.3, member: 0.5 };
const TEST =
  /(^|\/)(tests?|__tests__|spec|examples?|fixtures|vendor|third_party)\/|[._-](test|spec)s?\.\w+$|(^|\/)test_|Tests?\.\w+$/i;
const DATA = ["field", "variable", "property", "variant"];
const TYPES = ["class", "struct", "interface", "enum", "module"];
const NAMESPACES = ["namespace", "module"];
const FAMILIES: Record<string, string> = {
  tsx: "typescript",
  javascript: "typescript",
  vue: "typescript",
  svelte: "typescript",
  cpp: "c",
  kotlin: "java",
};

/** The best first. `unmatched` has the names of the focus that nothing defines. */
export async function rank(
  files: Map<string, MapFile>,
  focus: Focus,
  pace: Pace,
): Promise<{ ranked: Ranked[]; unmatched: string[] }> {
  const all: Definition[] = [];
  const byName = new Map<string, Definition[]>();
  const byClue = new Map<string, Definition[]>();
  const clues = new Set<string>();
  const add = (map: typeof byName, key: string, it: Definition): unknown =>
    map.get(key)?.push(it) ?? map.set(key, [it]);
  for (const [path, file] of files) {
    if (pace.due) await pace.rest();
    for (const definition of definitionsIn(path, file)) {
      all.push(definition);
      add(byName, `${familyOf(file)} ${bareName(file.symbols[definition.index][0])}`, definition);
    }
  }
  for (const [key, rivals] of byName) {
    for (const it of rivals.length > MAX_RIVALS ? rivals : []) {
      add(byClue, `${key} ${it.owner ?? it.stem}`, it);
      clues.add(it.owner ?? it.stem);
    }
  }
  const focusWords = focus.names.map(bareName);
  for (const [path, file] of files) {
    if (pace.due) await pace.rest();
    const written = new Set(file.words.split(" "));
    const words = new Set([...written].map((it) => it[0] === "." ? it.slice(1) : it));
    const own = new Set(file.symbols.filter((it) => it[4] === -1).map(([name]) => name));
    const named = [...words].filter((it) => clues.has(it));
    const weight = focus.files.has(path)
      ? WEIGHTS.focusFile
      : (focusWords.some((it) => words.has(it)) ? WEIGHTS.usesFocusName : 1) * (TEST.test(path) ? WEIGHTS.test : 1);
    const [family, folder] = [familyOf(file), parentOf(`/${path}`)];
    for (const word of words) {
      const key = `${family} ${word}`;
      let rivals = own.has(word) && !written.has(`.${word}`) ? undefined : byName.get(key);
      if (!rivals) continue;
      if (rivals.length > MAX_RIVALS) {
        rivals = named.flatMap((clue) => byClue.get(`${key} ${clue}`)?.slice(0, MAX_RIVALS) ?? []);
      }
      const odds = rivals.map((it) => likelihood(it, word, { written, words, folder }));
      const total = Math.max(1, odds.reduce((sum, it) => sum + it, 0));
      for (const [index, it] of rivals.entries()) {
        if (it.path === path) continue;
        it.score += weight * odds[index] / total;
        it.users += odds[index] / total;
      }
    }
  }
  const matched = new Set<string>();
  await pace.map(all, (it) => {
    const [name, kind] = it.file.symbols[it.index];
    // What nothing uses still fills a map that has room, types and functions first.
    it.score += (it.isHidden ? 0.001 : 0.01) + (focus.files.has(it.path) && !it.isHidden ? WEIGHTS.focusFile : 0);
    it.score *= (DATA.includes(kind) ? WEIGHTS.data : 1) * (it.owner ? WEIGHTS.member : 1);
    if (TEST.test(it.path) && !focus.files.has(it.path)) it.score *= WEIGHTS.definedInTest;
    for (const wanted of focus.names) {
      if (!`.${it.owner}.${name}`.endsWith(`.${wanted}`)) continue;
      it.score += 1e9;
      matched.add(wanted);
    }
  });
  return { ranked: all.sort((a, b) => b.score - a.score), unmatched: focus.names.filter((it) => !matched.has(it)) };
}

function likelihood(
  it: Definition,
  word: string,
  user: { written: Set<string>; words: Set<string>; folder: string },
): number {
  const isNear = it.folder === user.folder;
  const isGo = it.file.language === "go";
  if (it.isHidden && !(isGo && isNear)) return 0;
  // Such as `parseConfig`, `MAX_SIZE` or `Cart`, which no local variable is called by chance.
  const isDistinct = /[A-Z]|._./.test(word);
  if (it.owner) {
    return !user.written.has(`.${word}`) ? 0 : user.words.has(it.owner) ? 1 : /.[A-Z_]./.test(word) ? 0.5 : 0.03;
  }
  if (user.words.has(it.stem) && it.stem !== word) return user.written.has(word) || isDistinct ? 1 : 0.5;
  // A package may hand on the names of its modules, as in `click.command`.
  if (!user.written.has(word)) return isGo ? 0 : user.words.has(nameOf(it.folder)) ? 0.7 : isDistinct ? 0.5 : 0.2;
  if (isGo) return !isNear ? 0 : isDistinct ? 1 : 0.3;
  return isDistinct ? 0.9 : it.stem === word ? 0.5 : 0.15;
}

function definitionsIn(path: string, file: MapFile): Definition[] {
  const { language, symbols } = file;
  const folder = parentOf(`/${path}`);
  const own = nameOf(`/${path}`).replace(/\..*/, "");
  const stem = (language === "go" || /^(index|mod|lib|__init__)$/.test(own) ? nameOf(folder) : own).split("-").at(-1)!;
  const exportsInPlace = familyOf(file) === "typescript" && symbols.some((it) => it[3].startsWith("export "));
  return symbols.flatMap(([name, kind, , signature, parent], index) => {
    // These only hold other symbols, or bear the name of one.
    if (
      ["impl", "extension", "namespace", "constructor"].includes(kind) || (kind === "module" && language === "rust")
    ) return [];
    const holder = symbols[parent];
    // A Ruby module's functions are called as its members, and a class inside a class is named like any other.
    const isMember = holder && !TYPES.includes(kind) && (language === "ruby" || !NAMESPACES.includes(holder[1]));
    const owner = isMember ? bareName(holder[0]) : kind === "method" ? name.split(".").at(-2) : undefined;
    const isHidden = /^(private|fileprivate) /.test(signature) || /^[_#]/.test(bareName(name)) ||
      (language === "go" && /^[a-z]/.test(bareName(name))) ||
      (exportsInPlace && !(holder?.[3] ?? signature).startsWith("export "));
    return [{ path, file, index, score: 0, users: 0, owner, stem, folder, isHidden }];
  });
}

function familyOf({ language }: MapFile): string {
  return FAMILIES[language] ?? language;
}

function bareName(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}
