import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Runtime } from "../call/runtime.ts";
import { divertStdout, readChunks, resultStream, writeAll } from "../os/stdio.ts";
import { LineTransport } from "./line_transport.ts";
import { createServer, type ServerOptions } from "./server.ts";

/** Serves on stdin and stdout until the client leaves. */
export async function serveOverStdio(runtime: Runtime, options: ServerOptions): Promise<void> {
  divertStdout();
  const transport = new LineTransport(readChunks(Deno.stdin), (line) => writeAll(resultStream(), line));
  const onerror = (error: Error) => console.error(`hanzo: ${error.message}`);
  serveStdio(() => createServer(runtime, options), { transport, onerror });
  await transport.closed;
}
