import * as z from "zod";
import { plainText } from "../../core/kit/processes.ts";
import {
  counted,
  type Data,
  defineTool,
  isUtf8,
  linesThatFit,
  sleep,
  type ToolContext,
  ToolError,
  type ToolResult,
} from "../../core/kit/tool.ts";
import { findJob, isLooser, jobsFor, type KnownJob, sendInput, sendSignal, waitForEnd } from "./jobs/control.ts";
import { LogReader, type Page } from "./jobs/log.ts";
import { defaultTimeout, STILL_RUNNING } from "./jobs/run_work.ts";
import type { JobRecord } from "./jobs/store.ts";
import { seconds } from "./run/options.ts";
import { checkedSignal, ownProcess } from "./run/own_processes.ts";
import { endLine, withNotes } from "./run/output.ts";
import { shownText } from "./run/transcript.ts";

const DEFAULT_LINES = 100;
const PAGE_BYTES = 16 * 1024 * 1024;
const RESERVED_BYTES = 1000;
const FOLLOW_MS = 100;
const MAX_SHOWN_NODES = 40;

const input = z.strictObject({
  id: z.string().optional().describe("Job to show."),
  kill: z.string().optional().describe("Job to stop."),
  logs: z.string().optional().describe("Job to read."),
  n: z.int().min(0).optional().describe("Lines (the last 100)."),
  cursor: z.int().min(0).optional().describe("Read on from here, or from 0."),
  wait: z.union([seconds, z.boolean(), z.string()]).optional()
    .describe("Seconds to wait for its end, true, or a job."),
  sig: z.union([z.int(), z.string()]).optional().describe("Signal for kill (TERM, then KILL)."),
  input: z.string().optional().describe("A line for its stdin. \\u0004 ends input."),
});

type Input = z.output<typeof input>;

/** The `ps` tool: list background processes (jobs), or show, wait for, read, type into or stop one. */
export const PsTool = defineTool({
  name: "ps",
  description: "List background processes (jobs), or show, wait for, read, type into or stop one. " +
    "Returns status, exit code and output.",
  effect: "execute",
  title: "Manage jobs",
  keywords: "background, process, running, finished, stop, kill, logs, output, server, stdin, job, " +
    "still running, wait for a command, stop a server, kill a process, what is running, tail",
  timeout: null,
  input,
  cli: {
    command: ["ps"],
    positionals: ["id"],
    aliases: { n: "n", f: "follow" },
    flags: { follow: { type: "boolean", description: "Print the job's output as it comes, until it ends." } },
    examples: ["hanzo ps", "hanzo ps --logs ID -n 50", "hanzo ps --wait ID", "hanzo ps --kill ID"],
  },
  access(given, scope) {
    const { id } = requestOf(given);
    if (id === undefined || given.input === undefined) return {};
    const looser = isLooser(findJob(scope, id).record, scope);
    // What is typed into a shell or a REPL is a command, and runs with that job's freedom.
    return { commands: [given.input], unconfined: looser ? `The job ${id} runs under a wider policy.` : undefined };
  },
  async call(context, given) {
    const { id, wait } = requestOf(given);
    if (id === undefined) return list(context);
    // It may be a process that a command left in the background, which is no job.
    const isPid = given.kill !== undefined && /^\d{1,9}$/.test(id) &&
      !jobsFor(context.scope, () => {}).some(({ pid }) => pid === Number(id));
    const send = isPid && ownProcess(context, Number(id));
    if (send) {
      const signal = checkedSignal(given.sig);
      send(signal);
      return { text: `Sent ${signal} to the process ${id}.`, data: { pid: Number(id), signal } };
    }
    const job = findJob(context.scope, id);
    const log = new LogReader(job.folder.files);
    const cursor = given.cursor ?? (given.input === undefined ? undefined : log.size);
    if (cursor && cursor > log.size) {
      throw new ToolError("invalid_input", `The cursor ${cursor} is past the end of the log, which is at ${log.size}.`);
    }
    if (given.input !== undefined) await sendInput(context, job, given.input);
    if (given.kill !== undefined) await sendSignal(context, job, given.sig);
    if (context.caller.flags?.follow && context.caller.output) return await follow(context, job, given);
    const patience = wait === true ? defaultTimeout(context) || Infinity : wait ?? 0;
    // The record is read first, so that the log of a job shown as ended is complete.
    const record = await waitForEnd(context, job, patience);
    const exitCode = wait !== undefined && record.status === "running" ? STILL_RUNNING : 0;
    return { ...show(context, record, log, { ...given, cursor }), exitCode };
  },
});

function requestOf({ id, kill, logs, wait, ...rest }: Input): { id?: string; wait?: number | true } {
  const word = typeof wait === "string" && !/^(true|false|\d+(\.\d+)?)$/.test(wait) ? wait : undefined;
  const named = [...new Set([id, kill, logs, word])].filter((it) => it !== undefined);
  if (named.length > 1) throw new ToolError("invalid_input", `Name one job at a time, not ${named.join(" and ")}.`);
  const waits = wait !== undefined && String(wait) !== "false";
  if (named.length === 0 && (waits || rest.input !== undefined || rest.cursor)) {
    throw new ToolError("invalid_input", "Say which job, with id. ps with no input lists them.");
  }
  if (rest.sig !== undefined && kill === undefined) throw new ToolError("invalid_input", "sig goes with kill.");
  return { id: named[0], wait: !waits ? undefined : word !== undefined || String(wait) === "true" || Number(wait) };
}

function list(context: ToolContext): ToolResult {
  const unreadable: string[] = [];
  const records = jobsFor(context.scope, (error) => unreadable.push(error.message));
  const rows = records.map((
    it,
  ) => [it.id, String(it.pid ?? "-"), stateOf(it), `${secondsOf(it)}s`, briefly(it.command)]);
  rows.unshift(["ID", "PID", "STATUS", "TIME", "COMMAND"]);
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const table = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])).join("  ").trimEnd());
  const processes = records.map((record) => ({ ...publicPart(record), nodes: undefined }));
  const text = records.length ? table.join("\n") : "No background jobs.";
  if (unreadable.length === 0) return { text, data: { processes } };
  const note = `Not listed: ${counted(unreadable.length, "job")} whose record cannot be read. ${unreadable[0]}`;
  if (context.scope.driver === "person") context.warning(note);
  const shown = context.scope.driver === "person" ? text : `${text}\n[${note}]`;
  return { text: shown, data: { processes, skipped: unreadable.length } };
}

function show(context: ToolContext, record: JobRecord, log: LogReader, given: Input): ToolResult {
  const forModel = context.scope.driver === "model";
  const heading = headingOf(record);
  const room = forModel
    ? Math.max(RESERVED_BYTES / 2, context.settings.max_output_bytes - 2 * heading.length - RESERVED_BYTES)
    : PAGE_BYTES;
  const n = linesThatFit(context.scope, given.n ?? (given.cursor === undefined ? DEFAULT_LINES : Infinity));
  const page = pageOf(log, { ...given, n }, room);
  const decoded = new TextDecoder("utf-8", { ignoreBOM: true }).decode(page.bytes);
  const output = forModel ? plainText(decoded) : decoded;
  const { text, redrawn } = shownText(forModel ? output : "");
  const shown = forModel ? withNotes(text, redrawn, !isUtf8(page.bytes)) : output;
  const data = { ...publicPart(record), output, cursor: page.cursor, more: page.more, dropped: page.dropped };
  if (!forModel && given.logs !== undefined) {
    if (page.dropped) context.warning(droppedNote(page));
    return { text: output, data };
  }
  const footer = forModel ? `[cursor: ${page.cursor}${page.more ? ", and more follows" : ""}]` : "";
  return { text: `${heading}\n${page.dropped ? `[${droppedNote(page)}]\n` : ""}${endLine(shown)}${footer}`, data };
}

async function follow(context: ToolContext, job: KnownJob, given: Input): Promise<ToolResult> {
  const log = new LogReader(job.folder.files);
  for (let { cursor } = given, { n } = given;; n = undefined) {
    const record = await waitForEnd(context, job, 0);
    const page = pageOf(log, { cursor, n }, 1024 * 1024);
    if (page.dropped) context.warning(droppedNote(page));
    context.caller.output!("stdout", page.bytes);
    await context.drain();
    cursor = page.cursor;
    if (record.status !== "running" && cursor >= log.size) {
      context.info(headingOf(record));
      return { text: "", data: publicPart(record) };
    }
    await sleep(page.more ? 0 : FOLLOW_MS, context.signal);
  }
}

function pageOf(log: LogReader, { cursor, n }: Input, maxBytes: number): Page {
  return cursor === undefined ? log.tail(n ?? DEFAULT_LINES, maxBytes) : log.from(cursor, maxBytes, n);
}

function droppedNote({ dropped }: Page): string {
  return `${dropped} bytes before this were dropped, since the log is capped.`;
}

function headingOf(record: JobRecord): string {
  const { id, command, error, log_error, status, nodes = [] } = record;
  const shown = nodes.length > MAX_SHOWN_NODES
    ? nodes.filter((it) => it.status === "running" || it.status === "failed").slice(0, MAX_SHOWN_NODES)
    : nodes;
  return [
    `${id}: ${stateOf(record)} after ${secondsOf(record)}s: ${briefly(command)}`,
    ...error ? [error.message] : [],
    ...status === "lost" ? ["The hanzo process that ran it died, so its result is unknown."] : [],
    ...log_error ? [`The log is incomplete: ${log_error}`] : [],
    ...record.changes ? [record.changes] : [],
    ...shown.map((node) => `  ${node.id}: ${node.status}`),
  ].join("\n");
}

function publicPart(record: JobRecord & { version?: number }): Data {
  const { groups: _groups, sandbox: _sandbox, version: _version, ...shown } = record;
  return shown;
}

function stateOf({ status, exit_code }: JobRecord): string {
  return exit_code === null || status === "running" ? status : `${status} (exit ${exit_code})`;
}

function secondsOf({ started_at, ended_at }: JobRecord): number {
  return Math.round(((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at)) / 1000);
}

function briefly(command: string): string {
  const line = command.replace(/[\s\p{Cc}]+/gu, " ");
  return line.length > 100 ? `${line.slice(0, 99)}…` : line;
}
