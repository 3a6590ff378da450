/** SQL whose values stay apart from its text. */
export class Sql {
  /** There is one more piece than there are values. */
  constructor(readonly pieces: readonly string[], readonly values: readonly unknown[] = []) {}

  text(placeholder: (position: number) => string): string {
    return this.pieces.reduce((text, piece, index) => text + placeholder(index) + piece);
  }
}

/** A template whose values are bound, except that another `Sql` is spliced in. */
export function sql(strings: readonly string[], ...given: unknown[]): Sql {
  const pieces = [strings[0]];
  const values: unknown[] = [];
  given.forEach((value, index) => {
    const inner = value instanceof Sql ? value : new Sql(["", ""], [value]);
    pieces[pieces.length - 1] += inner.pieces[0];
    pieces.push(...inner.pieces.slice(1));
    values.push(...inner.values);
    pieces[pieces.length - 1] += strings[index + 1];
  });
  return new Sql(pieces, values);
}

export function joinSql(items: readonly unknown[], separator = ", "): Sql {
  return items.length ? sql(["", ...items.slice(1).map(() => separator), ""], ...items) : sql`NULL`;
}

export function allOf(conditions: readonly Sql[]): Sql {
  return joinSql([sql`TRUE`, ...conditions], " AND ");
}

/** Tags or metadata as one text that both stores can search. JSON has no line break, so no label can hide in another. */
export function labelText(labels: readonly unknown[]): string {
  return labels.map((label) => `\n${JSON.stringify(label)}\n`).join("");
}

export function hasLabel(label: unknown): Sql {
  return sql`replace(labels, ${labelText([label])}, '') <> labels`;
}

/** PostgreSQL cannot hold a NUL, nor either store half a surrogate pair. */
export function storable(text: string): string {
  return text.replaceAll("\0", "\ufffd").toWellFormed();
}
