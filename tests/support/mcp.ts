import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { HANZO, type Project, type RunOptions } from "./project.ts";

/** SDK 2.x on protocol 2026-07-28, SDK 2.x on the handshake of 2025, and SDK 1.x. */
export const CLIENTS = ["modern", "legacy", "sdk1"] as const;

export interface ConnectOptions extends RunOptions {
  /** What follows `hanzo mcp`. */
  args?: string[];
  kind?: typeof CLIENTS[number];
  capabilities?: object;
  /** The name that the client gives. */
  name?: string;
  /** Another copy of the executable. */
  program?: string;
  /** Sets handlers on the client before it connects. */
  prepare?(client: Client): void;
}

/** Starts `hanzo mcp` under a real SDK client. Use it as `await using server = await connect(project)`. */
export async function connect(project: Project, options: ConnectOptions = {}) {
  const { args = [], kind = "modern", capabilities = {}, cwd = project.dir, program = HANZO } = options;
  const info = { name: options.name ?? "hanzo-tests", version: "1" };
  const launch = { command: program, args: ["mcp", ...args], cwd, env: { ...project.env, ...options.env } };
  let client: Client, transport: StdioClientTransport;
  if (kind === "sdk1") {
    client = new (await import("@modelcontextprotocol/sdk/client/index.js")).Client(info, { capabilities });
    transport = new (await import("@modelcontextprotocol/sdk/client/stdio.js")).StdioClientTransport(launch);
  } else {
    const mode = kind === "modern" ? { pin: "2026-07-28" } : "legacy";
    client = new Client(info, { capabilities, versionNegotiation: { mode } });
    transport = new StdioClientTransport(launch);
  }
  options.prepare?.(client);
  await client.connect(transport);
  return {
    client,
    pid: transport.pid!,
    /** `data` is there when the server has --structured. `request` takes `signal`, `onprogress` and `timeout`. */
    async call(name: string, input: object = {}, request?: object) {
      const params = { name, arguments: input };
      const reply =
        await (kind === "sdk1" ? client.callTool(params, undefined, request) : client.callTool(params, request));
      const text = reply.content.filter((it) => it.type === "text").map((it) => it.text).join("\n");
      return { text, isError: reply.isError === true, data: reply.structuredContent, content: reply.content };
    },
    names: async () => (await client.listTools()).tools.map((tool) => tool.name),
    [Symbol.asyncDispose]: () => client.close(),
  };
}
