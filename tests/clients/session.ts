// deno-lint-ignore-file no-explicit-any
// Installs hanzo into one real client and has a scripted model work through it. It prints what the model was given.
// real_test.ts starts this where there is no network but loopback, and no home but a scratch one.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { STREAMS } from "../support/model_wire.ts";
import { REAL_CLIENTS } from "./clients.ts";

const [name, program, hanzo] = Deno.args;
const client = REAL_CLIENTS[name];
const results: Record<string, string> = {};
const savedPath = (text: string) => /all of it: (\S+?\.txt)/.exec(text)?.[1] ?? "none";

const SCRIPT: Record<string, () => [string, object]> = {
  read: () => ["read", { path: "a.txt", wait_for_previous: true }],
  edit: () => ["edit", { file_path: "a.txt", path: "a.txt", old_str: "one", new_str: "uno" }],
  denied: () => ["read", { path: "private.txt" }],
  graph: () => ["dag", { commands: [{ parallel: ["echo left", "echo right"] }, "echo ${BASH_VERSION:+bash}"] }],
  failure: () => ["bash", { command: "echo why >&2; exit 3", description: "Fail" }],
  long: () => ["bash", { command: "seq 200000" }],
  longFailure: () => ["bash", { command: "seq 200000; exit 1" }],
  page: () => ["read", { path: savedPath(results.longFailure), offset: 100_000 }],
  damaged: () => ["read", { path: "short.png" }],
  nobody: () => ["bash", { command: "touch nobody", escalate: "A test" }],
  empty: () => ["bash", { command: "touch empty", escalate: "A test" }],
  yes: () => ["bash", { command: "touch yes", escalate: "A test" }],
};
const steps = Object.keys(SCRIPT);
let firstRequest = "";

/** Every tool result in a request, as text. */
function resultsIn(body: any): string[] {
  const text = (it: any): string =>
    typeof it === "string" ? it : Array.isArray(it) ? it.map(text).join("\n") : it.text ?? JSON.stringify(it);
  const messages: any[] = body.messages ?? body.input ?? body.contents;
  return messages.flatMap((it) => [it, ...it.parts ?? [], ...Array.isArray(it.content) ? it.content : []])
    .flatMap((it) => {
      if (it.role === "tool" || it.type === "tool_result") return text(it.content);
      if (it.type === "function_call_output") return text(it.output);
      return it.functionResponse ? text(Object.values(it.functionResponse.response)) : [];
    });
}

async function answer(request: Request): Promise<Response> {
  const { pathname } = new URL(request.url);
  if (request.method !== "POST" || !/(messages|responses|completions|streamGenerateContent)$/.test(pathname)) {
    return new Response("Not found", { status: 404 });
  }
  const raw = await request.text();
  const body = JSON.parse(raw);
  const calls = [];
  // A request without tools is for a title or a summary.
  if (body.tools?.length) {
    firstRequest ||= raw;
    const given = resultsIn(body);
    if (given.length) results[steps[given.length - 1]] ??= given.at(-1)!;
    const [tool, input] = SCRIPT[steps[given.length]]?.() ?? [];
    if (tool) calls.push({ id: `call_${given.length}`, name: client.prefix + tool, args: JSON.stringify(input) });
  }
  const stream = STREAMS[client.api]({ pieces: calls.length ? [] : ["Done."], calls, finish: "stop", usage: [1, 1] });
  const events = [...stream.body, ...stream.end].map((event: any) => {
    if (event.item?.type === "function_call") event.item.namespace = "mcp__hanzo";
    if (event.item?.type === "message") event.item.content = [{ type: "output_text", text: "Done." }];
    if (event.response?.usage) event.response.usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    const data = typeof event === "string" ? event : JSON.stringify(event);
    return `${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`;
  });
  return new Response(events.join(""), { headers: { "content-type": "text/event-stream" } });
}

async function run(command: string, args: string[], env = {}): Promise<string> {
  const { code, stdout, stderr } = await new Deno.Command(command, { args, env, stdin: "null" }).output();
  const printed = new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr).slice(-3000);
  if (code !== 0) throw new Error(`${command} exited with ${code}: ${printed}`);
  return printed;
}

const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, answer);
const url = `http://127.0.0.1:${server.addr.port}`;
for (const [file, content] of Object.entries(client.files?.(url) ?? {})) {
  const path = `${Deno.env.get("HOME")}/${file}`;
  mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, content);
}
const installed = await run(hanzo, ["mcp", "install", name]);
const printed = await run(program, client.args, client.env(url));
await Deno.stdout.writable.getWriter().write(
  new TextEncoder().encode(JSON.stringify({ installed, printed, firstRequest, results })),
);
Deno.exit();
