import type { ToolError } from "../base/error.ts";
import { redact, redactText } from "../base/redact.ts";
import { nextTurn } from "../base/sleep.ts";
import { writeAll } from "./stdio.ts";

export interface LogEntry {
  tool: string;
  input?: unknown;
  error?: ToolError;
  duration_ms?: number;
}

const FORMAT_VERSION = 1;
const MAX_LOG_BYTES = 2_000_000;
const OLD_LOGS = 3;
const REOPEN_MS = 1000;

export function logFolder(home: string): string {
  return `${home}/mcp/logs`;
}

/** Appends one JSON line to `calls.log`. A log that cannot be written never fails the call. */
export function logCall(home: string, entry: LogEntry): void {
  unwritten.push([home, entry]);
  flush();
}

/** The same, once the current turn's answers are out. */
export function logCallSoon(home: string, entry: LogEntry): void {
  // A server whose input has ended exits in the turn of its last reply.
  if (!flushesAtExit) addEventListener("unload", flush);
  flushesAtExit = true;
  unwritten.push([home, entry]);
  void nextTurn().then(flush);
}

const unwritten: [home: string, entry: LogEntry][] = [];
let flushesAtExit = false;

function flush(): void {
  for (const [home, entry] of unwritten.splice(0)) write(home, entry);
}

function write(home: string, { tool, input, error, duration_ms }: LogEntry): void {
  const unexpected = error?.code === "internal_error" && error.cause instanceof Error ? error.cause : undefined;
  const line = JSON.stringify({
    version: FORMAT_VERSION,
    time: new Date().toISOString(),
    tool: tool.slice(0, 100),
    ok: !error,
    duration_ms,
    input: redact(input),
    error: error && {
      code: error.code,
      message: redactText(error.message, 2000),
      stack: unexpected?.stack && redactText(unexpected.stack, 4000),
    },
  });
  bestEffort(() => append(logFolder(home), `${line}\n`));
}

const held = new Map<string, Deno.FsFile>();

/** Opens the log for a process that is about to give up its permission to write. It then no longer rotates it. */
export function holdLog(home: string): void {
  const folder = logFolder(home);
  bestEffort(() => held.set(folder, openLog(folder, `${folder}/calls.log`)));
}

function bestEffort(work: () => void): void {
  try {
    work();
  } catch (thrown) {
    // A read-only home, a full disk, or a build without write permission.
    if (thrown instanceof TypeError) throw thrown;
  }
}

/** Opening the log costs as much as reading a small file, so calls in a burst share it. */
let recent: { path: string; file: Deno.FsFile; openedAt: number } | undefined;

function closeRecent(): void {
  recent?.file.close();
  recent = undefined;
}

function append(folder: string, line: string): void {
  if (held.has(folder)) return writeAll(held.get(folder)!, line);
  const path = `${folder}/calls.log`;
  if (recent?.path !== path || Math.abs(Date.now() - recent.openedAt) > REOPEN_MS) {
    closeRecent();
    recent = { path, file: openLog(folder, path), openedAt: Date.now() };
  }
  writeAll(recent.file, line);
  if (recent.file.seekSync(0, Deno.SeekMode.Current) < MAX_LOG_BYTES) return;
  closeRecent();
  // Another process may have rotated it already.
  if (Deno.statSync(path).size < MAX_LOG_BYTES) return;
  for (let age = OLD_LOGS; age > 0; age--) {
    try {
      Deno.renameSync(age === 1 ? path : `${path}.${age - 1}`, `${path}.${age}`);
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  }
}

function openLog(folder: string, path: string): Deno.FsFile {
  const options = { append: true, create: true, mode: 0o600 };
  try {
    return Deno.openSync(path, options);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    return Deno.openSync(path, options);
  }
}
