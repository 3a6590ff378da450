import { counted } from "../../core/kit/tool.ts";
import { isBlob, type ResultSet, type Value } from "./results.ts";

/** A wider cell is shown whole, but does not widen its column. */
const MAX_PADDING = 40;

export function truncationNote({ rows }: ResultSet): string {
  return `Only the first ${counted(rows.length, "row")} came back. Raise limit, or narrow or page the query.`;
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
  const footer = set.truncated ? `[${truncationNote(set)}]` : `(${counted(rows.length, "row")})`;
  return [header, ...rule, ...rows, footer].join("\n");
}

function cellText(value: Value): string {
  if (value === null) return "NULL";
  if (isBlob(value)) return hexOf(value);
  const misleading = typeof value === "string" && /^(NULL)?$|^[\s"]|^\\x|\s$|\p{Cc}| \|( |$)/u.test(value);
  return misleading ? JSON.stringify(value) : String(value);
}

/** As PostgreSQL writes CSV: NULL is an empty field, and empty text is quoted. */
export function renderCsv({ columns, rows }: ResultSet): string {
  return [columns, ...rows].map((row) => `${row.map(csvField).join(",")}\n`).join("");
}

function csvField(value: Value): string {
  if (value === null) return "";
  const text = isBlob(value) ? hexOf(value) : String(value);
  return /^$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function hexOf({ base64 }: { base64: string }): string {
  return `\\x${Uint8Array.fromBase64(base64).toHex()}`;
}
