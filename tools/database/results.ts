/** A value as JSON carries it without loss. What a JSON number would round is text. */
export type Value = string | number | boolean | null | { base64: string };

export interface Statement {
  sql: string;
  params?: unknown[];
}

export interface Request {
  statements: readonly Statement[];
  /** To `read`, each entry must be one statement. Otherwise an entry without parameters may be a script. */
  mode: "read" | "transaction" | "autocommit";
  /** For all the results together. */
  maxRows: number;
  maxBytes: number;
}

export interface ResultSet {
  columns: string[];
  rows: Value[][];
  truncated: boolean;
  rows_affected?: number;
  last_insert_id?: Value;
}

/** Gathers results up to the caps. A read stops there; a write runs on, and its further rows are not kept. */
export class Results {
  readonly sets: ResultSet[] = [];
  readonly notes: string[] = [];
  #rows = 0;
  #bytes = 0;

  constructor(readonly caps: Pick<Request, "maxRows" | "maxBytes">) {}

  begin(columns: string[] = []): ResultSet {
    const set = { columns, rows: [], truncated: false };
    this.sets.push(set);
    return set;
  }

  /** Adds a row to the newest result, unless a cap has been reached. */
  add(row: Value[]): boolean {
    const set = this.sets.at(-1)!;
    set.truncated = this.#rows >= this.caps.maxRows || this.#bytes >= this.caps.maxBytes;
    if (set.truncated) return false;
    this.#rows++;
    for (const value of row) this.#bytes += 3 + (isBlob(value) ? value.base64 : String(value)).length;
    set.rows.push(row);
    return true;
  }
}

export type Answer = Pick<Results, "sets" | "notes">;

export function isBlob(value: unknown): value is { base64: string } {
  return typeof value === "object" && value !== null && Object.keys(value).join() === "base64";
}

export function exactInteger(digits: string | bigint): number | string {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : String(digits);
}

/** A driver's value as a result holds it. */
export function toValue(value: unknown): Value {
  if (typeof value === "bigint") return exactInteger(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (value instanceof Uint8Array) return { base64: value.toBase64() };
  return typeof value === "object" && value !== null ? JSON.stringify(value) : value as Value;
}

/** A parameter as a driver takes it. A list or an object is bound as its JSON text. */
export function toBound(param: unknown): string | number | boolean | null | Uint8Array {
  if (isBlob(param)) return Uint8Array.fromBase64(param.base64);
  return typeof param === "object" && param !== null ? JSON.stringify(param) : param as string;
}
