import { type Block, scan } from "./scan.ts";

/** `do` runs its steps in order, and `all` runs them at once. A string is shell text. */
export interface Flow {
  type: "do" | "all";
  steps: (string | Flow)[];
}

/** Characters after which a `;` may not be a separator. */
const NEEDS_SCAN = new Uint8Array(128).fill(1, 0, 32);
for (const character of "\\'\"`$#(){[<&") NEEDS_SCAN[character.charCodeAt(0)] = 1;
const SPACE = 32;
const SEMICOLON = 59;
const LETTER_D = 100;
const LETTER_F = 102;
const OPEN_BRACE = 123;
const CLOSING_WORD = /^(fi|done|esac)\b/;

/** The tree of `A ; { B & C } ; D`. It never throws: what it cannot split is one step. */
export function parseShellflow(source: string): Flow {
  return isBareCommand(source) ? { type: "do", steps: [source] } : plainSequence(source) ?? scanned(source);
}

/** The commonest input, with nothing to split or trim. It is small enough to be inlined. */
function isBareCommand(source: string): boolean {
  let code = source.length > 0 ? source.charCodeAt(0) : SPACE;
  if (code <= SPACE) return false;
  for (let at = 1; code !== SEMICOLON && code !== OPEN_BRACE; code = source.charCodeAt(at++)) {
    if (at === source.length) return code > SPACE;
  }
  return false;
}

/** `A ; B ; C` with no quoting or nesting, which needs no scanner. */
function plainSequence(source: string): Flow | undefined {
  const { length } = source;
  // Room for a few steps saves growing the list.
  const steps = ["", "", "", ""];
  let count = 0;
  for (let at = 0, start = 0, end = 0, initial = 0; at <= length; at++) {
    const code = at < length ? source.charCodeAt(at) : SEMICOLON;
    if (code === SPACE) continue;
    if (code !== SEMICOLON) {
      if (code < 128 && NEEDS_SCAN[code] === 1) return undefined;
      if (end === 0) {
        start = at;
        initial = code;
      }
      end = at + 1;
    } else if (end > 0) {
      const step = source.slice(start, end);
      if (initial >= LETTER_D && initial <= LETTER_F && CLOSING_WORD.test(step)) return undefined;
      steps[count++] = step;
      end = 0;
    }
  }
  while (steps.length > count) steps.pop();
  return { type: "do", steps };
}

function trimmed(source: string, start: number, end: number): string {
  const first = skipBlanks(source, start, end);
  // A blank after a backslash is part of a word.
  while (end > first && source.charCodeAt(end - 1) <= SPACE && source[end - 2] !== "\\") end--;
  return source.slice(first, end);
}

function skipBlanks(source: string, at: number, end: number): number {
  while (at < end && source.charCodeAt(at) <= SPACE) at++;
  return at;
}

function scanned(source: string): Flow {
  const { semicolons, blocks } = scan(source);
  const byOffset = new Map<number, Block>();
  for (const block of blocks) byOffset.set(block.open, block);
  const steps = sequence(source, byOffset, 0, source.length, semicolons);
  return steps.length === 1 && typeof steps[0] !== "string" ? steps[0] : { type: "do", steps };
}

function sequence(
  source: string,
  blocks: Map<number, Block>,
  start: number,
  end: number,
  cuts: number[],
): Flow["steps"] {
  const steps: Flow["steps"] = [];
  for (let index = 0; index <= cuts.length; index++) {
    const stop = index < cuts.length ? cuts[index] : end;
    const first = skipBlanks(source, start, stop);
    const text = trimmed(source, first, stop);
    const block = source.charCodeAt(first) === OPEN_BRACE ? blocks.get(first) : undefined;
    if (block?.close === first + text.length - 1) add(steps, "do", parallel(source, blocks, block));
    else if (text) steps.push(text);
    start = stop + 1;
  }
  return steps;
}

function parallel(source: string, blocks: Map<number, Block>, block: Block): string | Flow {
  const { ampersands, semicolons } = block;
  const steps: Flow["steps"] = [];
  for (let index = 0, start = block.open + 1, next = 0; index <= ampersands.length; index++) {
    const end = index < ampersands.length ? ampersands[index] : block.close;
    const text = trimmed(source, start, end);
    const first = next;
    while (next < semicolons.length && semicolons[next] < end) next++;
    const parts = text.includes("{") ? sequence(source, blocks, start, end, semicolons.slice(first, next)) : undefined;
    if (parts?.length === 1) add(steps, "all", parts[0]);
    else if (parts?.some((part) => typeof part !== "string")) steps.push({ type: "do", steps: parts });
    else if (text) steps.push(text);
    start = end + 1;
  }
  return steps.length === 1 ? steps[0] : { type: "all", steps };
}

function add(steps: Flow["steps"], type: Flow["type"], step: string | Flow): void {
  if (typeof step === "string" || step.type !== type) steps.push(step);
  else for (const inner of step.steps) steps.push(inner);
}
