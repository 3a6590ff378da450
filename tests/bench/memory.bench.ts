import assert from "node:assert/strict";
import { connect } from "../support/mcp.ts";
import { HANZO, Project } from "../support/project.ts";
import { npmPeer, race, report } from "./measure.ts";
import { proseSource } from "./prose.ts";
import { openServer } from "./raw_client.ts";

const COUNT = 10_000;
const prose = proseSource();
const facts = Array.from({ length: COUNT }, (_, n) => `${prose(20)} topic${n % 1000}z`);
using project = new Project({
  "all.json": JSON.stringify({ version: 1, memories: facts.map((content) => ({ content })) }),
});

const script = `${npmPeer("@modelcontextprotocol/server-memory", "2026.8.31")}/dist/index.js`;
await using peer = await openServer("node", [script], project.dir, {
  ...project.env,
  MEMORY_FILE_PATH: project.path("peer.jsonl"),
});
await using hanzo = await openServer(HANZO, ["mcp", "--tools", "memory"], project.dir, project.env);
await hanzo.call("memory_import", { path: "all.json" });
await peer.call("create_entities", {
  entities: facts.map((fact, n) => ({ name: `e${n}`, entityType: "fact", observations: [fact] })),
});

// The peer matches substrings, so the query is one word, and both find the same ten memories.
let round = 0;
const finds = async (server: typeof hanzo, tool: string) => {
  const query = `topic${++round % 1000}z`;
  const { content } = await server.call(tool, { query });
  assert.equal(content[0].text.split(query).length - 1, 10);
};
const times = await race(40, {
  hanzo: () => finds(hanzo, "memory_recall"),
  peer: () => finds(peer, "search_nodes"),
  question: async () => void await hanzo.call("memory_recall", { query: prose(5) }),
}, 10);
const detail = `${times.hanzo.toFixed(1)} ms against ${times.peer.toFixed(1)} ms`;
report(
  "Recall among 10,000 memories, times faster than server-memory",
  times.peer / times.hanzo,
  "×",
  { atLeast: 5 },
  detail,
);
report("Recall of five words, common ones among them", times.question, " ms", {});

const more = Array.from({ length: 15_000 }, () => ({ content: prose(40), tags: ["more"] }));
project.write("more.json", JSON.stringify({ version: 1, memories: more }, null, 2));
await using server = await connect(project, { args: ["--tools", "memory"], kind: "sdk1" });
let [done, longest] = [false, 0];
const importing = server.call("memory_import", { path: "more.json" }).finally(() => done = true);
while (!done) {
  const sent = performance.now();
  await server.client.ping();
  longest = Math.max(longest, performance.now() - sent);
}
assert.match((await importing).text, /^Imported 15000/);
report("Longest wait for a ping during an import of 15,000 memories", longest, " ms", { atMost: 250 });
