import { Buffer } from "node:buffer";

export const MEGABYTE = 1024 * 1024;

type Scalar = string | number | boolean | null | { base64: string };

/** Stands for a value that is over the cap. */
export class Omitted {
  constructor(readonly omitted_bytes: number) {}
}

/** A value as JSON carries it without loss. What a JSON number would round is text. */
export type Value = Scalar | Omitted;

/** `integer` has the digits of one that a JSON number might round. A list is one of PostgreSQL's arrays. */
export type Parameter = Scalar | { integer: string } | Parameter[];

export interface Statement {
  sql: string;
  params?: Parameter[];
}

export interface Caps {
  /** For all the results together. */
  maxRows: number;
  maxBytes: number;
  /** For one text or blob. */
  maxValueBytes: number;
}

export interface Request extends Caps {
  statements: readonly Statement[];
  /** To `read`, each entry must be one statement. Otherwise an entry without parameters may be a script. */
  mode: "read" | "transaction" | "autocommit";
}

export interface ResultSet {
  columns: string[];
  rows: Value[][];
  /** Whether rows were left out. */
  truncated: boolean;
  /** How many values were. */
  omitted_values?: number;
  rows_affected?: number;
  last_insert_id?: Value;
}

/** Gathers results up to the caps. A read stops there; a write runs on, and its further rows are not kept. */
export class Results {
  readonly sets: ResultSet[] = [];
  readonly notes: string[] = [];
  #rows = 0;
  #bytes = 0;

  constructor(readonly caps: Caps) {}

  begin(columns: string[] = []): ResultSet {
    const set = { columns, rows: [], truncated: false };
    this.sets.push(set);
    return set;
  }

  /** Adds a driver's row to the newest result, unless a cap has been reached. */
  add(values: unknown[]): boolean {
    const set = this.sets.at(-1)!;
    set.truncated = this.#rows >= this.caps.maxRows || this.#bytes >= this.caps.maxBytes;
    if (set.truncated) return false;
    this.#rows++;
    set.rows.push(values.map((given) => {
      const size = typeof given === "string" || given instanceof Uint8Array ? Buffer.byteLength(given) : 0;
      const value = size > this.caps.maxValueBytes ? new Omitted(size) : toValue(given);
      if (value instanceof Omitted) set.omitted_values = (set.omitted_values ?? 0) + 1;
      this.#bytes += 3 + (isBlob(value) ? value.base64 : String(value)).length;
      return value;
    }));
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
  if (value instanceof Omitted) return value;
  return typeof value === "object" && value !== null ? JSON.stringify(value) : value as Value;
}

/** A parameter as a driver takes it. */
export function toBound(param: Parameter): unknown {
  if (Array.isArray(param)) return param.map(toBound);
  if (typeof param !== "object" || param === null) return param;
  return isBlob(param) ? Buffer.from(param.base64, "base64") : BigInt(param.integer);
}
