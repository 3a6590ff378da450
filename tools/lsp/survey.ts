// Compares a server's answer about a symbol with a plain search for its name, and has the rest judged.
import { type Lines, type Mention, parsing, wordOffsets } from "../../core/kit/syntax.ts";
import { counted, Pace, ToolError } from "../../core/kit/tool.ts";
import type { Inquiry } from "./inquiry.ts";
import { Judge, type Suspect } from "./judge.ts";
import { type Covers, excerpt, type Place } from "./locations.ts";
import { Pool } from "./pool.ts";
import { serves } from "./servers.ts";
import type { Subject } from "./subject.ts";
import { filesHolding, isRelated, LIBRARY, linesOf } from "./word_search.ts";

/** One place at which the name stands. */
export interface Sighting {
  path: string;
  lines: Lines;
  offset: number;
  role?: Mention["role"];
}

export interface Survey {
  /** What the answer lacks, though a server traces it to the symbol. */
  uses: Sighting[];
  /** Code that may mean the symbol, and that no server could trace. */
  unjudged: Sighting[];
  /** In comments, strings, docs and other languages. `total` also counts those that are not listed. */
  mentions: Sighting[];
  total: number;
}

const MAX_FILES = 2000;
const MAX_LISTED = 100;
const MAX_SHOWN = { unjudged: 20, mentions: 8 };

/** `only` names the files, in place of a search. */
export async function survey(inquiry: Inquiry, subject: Subject, covers: Covers, only?: string[]): Promise<Survey> {
  const found: Survey = { uses: [], unjudged: [], mentions: [], total: 0 };
  if (subject.reach === "local") return found;
  const { context } = inquiry;
  const suspects: Suspect[] = [];
  const unrelated = new Map<string, number>();
  const pace = new Pace(context.signal);
  let unread = 0;
  for (const [path, count] of only?.map((it) => [it, 0] as const) ?? await filesHolding(inquiry, [subject.word])) {
    if (pace.due) await pace.rest();
    if (!await isRelated(inquiry, path)) {
      unrelated.set(path, count);
      continue;
    }
    const lines = suspects.length < MAX_FILES && !inquiry.isOutOfTime ? await linesOf(inquiry, path) : undefined;
    if (!lines) unread++;
    if (!lines || wordOffsets(lines.text, subject.word).every((offset) => covers(path, lines, offset))) continue;
    const all = await parsing.mentions(context, path, lines.text, subject.word);
    suspects.push({ path, lines, all, open: all.filter(({ offset }) => !covers(path, lines, offset)) });
  }
  if (unread) inquiry.caveats.add(`The name is in ${counted(unread, "more source file")} than could be checked.`);
  const judge = new Judge(inquiry, subject, covers);
  await judgeAll(judge, suspects);
  for (const { path, lines, open } of suspects) {
    for (const mention of open) {
      const isText = mention.role === "text" && !isFormatArgument(subject, path, lines, mention.offset);
      const verdict = judge.verdicts.get(mention) ?? (isText ? "mention" : "unjudged");
      const list =
        { use: found.uses, unjudged: found.unjudged, mention: found.mentions, other: [] as Sighting[] }[verdict];
      list.push({ path, lines, offset: mention.offset, role: mention.role });
    }
  }
  // A string that ends in the name may be looked up at run time, as a mock's target is.
  const endsString = ({ lines, offset }: Sighting): number =>
    Number(/^["']/.test(lines.text[offset + subject.word.length] ?? ""));
  found.mentions.sort((a, b) => endsString(b) - endsString(a));
  found.total = found.mentions.length;
  await addMentions(inquiry, found, subject.word, unrelated);
  return found;
}

/** In Rust, `"{MAX}"` is a use of the constant. */
function isFormatArgument({ symbol, word }: Subject, path: string, lines: Lines, offset: number): boolean {
  if (!path.endsWith(".rs") || !/^(constant|variable)$/.test(symbol?.kind ?? "")) return false;
  const before = lines.text.slice(lines.startOf(lines.lineAt(offset)), offset);
  return /(?<!\{)\{$/.test(before) && !/^\s*\/\//.test(before) && /[}:]/.test(lines.text[offset + word.length] ?? "");
}

/** Each file is judged by its own server first, since only that knows what its imports mean. */
async function judgeAll(judge: Judge, suspects: Suspect[]): Promise<void> {
  const { home } = judge;
  const { context, session: { spec } } = home;
  const pool = Pool.of(context);
  const inCode = suspects.filter(({ open }) => open.some(({ role }) => role !== "text"));
  const abroad = new Map(
    inCode.filter(({ path }) => serves(spec, path) && !pool.isWith(home, path)).map((it) => [it.path, it]),
  );
  for (const paths of pool.group(context, [...abroad.keys()])) {
    if (home.isOutOfTime) return;
    try {
      await pool.inquire(context, paths[0], async ({ session }) => {
        using inquiry = home.with(session);
        // It does not follow the subject's root, and an old text would put the definition elsewhere.
        await inquiry.openAll([judge.subject.path].filter((it) => serves(session.spec, it) && !LIBRARY.test(it)));
        await inquiry.loaded();
        for (const path of paths) await judge.hear(inquiry, abroad.get(path)!);
      });
    } catch (error) {
      // What it leaves stays unjudged, and is reported so.
      if (!(error instanceof ToolError) || !/^(unavailable|server_crashed)$/.test(error.code)) throw error;
      context.debug(error.message);
    }
  }
  for (const suspect of inCode) {
    // A Python package that is not installed is found only by the server of its own folder.
    if (!abroad.has(suspect.path) || spec.renamesOnlyIncluded) await judge.hear(home, suspect);
  }
  if (spec.renamesOnlyIncluded) await judge.addReferences(inCode);
  judge.addEmbeddings(inCode);
  for (const suspect of inCode) await judge.conclude(suspect, abroad.has(suspect.path));
}

/** Adds the places in files whose text cannot use the symbol. */
export async function addMentions(
  inquiry: Inquiry,
  found: Survey,
  word: string,
  files: Map<string, number>,
  isWanted?: (sighting: Sighting) => boolean,
): Promise<void> {
  const pace = new Pace(inquiry.context.signal);
  for (const [path, count] of files) {
    if (pace.due) await pace.rest();
    const lines = isWanted || found.mentions.length < MAX_LISTED ? await linesOf(inquiry, path) : undefined;
    const seen = lines
      ? wordOffsets(lines.text, word).map((offset) => ({ path, lines, offset })).filter(isWanted ?? Boolean)
      : [];
    found.total += lines ? seen.length : count;
    if (found.mentions.length < MAX_LISTED) found.mentions.push(...seen.slice(0, MAX_LISTED));
  }
}

/** What a reply says of a survey. Unjudged places also become a caveat of the inquiry. */
export function reportOf(
  inquiry: Inquiry,
  { unjudged, mentions, total }: Survey,
): { unjudged: string[]; notes: string[]; data: Record<string, unknown> } {
  const placesOf = (sightings: Sighting[]): Place[] =>
    sightings.slice(0, MAX_LISTED).map(({ path, lines, offset }) => {
      const line = lines.lineAt(offset);
      const text = excerpt(lines.textOf(line), offset - lines.startOf(line));
      return { path: inquiry.context.files.display(path), ...lines.placeOf(offset), text };
    });
  const [doubts, listed] = [placesOf(unjudged), placesOf(mentions)];
  if (doubts.length) {
    inquiry.caveats.add(`No language server could judge ${counted(unjudged.length, "place")} in code.`);
  }
  const more = (all: number, shown: number): string[] => all > shown ? [`and ${all - shown} more`] : [];
  const brief = listed.slice(0, MAX_SHOWN.mentions).map(({ path, line }) => `${path}:${line}`);
  return {
    unjudged: [
      ...doubts.slice(0, MAX_SHOWN.unjudged).map(({ path, line, column, text }) =>
        `${path}:${line}:${column}: [not judged] ${text}`
      ),
      ...more(unjudged.length, MAX_SHOWN.unjudged),
    ],
    notes: total
      ? [
        `[The name is also in comments, strings or other text: ${
          [...new Set(brief), ...more(total, brief.length)].join(", ")
        }.]`,
      ]
      : [],
    data: {
      ...doubts.length > 0 && { unjudged: doubts, total_unjudged: unjudged.length },
      ...total > 0 && { mentions: listed, total_mentions: total },
    },
  };
}
