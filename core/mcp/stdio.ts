import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { settlesWithin } from "../base/sleep.ts";
import type { Runtime } from "../call/runtime.ts";
import { Outbox } from "../os/outbox.ts";
import { readProc } from "../os/proc.ts";
import { divertStdout, plainStdout, readChunks, resultStream, writeAll } from "../os/stdio.ts";
import { LineTransport } from "./line_transport.ts";
import { createServer, type ServerOptions } from "./server.ts";

/** Any pipe or socket holds this much, read or not. Each write counts for more, as it does in a socket. */
const ALWAYS_FITS = { bytes: 8192, perWrite: 64 };
const MAX_UNREAD_LOG_BYTES = 1024 * 1024;
const LAST_LOG_MS = 500;
const O_NONBLOCK = 0o4000;

/** Serves on stdin and stdout until the client leaves. */
export async function serveOverStdio(runtime: Runtime, options: ServerOptions): Promise<void> {
  const write = replyWriter();
  divertStdout();
  const log = unblockStderr();
  const transport = new LineTransport(readChunks(Deno.stdin), write);
  const onerror = (error: Error) => console.error(`hanzo: ${error.message}`);
  serveStdio(({ era }) => createServer(runtime, options, era), { transport, onerror });
  await transport.closed;
  if (log.bytes) await settlesWithin(log.emptied(), LAST_LOG_MS);
}

/** A reply takes one write where that is safe: the second that `resultStream` needs slows every small call. */
function replyWriter(): (bytes: Uint8Array) => Promise<number> {
  const flags = /^flags:\s*(\d+)/m.exec(readProc(`${Deno.pid}/fdinfo/1`))?.[1];
  if (!flags || parseInt(flags, 8) & O_NONBLOCK) return resultStream().write;
  const { write } = plainStdout();
  return (bytes) =>
    write(bytes).catch((error) => {
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
      throw new Error("Another process has made stdout non-blocking, and part of a reply may be lost.");
    });
}

/** A client need not read stderr at all. What a plugin or a library prints there waits, and past a limit is dropped. */
function unblockStderr(): Outbox {
  const direct = { writeSync: Deno.stderr.writeSync.bind(Deno.stderr) };
  const outbox = new Outbox(Deno.stderr.write.bind(Deno.stderr));
  let room = ALWAYS_FITS.bytes;
  Deno.stderr.writeSync = (bytes) => {
    if ((room -= bytes.length + ALWAYS_FITS.perWrite) >= 0) writeAll(direct, bytes);
    else if (outbox.bytes < MAX_UNREAD_LOG_BYTES) outbox.add(bytes.slice());
    return bytes.length;
  };
  Deno.stderr.write = (bytes) => Promise.resolve(Deno.stderr.writeSync(bytes));
  console.error = console.warn = (...values: unknown[]) => {
    const isPlain = values.length === 1 && typeof values[0] === "string";
    writeAll(Deno.stderr, `${isPlain ? values[0] : process.getBuiltinModule("node:util").format(...values)}\n`);
  };
  return outbox;
}
