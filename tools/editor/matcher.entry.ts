import { nextTurn } from "../../core/call/sleep.ts";
import { readChunks, readLines, writeAll } from "../../core/host/stdio.ts";
import type { Language } from "../../core/syntax/languages.ts";
import { parse } from "../../core/syntax/parser.ts";
import type { MatchRequest } from "./matchers.ts";
import { matchesIn } from "./matches.ts";
import { compilePattern, type Pattern } from "./pattern.ts";

/** A tree is freed only when its small handle is collected, and V8 cannot see that it is a hundred times the text. */
const COLLECT_AFTER_CHARACTERS = 40_000;
/** Missing when hanzo runs from source. */
const { gc } = globalThis as { gc?(options: { type: "minor" }): void };

/** A process serves one search, and so one pattern. */
const patterns = new Map<Language, Pattern>();
const answers: string[] = [];
let uncollected = 0;

/** Answers go out together, just before more is read, since each write wakes hanzo. */
function read(into: Uint8Array): Promise<number | null> {
  writeAll(Deno.stdout, answers.splice(0).join(""));
  return Promise.resolve(Deno.stdin.readSync(into));
}

for await (const line of readLines(readChunks({ read }), Infinity)) {
  const { pattern, wanted, language, text }: MatchRequest = JSON.parse(line!);
  if (!patterns.has(language)) patterns.set(language, compilePattern(pattern, language)!);
  answers.push(`${JSON.stringify(matchesIn(parse(language, text), patterns.get(language)!, wanted))}\n`);
  if ((uncollected += text.length) < COLLECT_AFTER_CHARACTERS) continue;
  uncollected = 0;
  gc?.({ type: "minor" });
  // The library frees what was collected in the event loop's next turn.
  await nextTurn();
}
