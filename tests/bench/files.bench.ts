import assert from "node:assert/strict";
import { assetSource } from "../../core/os/assets.ts";
import { RIPGREP } from "../../core/os/ripgrep.ts";
import { writeAll } from "../../core/os/stdio.ts";
import { HANZO, Project } from "../support/project.ts";
import { memoryOf, npmPeer, race, report, runOrThrow } from "./measure.ts";
import { openServer } from "./raw_client.ts";

const FILES = 12_000;
const CALLS = 200;

const source = (file: number, lines: number) =>
  Array.from({ length: lines }, (_, line) => `export const value${line} = compute(${file}, "some text", ${line});\n`)
    .join("");

using project = new Project({ "page.txt": source(0, 200).slice(0, 4096) });
for (let file = 0; file < FILES; file++) {
  const name = `tree/package${file % 40}/part${file % 600}/file${file}.${file % 101 ? "ts" : "md"}`;
  project.write(name, source(file, 20 + file % 250) + (file % 307 ? "" : "// OTTER: rare\n"));
}
const start = (program: string, ...args: string[]) => openServer(program, args, project.dir, project.env);
await using hanzo = await start(HANZO, "mcp");
await using peer = await start(
  "node",
  `${npmPeer("@modelcontextprotocol/server-filesystem", "2026.8.31")}/dist/index.js`,
  project.dir,
);
const against = (own: number, other: number) => `${own.toFixed(2)} ms against ${other.toFixed(2)} ms`;
const linesOf = (reply: { content: { text: string }[] }) => reply.content[0].text.split("\n");

const path = project.path("page.txt");
const repeated = (call: () => Promise<unknown>) => async () => {
  for (let count = 0; count < CALLS; count++) await call();
};
const read = await race(11, {
  hanzo: repeated(() => hanzo.call("read", { path })),
  peer: repeated(() => peer.call("read_text_file", { path })),
});
report(
  "a 4 KB read, faster than server-filesystem by",
  read.peer / read.hanzo,
  "×",
  { atLeast: 1.5 },
  against(read.hanzo / CALLS, read.peer / CALLS),
);

const pattern = "**/*.md";
const documents = Math.ceil(FILES / 101);
const glob = await race(5, {
  hanzo: async () => assert.equal(linesOf(await hanzo.call("glob", { pattern })).length, documents),
  peer: async () =>
    assert.equal(linesOf(await peer.call("search_files", { path: project.dir, pattern })).length, documents),
}, 1);
report(
  `glob over ${FILES} files, faster than server-filesystem by`,
  glob.peer / glob.hanzo,
  "×",
  { atLeast: 10 },
  against(glob.hanzo, glob.peer),
);

for (
  const [what, pattern, lines] of [["a rare word", "OTTER", 40], ["a word in every file", "value7 =", 101]] as const
) {
  const search = await race(21, {
    hanzo: async () => assert.equal(linesOf(await hanzo.call("search", { pattern })).length, lines),
    rg: () => runOrThrow(assetSource(RIPGREP), ["--no-config", "-n", pattern, "."], { cwd: project.dir }),
  });
  report(
    `search for ${what} / bare rg`,
    search.hanzo / search.rg,
    "×",
    { atMost: 1.3 },
    against(search.hanzo, search.rg),
  );
}

{
  using log = Deno.createSync(project.path("huge.log"));
  const block = new TextEncoder().encode(source(0, 20_000));
  for (let size = 0; size < 500 * 1024 * 1024; size += block.length) writeAll(log, block);
}
await using fresh = await start(HANZO, "mcp");
await fresh.call("read", { path });
const resting = memoryOf(fresh.pid);
for (const [end, offset] of [["start", 1], ["end", -50]] as const) {
  const started = performance.now();
  await fresh.call("read", { path: "huge.log", offset });
  const took = `${(performance.now() - started).toFixed(0)} ms`;
  report(
    `memory added by reading the ${end} of 500 MB`,
    memoryOf(fresh.pid, "VmHWM") - resting,
    " MB",
    { atMost: 30 },
    took,
  );
}
