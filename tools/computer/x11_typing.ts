// For a character that no key has, xdotool binds a key, presses it and unbinds it at once, so a busy program reads
// another character or none. Here such characters are bound first, to unused keys, and stay bound afterwards.
import { sleep, ToolError } from "../../core/kit/tool.ts";

type Run = (program: string, args: string[], input?: string) => Promise<string>;

/** Added to a code point, this gives its keysym. */
const UNICODE = 0x1000000;
/** For programs to read the keys that were pressed, before those keys come to mean something else. */
const REBIND_MS = 500;
const DELAY = ["--delay", "8"];

export async function typeText(given: string, run: Run, signal: AbortSignal): Promise<void> {
  // xdotool would press Linefeed for \n, which many programs ignore.
  const text = given.replace(/\r?\n/g, "\r");
  const typeAscii = (part: string): Promise<string> => run("xdotool", ["type", ...DELAY, "--file", "-"], part);
  if (!/\P{ASCII}/u.test(text)) return void await typeAscii(text);
  const keys = spareKeys(await run("xmodmap", ["-pk"]));
  if (keys.size === 0) throw new ToolError("unavailable", "The keyboard map has no unused key to type this text with.");
  for (const batch of batchesOf(text, keys.size)) {
    const { bindings, reuses } = bind(keys, new Set(batch.match(/\P{ASCII}/gu)));
    if (reuses) await sleep(REBIND_MS, signal);
    if (bindings.length) await run("xmodmap", ["-"], bindings.join(""));
    const codes = new Map([...keys].map(([code, character]) => [character, String(code)]));
    for (const [part] of batch.matchAll(/\p{ASCII}+|\P{ASCII}+/gu)) {
      if (/\p{ASCII}/u.test(part)) await typeAscii(part);
      else await run("xdotool", ["key", ...DELAY, ...[...part].map((character) => codes.get(character)!)]);
    }
  }
}

/** The key codes that are unused or that an earlier call bound, each with its character. The unused come first. */
function spareKeys(table: string): Map<number, string | undefined> {
  const spare: [number, string | undefined][] = [];
  for (const [, code, rest] of table.matchAll(/^ *(\d+) *\t(.*)$/gm)) {
    const keysyms = [...rest.matchAll(/0x[\da-f]+/g)].map(Number).filter(Boolean);
    const isOurs = keysyms[1] === (UNICODE | keysyms[0]) && keysyms[0] > 0x7f;
    // xdotool takes a number below 10 for the digit, and not for a key code.
    if (Number(code) < 10) continue;
    if (keysyms.length === 0) spare.unshift([Number(code), undefined]);
    else if (isOurs) spare.push([Number(code), String.fromCodePoint(keysyms[1] - UNICODE)]);
  }
  return new Map(spare);
}

/** Splits a text into parts that each need at most so many keys. */
export function batchesOf(text: string, capacity: number): string[] {
  const batches = [""];
  const needed = new Set<string>();
  for (const character of text) {
    if (character > "\x7f" && needed.add(character).size > capacity) {
      needed.clear();
      needed.add(character);
      batches.push("");
    }
    batches[batches.length - 1] += character;
  }
  return batches;
}

/** Gives each character a key, and returns the lines that tell xmodmap so. */
function bind(keys: Map<number, string | undefined>, characters: Set<string>): { bindings: string[]; reuses: boolean } {
  const bound = new Set(keys.values());
  const free = [...keys].filter(([, character]) => character === undefined || !characters.has(character));
  const missing = [...characters].filter((character) => !bound.has(character));
  const bindings = missing.map((character, index) => {
    const point = character.codePointAt(0)!;
    // Latin-1 has keysyms of its own. The second one, for Shift, marks the key as bound here.
    const keysyms = [point < 0x100 ? point : UNICODE + point, UNICODE + point].map((it) => `0x${it.toString(16)}`);
    keys.set(free[index][0], character);
    return `keycode ${free[index][0]} = ${keysyms.join(" ")}\n`;
  });
  return { bindings, reuses: free.slice(0, missing.length).some(([, character]) => character !== undefined) };
}
