// What a client meets below the calls: docs/hub.md on HTTP, and docs/mcp.md and docs/security.md on waiting
import { existsSync } from "node:fs";
import { sleep } from "../../../../core/base/sleep.ts";
import { connectAsking } from "../../../support/asking.ts";
import { serveHanzo } from "../../../support/http_server.ts";
import { RawServer } from "../../../support/raw_server.ts";
import { fresh, MB, printing } from "../samples.ts";
import type { Stage } from "../stage.ts";
import type { Limit } from "./limit.ts";

const HELLO = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
const LARGE_REPLIES = { max_output_bytes: 2 * MB };
const printMegabyte = { command: printing(1_000_000) };

/** Starts a server over HTTP. */
async function overHttp(stage: Stage) {
  const { url } = stage.use(await serveHanzo(stage.project, ["--no-auth"]));
  const headersOf = (session?: string) => ({
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...session && { "mcp-session-id": session, "mcp-protocol-version": HELLO.protocolVersion },
  });
  return {
    async post(method: string, params: object, session?: string, bytes = 0) {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }).padEnd(bytes);
      const response = await fetch(url, { method: "POST", headers: headersOf(session), body });
      return { text: await response.text(), isError: !response.ok, session: response.headers.get("mcp-session-id")! };
    },
    async resume(session: string, event: string) {
      const response = await fetch(url, { headers: { ...headersOf(session), "last-event-id": event } });
      let text = "";
      for await (const piece of response.body!.pipeThrough(new TextDecoderStream())) {
        if ((text += piece).includes('"result"')) break;
      }
      return { text, isError: !text.includes('"result"') };
    },
  };
}

export const CONNECTION_LIMITS: Limit[] = [
  ["HTTP, a body of # bytes", 16 * MB, async (n, it) => {
    const { post } = await overHttp(it);
    return () => post("initialize", HELLO, undefined, n);
  }],
  ["HTTP, # sessions", 256, async (n, it) => {
    const { post } = await overHttp(it);
    const { session } = await post("initialize", HELLO);
    for (let at = 1; at < n; at++) await post("initialize", HELLO);
    return () => post("ping", {}, session);
  }],
  ["HTTP, resuming # bytes back", 16_000_000, async (n, it) => {
    await it.configure(LARGE_REPLIES);
    const { post, resume } = await overHttp(it);
    const { session } = await post("initialize", HELLO);
    const { text } = await post("ping", {}, session);
    for (let sent = 0; sent < n; sent += 1_000_000) {
      await post("tools/call", { name: "shell", arguments: printMegabyte }, session);
    }
    return () => resume(session, /^id: (.+)/m.exec(text)![1]);
  }, { within: 1_000_000 }],
  ["# bytes of unread replies", 8 * MB, async (n, it) => {
    await it.configure(LARGE_REPLIES);
    const server = it.use(new RawServer(it.project));
    const isTaken = async (command: string) => {
      const mark = fresh();
      server.call("shell", { command: `${command}; touch ${mark}` });
      for (let tries = 0; tries < 30 && !existsSync(it.project.path(mark)); tries++) await sleep(100);
      await sleep(200);
      return existsSync(it.project.path(mark));
    };
    for (let sent = 0; sent < n; sent += MB) await isTaken(printMegabyte.command);
    return async () => ({ text: await isTaken("true") ? "taken" : "left waiting", isError: false });
  }, { says: /waiting/, within: 3 * MB }],
  ["# calls that wait for an answer", 256, async (n, it) => {
    await it.configure({ approval_policy: "untrusted" });
    const { client } = it.use(await connectAsking(it.project));
    const params = { name: "write", arguments: { path: "a", content: "" } };
    const send = (more = {}) =>
      client.request({ method: "tools/call", params: { ...params, ...more } }, { allowInputRequired: true });
    const { inputRequests, requestState } = await send();
    for (let at = 1; at < n; at++) await send();
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "accept", content: { decision: "approved" } } };
    return () =>
      send({ inputResponses, requestState }).then(
        ({ isError = false }) => ({ text: "", isError }),
        ({ message }) => ({ text: message, isError: true }),
      );
  }],
];
