// The map against an outline, what the syntax check adds to an edit, and a ping during the outline of a large file.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { connect } from "../support/mcp.ts";
import { HANZO, Project } from "../support/project.ts";
import { race, report } from "./measure.ts";
import { openServer } from "./raw_client.ts";

const FILES = Number(Deno.env.get("BENCH_FILES") ?? 2000);

/** Eight lines for each function, which calls one of another module. */
function module(n: number, functions: number) {
  const other = (n * 7 + 1) % FILES;
  const body = (index: number) =>
    `/** Step ${index}. */\nexport function step${n}_${index}(items: Array<{ id: number; name: string }>, limit = ${n}) {\n` +
    `  const kept = items.filter((item) => item.id < limit).map(({ id, name }) => \`\${id}: \${name}\`);\n` +
    `  for (const line of kept) {\n    if (line.length > ${index}) other.step${other}_${index}([]);\n  }\n}\n`;
  return `import * as other from "./m${other}.ts";\n${
    Array.from({ length: functions }, (_, index) => body(index)).join("\n")
  }`;
}

using project = new Project({
  ...Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`src/m${n}.ts`, module(n, 20)])),
  "edited.ts": module(0, 125),
  "edited.txt": module(0, 125),
  "large.ts": module(0, 5500),
});
await using server = await openServer(HANZO, ["mcp", "--tools", "all"], project.dir, project.env);
await server.call("editor_outline", { path: "edited.ts" });

let limit = 0;
const edit = (path: string) => server.call("edit", { path, old_string: "Step 60.", new_string: `Step 60. ${limit++}` });
const edits = await race(30, { checked: () => edit("edited.ts"), plain: () => edit("edited.txt") }, 5);
const added = `${edits.checked.toFixed(1)} ms against ${edits.plain.toFixed(1)} ms`;
report(
  "the syntax check of a warm edit of 1,000 lines adds",
  edits.checked - edits.plain,
  " ms",
  { atMost: 10 },
  added,
);

// The thin client takes one request at a time.
await using patient = await connect(project, { args: ["--tools", "all"], kind: "legacy" });
let [longest, isOutlining] = [0, true];
const outlined = patient.call("editor_outline", { path: "large.ts" }).finally(() => isOutlining = false);
while (isOutlining) {
  const started = performance.now();
  await patient.client.ping();
  longest = Math.max(longest, performance.now() - started);
  await new Promise((resolve) => setTimeout(resolve, 10));
}
assert.ok(!(await outlined).isError);
report("the longest wait for a ping during the outline of 1.6 MB", longest, " ms", { atMost: 250 });

const times = await race(1, {
  outline: () => server.call("editor_outline", { path: "src", limit: FILES }),
  first: () => {
    rmSync(`${project.home}/map`, { recursive: true, force: true });
    return server.call("editor_map", { path: "src" });
  },
  second: () => server.call("editor_map", { path: "src" }),
}, 0);
const against = (a: number, b: number) => `${a.toFixed(0)} ms against ${b.toFixed(0)} ms`;
report(
  `editor_map / editor_outline, ${FILES} files`,
  times.first / times.outline,
  "×",
  { atMost: 2 },
  against(times.first, times.outline),
);
report(
  "a second editor_map / the first",
  times.second / times.first,
  "×",
  { atMost: 0.1 },
  against(times.second, times.first),
);
