import type { Data, Readable } from "../base/result.ts";

const MAX_RESULTS = 50;
const MAX_PREVIEW = 200;

/** A structured response with a readable form. A tool may return one as it is. */
export class MCPResourceDocument implements Readable {
  constructor(readonly data: Data, readonly metadata: Data = {}) {}

  toDict(): { data: Data; metadata?: Data } {
    return Object.keys(this.metadata).length ? { data: this.data, metadata: this.metadata } : { data: this.data };
  }

  toJsonString(): string {
    return JSON.stringify({ result: this.data }, null, 2);
  }

  toReadableString(): string {
    const metadata = fieldLines(this.metadata);
    return [...bodyLines(this.data), ...(metadata.length ? ["---", ...metadata] : [])].join("\n");
  }
}

function bodyLines(data: Data): string[] {
  if (Array.isArray(data.results)) return resultLines(data.results);
  if ("output" in data || "stdout" in data || "stderr" in data) return commandLines(data);
  if ("error" in data) return [`Error: ${show(data.error)}`];
  return fieldLines(data);
}

function resultLines(results: unknown[]): string[] {
  const lines = results.slice(0, MAX_RESULTS).map((result, index) => `${index + 1}. ${resultLine(result)}`);
  if (results.length > MAX_RESULTS) lines.push(`… and ${results.length - MAX_RESULTS} more`);
  return lines.length ? lines : ["No results."];
}

function resultLine(result: unknown): string {
  const { file, path, line, text, match, content } = Object(result) as Data;
  if ((file ?? path) === undefined) return preview(result);
  const place = line === undefined ? show(file ?? path) : `${show(file ?? path)}:${line}`;
  return `${place} ${preview(text ?? match ?? content ?? "")}`.trimEnd();
}

function commandLines({ output, stdout, stderr, exit_code }: Data): string[] {
  const status = exit_code === undefined ? "" : `${exit_code === 0 ? "✓" : "✗"} exit code ${exit_code}`;
  return [status, output ?? stdout, stderr && `[stderr] ${show(stderr)}`].filter(Boolean).map(show);
}

function fieldLines(fields: Data): string[] {
  return Object.entries(fields).map(([key, value]) => `${key}: ${show(value)}`);
}

function preview(value: unknown): string {
  const characters = [...show(value)];
  return characters.slice(0, MAX_PREVIEW).join("") + (characters.length > MAX_PREVIEW ? "…" : "");
}

function show(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
