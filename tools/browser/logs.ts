import type { Request } from "playwright-core";
import * as z from "zod";
import { matchInTime } from "../../core/kit/regex.ts";
import { defineTool, settlesWithin, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { briefly } from "./engine/failures.ts";
import type { Instance } from "./engine/instance.ts";
import { clip } from "./engine/notes.ts";
import { withBrowser } from "./engine/session.ts";
import { type Exchange, LEVELS, type Log, MAX_ENTRIES } from "./page/history.ts";
import { patternOf, patternSchema } from "./page/pattern.ts";
import { completeLog } from "./page/report.ts";
import type { Tab } from "./page/tab.ts";

const STATIC = new Set(["image", "font", "script", "stylesheet", "media", "manifest"]);
const BODY_MS = 5000;

const input = z.strictObject({
  kind: z.enum(["console", "network", "downloads"]).default("console").describe("Which log."),
  level: z.enum(LEVELS).default("info").describe("console: this level and those more severe."),
  filter: patternSchema.optional().describe("Only entries with this text or /regex/."),
  id: z.int().min(1).optional().describe("The request to show in full, with headers and bodies."),
  static: z.boolean().optional().describe("network: also list the scripts, styles, fonts and images that loaded."),
  all: z.boolean().optional().describe("Include the tab's earlier pages."),
  limit: z.int().min(1).max(MAX_ENTRIES).default(100).describe("How many of the latest entries."),
});

type Input = z.output<typeof input>;

interface Row {
  line: string;
  entry: object;
}

/** The `browser_logs` tool: show what the current page has logged or requested, to debug it. */
export const BrowserLogsTool = defineTool({
  name: "browser_logs",
  description: "Show what the current page has logged or requested, to debug it. Returns console messages and " +
    "uncaught errors, or numbered requests with their status, or one request in full, or the downloads.",
  effect: "read",
  title: "Page logs",
  keywords: "console, JavaScript errors, network requests, traffic, XHR, devtools, page errors, console output, " +
    "requests made, API calls made, calls the page makes, failed requests, responses, debug, frontend",
  timeout: 300,
  stateful: true,
  input,
  cli: {
    positionals: ["kind", "id"],
    examples: [
      "hanzo browser logs --level error",
      "hanzo browser logs network --filter /api",
      "hanzo browser logs network 7",
    ],
  },
  call: (context, wanted) =>
    withBrowser(context, async (instance) => {
      const tab = await instance.tab();
      if (wanted.id !== undefined) return await detailOf(tab, wanted.id);
      const { kind, filter, limit, all } = wanted;
      if (kind === "console") await completeLog(context, tab, wanted.level === "error");
      const every = rowsOf(instance, tab, wanted);
      const matches = filter === undefined ? undefined : patternOf(filter);
      const rows = matches ? matchInTime("The regex", () => every.filter((row) => matches(row.line))) : every;
      const shown = rows.slice(-limit);
      const log = kind === "console" ? tab.history.messages : tab.history.exchanges;
      const forgotten = kind === "downloads" ? 0 : Math.max(0, log.total - MAX_ENTRIES - (all ? 0 : log.beforePage));
      if (kind === "console") instance.notes.retract("Console error");
      const lines = [
        ...forgotten ? [`[${forgotten} entries are no longer kept.]`] : [],
        ...rows.length > limit ? [`[${rows.length - limit} earlier entries: raise limit.]`] : [],
        ...shown.map((row) => row.line),
      ];
      const data = { entries: shown.map((row) => row.entry), truncated: forgotten > 0 || rows.length > limit };
      return { text: lines.join("\n") || `The ${kind} log has no such entries.`, data };
    }),
});

function rowsOf({ downloads }: Instance, { history }: Tab, wanted: Input): Row[] {
  const recent = <T extends object>(log: Log<T>): (T & { id: number })[] =>
    log.entries.filter(({ id }) => wanted.all || id > log.beforePage);
  if (wanted.kind === "downloads") {
    return downloads.map(({ download, savedAs }) => {
      const entry = { name: download.suggestedFilename(), url: clip(download.url(), 300), path: savedAs };
      return { entry, line: `${entry.name} from ${entry.url}: ${savedAs ? `saved as ${savedAs}` : "not saved"}` };
    });
  }
  if (wanted.kind === "console") {
    return recent(history.messages).filter(({ level }) => LEVELS.indexOf(level) <= LEVELS.indexOf(wanted.level))
      .map((entry) => ({ entry, line: `[${entry.level}] ${entry.text}${entry.source ? ` (${entry.source})` : ""}` }));
  }
  const isNoise = ({ request, outcome }: Exchange): boolean =>
    STATIC.has(request.resourceType()) && typeof outcome === "number" && outcome < 400;
  return recent(history.exchanges).filter((it) => wanted.static || wanted.filter || !isNoise(it)).map(rowOf);
}

function rowOf({ id, request, outcome }: Exchange & { id: number }): Row {
  const ending = typeof outcome === "number" ? { status: outcome } : { failure: outcome };
  const entry = { id, method: request.method(), url: request.url(), type: request.resourceType(), ...ending };
  return { entry, line: `${id} ${entry.method} ${clip(entry.url, 300)} ${outcome ?? "pending"}` };
}

async function detailOf({ history }: Tab, id: number): Promise<ToolResult> {
  const exchange = history.exchanges.entries.find((it) => it.id === id);
  if (!exchange) throw new ToolError("request_not_found", `There is no request ${id}. List them with kind network.`);
  const { request, outcome } = exchange;
  const response = typeof outcome === "number" ? await request.response() : null;
  const detail = {
    request_headers: response ? await request.allHeaders() : request.headers(),
    request_body: textOf(request.postDataBuffer()),
    response_headers: await response?.allHeaders(),
    response_body: response ? await bodyOf(request) : undefined,
  };
  const sections = Object.entries(detail).filter(([, it]) => it).map(([name, it]) => {
    const body = typeof it === "string" ? it : Object.entries(it!).map((header) => header.join(": ")).join("\n");
    return `## ${name.replace("_", " ")}\n${body}`;
  });
  const { line, entry } = rowOf(exchange);
  return { text: [line, ...sections].join("\n\n"), data: { ...entry, ...detail } };
}

async function bodyOf(request: Request): Promise<string | undefined> {
  const body = (await request.response())!.body();
  if (!await settlesWithin(body, BODY_MS)) return "[It is still arriving.]";
  return await body.then(textOf, (error) => `[The browser does not have it: ${briefly(error)}.]`);
}

function textOf(bytes: Uint8Array | null): string | undefined {
  if (!bytes) return undefined;
  return bytes.includes(0) ? `[${bytes.length} bytes that are not text.]` : new TextDecoder().decode(bytes);
}
