import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Project, RunOptions } from "./project.ts";
import { until } from "./wait.ts";

/** Starts `hanzo mcp --http` on a free port. Use it as `await using server = await serveHanzo(project)`. */
export async function serveHanzo(project: Project, args: string[] = [], options?: RunOptions) {
  const child = project.spawn(["mcp", "--http", "0", ...args], options);
  let printed = "";
  let exited = false;
  const draining = child.stderr.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (printed += text) })).then(() => exited = true);
  await until("the server to listen", () => exited || /http:\S+\n.*\n/.test(printed));
  if (exited) throw new Error(`The server did not start: ${printed}`);
  const url = /http:\S+/.exec(printed)![0];
  return {
    url,
    printed: () => printed,
    async connect(mode: "legacy" | "auto", headers = {}, answer?: object) {
      const client = new Client({ name: "hanzo-tests", version: "1" }, {
        versionNegotiation: { mode },
        capabilities: answer && { elicitation: { form: {} } },
      });
      if (answer) client.setRequestHandler("elicitation/create", () => answer);
      await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
      return Object.assign(client, { [Symbol.asyncDispose]: () => client.close() });
    },
    async [Symbol.asyncDispose]() {
      if (!exited) child.kill();
      await Promise.all([child.status, draining, child.stdin.close(), child.stdout.cancel()]);
    },
  };
}
