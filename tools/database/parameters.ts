import { parseJson, ToolError } from "../../core/kit/tool.ts";
import { isBlob, type Parameter, type Statement } from "./results.ts";
import type { Engine } from "./target.ts";
import { placeholdersOf } from "./tokens.ts";

const POSITIONAL = /^(\?\d*|\$\d+)$/;
const NUMBER_LIKE = /^[+-]?(?!0\d)(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** A parameter as it was typed on the command line, where nothing says whether it is text. */
export class Word {
  constructor(readonly text: string) {}

  toJSON(): string {
    return this.text;
  }
}

export interface GivenStatement {
  sql: string;
  params?: unknown[] | Record<string, unknown>;
}

/** The statement as the engine takes it: with its own placeholders, and their values in order. */
export function bind({ sql, params = [] }: GivenStatement, engine: Engine, warn: (text: string) => void): Statement {
  const inOrder = (values: unknown[], text = sql): Statement => ({
    sql: text,
    params: values.map((it) => it instanceof Word ? wordValue(it.text, engine, warn) : parameterOf(it, engine)),
  });
  const typed = Array.isArray(params) && params.length === 1 && params[0] instanceof Word && parseJson(params[0].text);
  const byName = typed || params;
  const asGiven = Array.isArray(params) ? params : [params];
  if (typeof byName !== "object" || Array.isArray(byName)) return inOrder(asGiven);

  const all = placeholdersOf(sql, engine);
  const named = all.filter(([token]) => !POSITIONAL.test(token));
  if (!all.length && !Object.keys(byName).length) return inOrder([]);
  // Without names to bind, an object is one value: a blob, or JSON.
  if (!named.length) return inOrder(asGiven);
  if (!typed && isBlob(byName) && !named.some(([token]) => token.slice(1) === "base64")) return inOrder(asGiven);
  if (named.length < all.length) {
    throw new ToolError("invalid_input", "The SQL has both named and positional placeholders. Use one kind.");
  }
  const distinct = [...new Set(named.map(([token]) => token))];
  const valueOf = (token: string): unknown => valueNamed(token, byName as Record<string, unknown>);
  if (engine === "sqlite") return inOrder(distinct.map(valueOf));
  const positions = new Map(distinct.map((token, index) => [token, `$${index + 1}`]));
  let [text, from] = ["", 0];
  for (const { 0: token, index } of named) {
    text += sql.slice(from, index) + (engine === "mysql" ? "?" : positions.get(token));
    from = index + token.length;
  }
  return inOrder((engine === "mysql" ? named.map(([token]) => token) : distinct).map(valueOf), text + sql.slice(from));
}

function valueNamed(token: string, values: Record<string, unknown>): unknown {
  const key = [token, token.slice(1)].find((it) => Object.hasOwn(values, it));
  if (key !== undefined) return values[key];
  const given = Object.keys(values).join(", ") || "nothing";
  throw new ToolError(
    "invalid_input",
    `params has no value for ${token}. It names ${given}. To bind an object as JSON, put it in a list.`,
  );
}

/** A list is an array in PostgreSQL. Any other list or object is bound as its JSON text. */
function parameterOf(value: unknown, engine: Engine): Parameter {
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new ToolError("invalid_input", "params has a number so large that it was rounded. Give it as a string.");
  }
  if (isBlob(value)) {
    if (isBase64(value.base64)) return value;
    throw new ToolError("invalid_input", "params has a blob whose base64 is not valid Base64.");
  }
  if (Array.isArray(value) && engine === "postgres") return value.map((it) => parameterOf(it, engine));
  return typeof value === "object" && value !== null ? JSON.stringify(value) : value as Parameter;
}

function isBase64(text: unknown): boolean {
  return typeof text === "string" && text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);
}

/**
 * A server converts text to the type that the SQL needs. SQLite does not, and ranks every number below every text. So
 * there a word is a number, unless that would change its spelling.
 */
function wordValue(text: string, engine: Engine, warn: (text: string) => void): Parameter {
  if (engine !== "sqlite") return text;
  if (/^(0|-?[1-9]\d{0,18})$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)) return { integer: text };
  if (/^-?\d+\.\d+$/.test(text) && String(Number(text)) === text) return Number(text);
  if (NUMBER_LIKE.test(text)) {
    warn(`${text} is bound as text, to keep its spelling. For a number, give --params a JSON list.`);
  }
  return text;
}
