import { readLines } from "../../core/os/stdio.ts";

/** The thinnest MCP client, so that a benchmark times the server. */
export async function openServer(program: string, args: string[], cwd: string, given: Record<string, string>) {
  // With this set, Node takes about 90 ms longer to start, which would flatter hanzo.
  const { NODE_EXTRA_CA_CERTS: _certificates, ...env } = given;
  const streams = { stdin: "piped", stdout: "piped", stderr: "null" } as const;
  const child = new Deno.Command(program, { args, cwd, env, clearEnv: true, ...streams }).spawn();
  const writer = child.stdin.getWriter();
  const lines = readLines(child.stdout, Infinity);
  const send = (message: object) =>
    writer.write(new TextEncoder().encode(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`));
  let lastId = 0;

  async function request(method: string, params: object = {}) {
    const id = ++lastId;
    await send({ id, method, params });
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw new Error(`${program} ended during ${method}.`);
      const reply = JSON.parse(value!);
      if (reply.id !== id || reply.method) continue;
      if (reply.error || reply.result.isError) throw new Error(`${method} failed: ${value}`);
      return reply.result;
    }
  }

  const clientInfo = { name: "bench", version: "1" };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  await send({ method: "notifications/initialized" });
  return {
    pid: child.pid,
    request,
    call: (name: string, input: object) => request("tools/call", { name, arguments: input }),
    async [Symbol.asyncDispose]() {
      await writer.close();
      await lines.return(undefined);
      await child.status;
    },
  };
}
