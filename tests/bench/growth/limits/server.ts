// docs/mcp.md, the other servers of docs/hub.md, docs/config.md and docs/plugins.md
import { png } from "../documents.ts";
import { behindHub, job } from "../programs.ts";
import { file, fresh, MB, nested, printing, upTo, x } from "../samples.ts";
import type { ServerOptions } from "../server.ts";
import type { Call, Stage } from "../stage.ts";
import type { Limit } from "./limit.ts";

const CUT = /omitted|left out|cut/i;
const reading = (stage: Stage, uri: string) => () => stage.request("resources/read", { uri });

const replyTo = (options: ServerOptions, command: (size: number) => string) => async (size: number, stage: Stage) => {
  await stage.configure({}, options);
  return async () => ({ ...await stage.attempt("shell", { command: command(size) }), isError: false });
};

const fromHub = (input: (size: number) => object) => async (size: number, stage: Stage): Promise<Call> => [
  "mcp_call",
  { server: await behindHub(stage), tool: "tool0", input: input(size) },
];

async function savedOutput(stage: Stage, bytes: number) {
  const reply = await stage.call("shell", { command: printing(bytes) });
  return `hanzo://outputs/${/outputs\/\S*?([^/\s]+\.\w+)/.exec(reply)![1]}`;
}

/** Adds a plugin whose resource `sized://N` has N bytes. */
function withResources({ project }: Stage) {
  const resource =
    `{ uri: "sized://{n}", name: "A", description: "A.", read: (_, { n }) => "x".repeat(n), version: () => 1 }`;
  project.write(`${project.home}/plugins/a/mod.ts`, `export default (api) => [api.defineResource(${resource})];`);
}

const trusting = (stage: Stage) => () => stage.run(["config", "trust"]);
const PLUGIN = "export default () => [];";
let firstOutput: string;

export const SERVER_LIMITS: Limit[] = [
  ["a message of # bytes", 64 * MB, (n) => ["write", { path: fresh(), content: x(n - 200) }], { within: 200 }],
  ["calls nested # deep", 32, (n) => nested<Call>(n, ["ls", {}], ([name, input]) => ["tool_call", { name, input }])],
  ...Object.entries({
    "any client": 50_000,
    "claude-code": 48_000,
    "codex-mcp-client": 32_000,
    "gemini-cli-mcp-client": 38_000,
  }).map(([client, bytes]): Limit => [
    `a reply of # bytes to ${client}`,
    bytes,
    replyTo({ client }, printing),
    { says: CUT, within: bytes / 10 },
  ]),
  ["a failure of # bytes to claude-code", 9500, replyTo({ client: "claude-code" }, (n) => `${printing(n)}; false`), {
    says: CUT,
    within: 2000,
  }],
  ["a reply of # lines to opencode", 1990, replyTo({ client: "opencode" }, (n) => `seq ${n}`), {
    says: CUT,
    within: 100,
  }],
  ["structured data of # bytes", 200_000, async (n, it) => {
    await it.configure({}, { args: ["--structured"] });
    return ["database_query", { database: ":memory:", sql: `SELECT hex(zeroblob(${n / 2}))` }];
  }, { loses: /"rows"/, within: 200 }],
  ["a reply of # images", 20, fromHub((images) => ({ images, image: png(1).toBase64() })), { says: /may have 20/ }],

  ["a saved output's resource of # bytes", 4_000_000, async (n, it) => reading(it, await savedOutput(it, n)), {
    says: /The first \d+ of/,
  }],
  ["# saved outputs", 50, async (n, it) => {
    await upTo(it, n, async (at) => {
      const uri = await savedOutput(it, 60_000);
      if (at === 0) firstOutput = uri;
    });
    return reading(it, firstOutput);
  }, { within: 2 }],
  ["# bytes of saved outputs", 256 * MB, async (n, it) => {
    const [first] = await Array.fromAsync(Array(n / (32 * MB)), () => savedOutput(it, 32 * MB));
    await savedOutput(it, 60_000);
    return reading(it, first);
  }, { within: 32 * MB }],
  [
    "a job's resource of # bytes",
    4_000_000,
    async (n, it) => reading(it, `hanzo://jobs/${await job(it, printing(n))}/log`),
    { says: /last \d+/ },
  ],
  ["# images as resources", 20, async (n, it) => {
    for (let at = 1; at <= n; at++) await it.call("read", { path: file(it, png(at), ".png") });
    return reading(it, "hanzo://images/1");
  }],
  ["# bytes of images as resources", 12_000_000, async (n, it) => {
    for (let at = 1; at <= 4; at++) await it.call("read", { path: file(it, png(at, n / 4), ".png") });
    return reading(it, "hanzo://images/1");
  }, { within: 12 }],
  ["# subscriptions", 64, async (n, it) => {
    const subscribe = (at: number) => it.request("resources/subscribe", { uri: `sized://${at}` });
    withResources(it);
    for (let at = 1; at < n; at++) await subscribe(at);
    return () => subscribe(n);
  }],

  ["the hub, # bytes of binary content", 7_500_000, fromHub((blob) => ({ blob })), { loses: /<audio>/ }],
  ["the hub, a message of # bytes", 64 * MB, fromHub((n) => ({ text: n - 100 })), { within: 100 }],
  ["the hub, a name of # characters", 64, async (n, it) => {
    const name = await behindHub(it, 1, (server) => x(n - server.length - 2));
    return ["mcp_list", { name }];
  }, { says: /x_[0-9a-f]{6,}/ }],

  ["a config of # bytes", 1_000_000, (n, it) => () => it.run(["config", "get", "--config", file(it, "{}".padEnd(n))])],
  ["the log of calls, # bytes", 2_000_000, (n, it) => {
    const log = `${it.project.home}/mcp/logs/calls.log`;
    it.project.write(log, "\n".repeat(n));
    return async () => (await it.run(["fs", "ls"]), it.run(["shell", `ls ${log}*`]));
  }, { says: /log\.1/, within: 2000 }],
  ["plugins, # files", 5000, async (n, it) => {
    await upTo(it, n, (at) => it.project.write(`.hanzo/plugins/a/${at || "mod"}.ts`, PLUGIN));
    return trusting(it);
  }, { within: 2 }],
  [
    "plugins, # bytes",
    100_000_000,
    (n, it) => (it.project.write(".hanzo/plugins/a/mod.ts", PLUGIN.padEnd(n)), trusting(it)),
    { within: 10_000 },
  ],
  ["a plugin's resource of # bytes", 9_000_000, (n, it) => (withResources(it), reading(it, `sized://${n}`)), {
    within: 100,
  }],
];
