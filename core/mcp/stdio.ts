import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Runtime } from "../call/runtime.ts";
import { readChunks, writeAll } from "../host/stdio.ts";
import { LineTransport } from "./line_transport.ts";
import { createServer, type ServerOptions } from "./server.ts";

/** Serves on stdin and stdout until the client leaves. */
export async function serveOverStdio(runtime: Runtime, options: ServerOptions): Promise<void> {
  // Stdout carries nothing but the protocol, whatever a library or a plugin prints.
  for (const method of ["log", "info", "debug", "dir", "table"] as const) console[method] = console.error;
  const transport = new LineTransport(readChunks(Deno.stdin), (line) => writeAll(Deno.stdout, line));
  const onerror = (error: Error) => console.error(`hanzo: ${error.message}`);
  serveStdio(() => createServer(runtime, options), { transport, onerror });
  await transport.closed;
}
