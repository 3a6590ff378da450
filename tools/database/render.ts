import { counted, type Pace } from "../../core/kit/tool.ts";
import { isBlob, type ResultSet, type Value } from "./results.ts";

/** A wider cell is shown whole, but does not widen its column. */
const MAX_PADDING = 40;
/** What starts a formula. A plain number with a sign, such as a decimal, is only a number. */
const FORMULA = /^(?![+-]\d+(\.\d+)?(e[+-]?\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r])/i;

/** What the result lacks, and how to get it. */
export function leftOut({ rows, truncated, omitted_values }: ResultSet): string[] {
  return [
    truncated && `Only the first ${counted(rows.length, "row")} came back. Raise limit, or narrow or page the query.`,
    omitted_values && `Left out ${counted(omitted_values, "value")} too large to return. Read a part with substr().`,
  ].filter((note) => typeof note === "string");
}

/** One line a row. Text that could be misread, such as "NULL" or a line break, is quoted as JSON. */
export async function renderTable(set: ResultSet, aligned: boolean, pace: Pace): Promise<string> {
  const widths = set.columns.map(() => 0);
  const lines = await pace.map([set.columns, ...set.rows], (row) =>
    row.map((value, column) => {
      const text = cellText(value);
      if (aligned) widths[column] = Math.min(MAX_PADDING, Math.max(widths[column], text.length));
      return text;
    }));
  const [header, ...rows] = await pace.map(
    lines,
    (line) => line.map((cell, column) => cell.padEnd(widths[column])).join(" | ").trimEnd(),
  );
  const rule = aligned ? [widths.map((width) => "-".repeat(width)).join("-+-")] : [];
  const count = set.truncated ? [] : [`(${counted(rows.length, "row")})`];
  return [header, ...rule, ...rows, ...count, ...leftOut(set).map((note) => `[${note}]`)].join("\n");
}

function cellText(value: Value): string {
  if (value === null) return "NULL";
  const misleading = typeof value === "string" && /^(NULL)?$|^[\s"]|^\\x|^\[\d+ bytes|\s$|\p{Cc}| \|( |$)/u.test(value);
  return misleading ? JSON.stringify(value) : textOf(value);
}

/** As PostgreSQL writes CSV: NULL is an empty field, and empty text is quoted. */
export async function renderCsv({ columns, rows }: ResultSet, escapeFormulas: boolean, pace: Pace): Promise<string> {
  const line = (row: Value[]): string => `${row.map((it) => csvField(it, escapeFormulas)).join(",")}\n`;
  return (await pace.map([columns, ...rows], line)).join("");
}

export async function countFormulas({ columns, rows }: ResultSet, pace: Pace): Promise<number> {
  const counts = await pace.map([columns, ...rows], (row) => row.filter(isFormula).length);
  return counts.reduce((sum, count) => sum + count);
}

function isFormula(value: Value): boolean {
  return typeof value === "string" && FORMULA.test(value);
}

function csvField(value: Value, escapeFormulas: boolean): string {
  if (value === null) return "";
  const text = (escapeFormulas && isFormula(value) ? "'" : "") + textOf(value);
  // In some locales a spreadsheet also starts a new cell at a semicolon or a tab.
  const needsQuotes = /^$|[",\r\n]/.test(text) || (escapeFormulas && /[;\t]/.test(text));
  return needsQuotes ? `"${text.replaceAll('"', '""')}"` : text;
}

function textOf(value: Exclude<Value, null>): string {
  if (typeof value !== "object") return String(value);
  return isBlob(value)
    ? `\\x${Uint8Array.fromBase64(value.base64).toHex()}`
    : `[${value.omitted_bytes} bytes left out]`;
}
