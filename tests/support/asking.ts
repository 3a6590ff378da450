import { connect, type ConnectOptions } from "./mcp.ts";
import type { Project } from "./project.ts";

/** A server whose client shows forms. Each takes the next of `replies`: a decision, a whole result, or a function. */
export async function connectAsking(project: Project, options: ConnectOptions = {}) {
  const forms = [];
  const replies = [];
  const method = options.kind === "sdk1"
    ? (await import("@modelcontextprotocol/sdk/types.js")).ElicitRequestSchema
    : "elicitation/create";
  const server = await connect(project, {
    ...options,
    capabilities: { elicitation: options.kind === "sdk1" ? {} : { form: {} } },
    prepare: (client) =>
      client.setRequestHandler(method, async ({ params }) => {
        forms.push(params);
        const next = replies.shift() ?? { action: "decline" };
        const reply = typeof next === "function" ? await next() : next;
        return typeof reply === "string" ? { action: "accept", content: { decision: reply } } : reply;
      }),
  });
  return { ...server, forms, replies };
}
