import { ToolError } from "../../core/base/error.ts";
import { abortable } from "../../core/base/sleep.ts";
import { PostgresAgentBackend } from "../../tools/agent/backends/postgres.ts";
import { headline } from "../../tools/agent/report.ts";
import { queueUrl } from "../../tools/agent/requester.ts";
import type { Run } from "../command.ts";

export const work: Run = async (_values, session) => {
  const { terminal } = session;
  const runtime = await session.runtime("model");
  const url = queueUrl(runtime);
  if (!url) {
    const message =
      "A worker needs a PostgreSQL database. Set HANZO_AGENT_QUEUE_URL, or agent.queue_url in the config.";
    throw new ToolError("invalid_config", message);
  }
  const backend = new PostgresAgentBackend(runtime, {
    url,
    onError: ({ message }) => terminal.log("warning", message),
  });
  terminal.listenForSignals();
  await backend.work((agent) =>
    terminal.log("info", `${headline(agent)}${agent.error ? ` (${agent.error.code})` : ""}`)
  );
  terminal.log("info", `Taking agents from the queue "${backend.queue}" into ${runtime.scope.workspace}.`);
  return await abortable(new Promise<never>(() => {}), terminal.signal);
};
