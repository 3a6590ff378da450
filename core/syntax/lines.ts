/** Converts between offsets in a text and its lines, which count from 0 here. LF, CRLF and a lone CR end a line. */
export class Lines {
  readonly #starts = [0];

  constructor(readonly text: string) {
    for (const ending = /\r\n?|\n/g; ending.test(text);) this.#starts.push(ending.lastIndex);
  }

  get count(): number {
    return this.#starts.length;
  }

  lineAt(offset: number): number {
    let [low, high] = [0, this.#starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.#starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  startOf(line: number): number {
    return this.#starts[line] ?? this.text.length;
  }

  /** Where the line's ending begins. */
  endOf(line: number): number {
    const next = this.#starts[line + 1];
    return next === undefined ? this.text.length : next - (this.text.startsWith("\r\n", next - 2) && next > 1 ? 2 : 1);
  }

  textOf(line: number): string {
    return this.text.slice(this.startOf(line), this.endOf(line));
  }

  /** The white space that opens the line which holds this offset. */
  indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.textOf(this.lineAt(offset)))![0];
  }

  /** As people count: from 1, and a column in characters. */
  placeOf(offset: number): { line: number; column: number } {
    const line = this.lineAt(offset);
    const before = this.text.slice(this.startOf(line), offset);
    return { line: line + 1, column: before.length - (before.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0) + 1 };
  }
}

/** One level of a text's indentation: a tab, or the commonest step in spaces. */
export function indentUnit(text: string): string | undefined {
  const counts = new Map<string, number>();
  let previous: string | undefined;
  for (const [, indent] of text.matchAll(/^([ \t]*)[^\s*]/gm)) {
    const step = previous !== undefined && indent.startsWith(previous) && indent.slice(previous.length);
    if (step) counts.set(step, (counts.get(step) ?? 0) + 1);
    previous = indent;
  }
  return [...counts].sort((a, b) => b[1] - a[1] || a[0].length - b[0].length)[0]?.[0];
}
