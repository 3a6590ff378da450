// An MCP server with as many tools as its argument says, whose replies have the size that a call asks for.
import process from "node:process";
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { text: { type: "integer" }, blob: { type: "integer" } } };
const [count, lastName] = process.argv.slice(2);
const tools = Array.from({ length: Number(count) }, (_, at) => ({
  name: at === count - 1 && lastName || `tool${at}`,
  description: `Fetches record ${at} from the tracker.`,
  inputSchema,
}));
const results = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "sized", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ arguments: { text = 1, blob, image, images = 0 } }) => ({
    content: [
      { type: "text", text: "x".repeat(text) },
      ...blob ? [{ type: "audio", mimeType: "audio/wav", data: new Uint8Array(blob).toBase64() }] : [],
      ...Array(images).fill({ type: "image", mimeType: "image/png", data: image }),
    ],
  }),
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (results[method]) {
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: results[method](params) })}\n`);
  }
}
