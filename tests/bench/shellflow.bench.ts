// The Shellflow parser beside that of hanzo-tools-shell, neither with a cache.
import { existsSync } from "node:fs";
import { parseShellflow } from "../../tools/shell/shellflow/parse.ts";
import { ROOT } from "../support/project.ts";
import { report, runOrThrow } from "./measure.ts";

const PEER = `${ROOT}/.build/peers/hanzo-tools-shell-0.6.5`;
const FORMS = {
  simple: { source: "ls -la", described: "7M" },
  sequential: { source: "A ; B ; C", described: "2.2M" },
  mixed: { source: "A ; { B & C } ; D", described: "100k" },
};
/** The module is loaded by its path, since its package would import a whole MCP server. */
const PYTHON = `
import json, runpy, sys, timeit
module, source = runpy.run_path(sys.argv[1]), sys.argv[2]
def rate(name):
    timer = timeit.Timer("parse(source)", globals={"parse": module[name], "source": source})
    return 5000 / min(timer.repeat(30, 5000))
print(json.dumps({"parse": rate("parse"), "parse_fast": rate("parse_fast"), "tree": module["parse"](source)}))
`;

if (!existsSync(PEER)) {
  const flags = ["--quiet", "--no-deps", "--ignore-requires-python", "--target", PEER];
  runOrThrow("python3", ["-m", "pip", "install", ...flags, "hanzo-tools-shell==0.6.5"]);
}

/** Each tree is kept for a while, so that the compiler cannot skip making it. */
const kept = Array(64);

function parseMany(sources: string[]) {
  for (let call = 0; call < 20_000; call++) kept[call & 63] = parseShellflow(sources[call & 63]);
}

function rateOf(source: string) {
  const sources = Array.from({ length: 64 }, () => [...source].join(""));
  let best = Infinity;
  for (let round = 0; round < 200; round++) {
    const started = performance.now();
    parseMany(sources);
    best = Math.min(best, performance.now() - started);
  }
  return 20_000 / best * 1000;
}

function peerRates(source: string) {
  const printed = runOrThrow("python3", ["-c", PYTHON, `${PEER}/hanzo_tools/shell/shellflow.py`, source]);
  return JSON.parse(new TextDecoder().decode(printed));
}

const millions = (rate: number) => `${(rate / 1e6).toFixed(2)}M`;

for (const [name, { source, described }] of Object.entries(FORMS)) {
  // The two take turns, and each counts its best.
  const turns = Array.from({ length: 5 }, () => ({ ...peerRates(source), own: rateOf(source) }));
  const best = (key: string) => Math.max(...turns.map((turn) => turn[key]));
  const [rate, peer] = [best("own"), { parse: best("parse"), parse_fast: best("parse_fast"), tree: turns[0].tree }];
  if (JSON.stringify(kept[0]) !== JSON.stringify(peer.tree)) throw new Error(`The trees of ${source} differ.`);
  const detail = `${millions(rate)} ops/s against ${millions(peer.parse)} for parse and ` +
    `${millions(peer.parse_fast)} for parse_fast (described: ${described})`;
  report(
    `${name}, to the faster of the peer's two`,
    rate / Math.max(peer.parse, peer.parse_fast),
    "×",
    { atLeast: 10 },
    detail,
  );
}
