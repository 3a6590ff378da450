// `hanzo mcp` under a memory cap, on bare pipes, since an SDK's client would add its own cost and limits.
import { readLines } from "../../../core/os/stdio.ts";
import { HANZO, type Project } from "../../support/project.ts";

/** For each process. It counts what was mapped for writing, which is more than what is resident. */
export const MEMORY_CAP_MB = 4096;
const MAX_SECONDS = 600;

export interface Reply {
  text: string;
  isError: boolean;
}

export interface ServerOptions {
  args?: string[];
  client?: string;
  /** The person's answer to a form. Without it, the client shows no forms. */
  answer?: (form: object) => object;
}

/** The arguments with which `/bin/sh` runs hanzo under the cap. */
export const capped = (args: string[]) => ["-c", `ulimit -d ${MEMORY_CAP_MB * 1024} && exec "$0" "$@"`, HANZO, ...args];

/** Ahead of time, so that a large request's encoding is not measured. */
export const encode = (method: string, params?: object) => JSON.stringify({ method, params }).slice(1, -1);

export async function startServer(project: Project, { args = [], client = "bench", answer }: ServerOptions) {
  const child = project.spawn(capped(["mcp", "--tools", "all", ...args]), {}, "/bin/sh");
  const draining = child.stderr.pipeTo(new WritableStream());
  let cause = "The server died.";
  const limit = setTimeout(() => {
    cause = `It took over ${MAX_SECONDS} s.`;
    child.kill("SIGKILL");
  }, MAX_SECONDS * 1000);
  const writer = child.stdin.getWriter();
  const waiting = new Map<number, PromiseWithResolvers<Reply>>();
  let [lastId, sending] = [0, Promise.resolve()];
  const send = (id: unknown, fields: string) =>
    sending = writer.write(new TextEncoder().encode(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${fields}}\n`));
  const reading = (async () => {
    for await (const line of readLines(child.stdout, Infinity)) {
      const message = JSON.parse(line!);
      if (message.method === "elicitation/create") {
        await send(message.id, `"result":${JSON.stringify({ action: "accept", content: answer!(message.params) })}`);
      }
      if (message.method) continue;
      // A line that is too long is refused without its id.
      const id = message.id ?? waiting.keys().next().value;
      waiting.get(id)?.resolve(replyOf(message));
      waiting.delete(id);
    }
    for (const { reject } of waiting.values()) reject(new Error(cause));
  })();
  const request = async (fields: string) => {
    const reply = Promise.withResolvers<Reply>();
    waiting.set(++lastId, reply);
    return (await Promise.all([reply.promise, send(lastId, fields)]))[0];
  };
  const capabilities = answer ? { elicitation: { form: {} } } : {};
  const clientInfo = { name: client, version: "1" };
  await request(encode("initialize", { protocolVersion: "2025-11-25", capabilities, clientInfo }));
  return {
    pid: child.pid,
    request,
    sent: () => sending,
    async [Symbol.asyncDispose]() {
      await Promise.allSettled([writer.close()]);
      await Promise.all([reading, child.status, draining]);
      clearTimeout(limit);
    },
  };
}

/** What is not text is shown as `<image>` and the like. */
function replyOf({ result, error }): Reply {
  if (error) return { text: error.message, isError: true };
  const parts = (result.content ?? result.contents ?? []).map((it) => it.text ?? `<${it.type ?? "blob"}>`);
  if (result.structuredContent) parts.push(JSON.stringify(result.structuredContent));
  return { text: parts.join("\n"), isError: Boolean(result.isError) };
}
