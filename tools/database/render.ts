import { counted } from "../../core/kit/tool.ts";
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
export function renderTable(set: ResultSet, aligned: boolean): string {
  const lines = [set.columns, ...set.rows].map((row) => row.map(cellText));
  const widths = set.columns.map((_, column) =>
    aligned ? Math.min(MAX_PADDING, lines.reduce((widest, line) => Math.max(widest, line[column].length), 0)) : 0
  );
  const [header, ...rows] = lines.map((line) =>
    line.map((cell, column) => cell.padEnd(widths[column])).join(" | ").trimEnd()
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
export function renderCsv({ columns, rows }: ResultSet, escapeFormulas = false): string {
  return [columns, ...rows].map((row) => `${row.map((it) => csvField(it, escapeFormulas)).join(",")}\n`).join("");
}

export function countFormulas({ columns, rows }: ResultSet): number {
  return [columns, ...rows].reduce((count, row) => count + row.filter(isFormula).length, 0);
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
