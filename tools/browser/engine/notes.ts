const MAX_NOTES = 8;
const MAX_LENGTH = 300;

/** Things that pages did, waiting to be told. A page can do them without end, so only the first few are kept. */
export class Notes {
  readonly #counts = new Map<string, number>();
  #dropped = 0;

  add(note: string): void {
    const text = clip(note, MAX_LENGTH);
    const count = this.#counts.get(text) ?? 0;
    // Console errors must leave room for rarer news.
    const room = text.startsWith("Console") ? MAX_NOTES / 2 : MAX_NOTES;
    if (count === 0 && this.#counts.size >= room) this.#dropped++;
    else this.#counts.set(text, count + 1);
  }

  /** Rewords one note that is still waiting, in its place. */
  reword(note: string, better: string): void {
    const [old, text] = [note, better].map((it) => clip(it, MAX_LENGTH));
    if (old === text || !this.#counts.has(old)) return;
    const before = [...this.#counts];
    this.#counts.clear();
    const add = (it: string, count: number): unknown =>
      count && this.#counts.set(it, (this.#counts.get(it) ?? 0) + count);
    for (const [it, count] of before) {
      if (it === old) add(text, 1);
      add(it, count - Number(it === old));
    }
  }

  /** Forgets the notes that start so, since the reply says it in another way. */
  retract(start: string): void {
    for (const text of this.#counts.keys()) if (text.startsWith(start)) this.#counts.delete(text);
  }

  take(): string[] {
    const notes = [...this.#counts].map(([text, count]) => count > 1 ? `${text} (${count} times)` : text);
    if (this.#dropped) notes.push(`And ${this.#dropped} more: see browser_logs.`);
    this.#counts.clear();
    this.#dropped = 0;
    return notes;
  }
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}
