// One ten-step purchase through each server, from its start to the last reply. Both follow the same rule: take a ref
// from what the server has already said about this page, and ask for a snapshot only when it is not there.
import assert from "node:assert/strict";
import { findProgram } from "../../core/os/programs.ts";
import { HANZO, Project } from "../support/project.ts";
import { configure, LOOPBACK_ONLY } from "../tools/browser/support.ts";
import { startShop } from "./browser_shop.ts";
import { npmPeer, race, report } from "./measure.ts";
import { openServer } from "./raw_client.ts";

type Call = [tool: string, input: object];

interface Dialect {
  command: string[];
  click(ref: string): Call;
  select(ref: string, option: string): Call;
  fill(fields: [ref: string, text: string][]): Call;
}

const executablePath = findProgram("chromium", "/");
if (!executablePath) {
  console.log("Skipped: this needs chromium.");
  Deno.exit();
}

using project = new Project();
configure(project);
const launchOptions = { executablePath, headless: true, chromiumSandbox: Deno.uid() !== 0, args: [LOOPBACK_ONLY] };
project.write("peer.json", JSON.stringify({ browser: { browserName: "chromium", isolated: true, launchOptions } }));

const hanzo: Dialect = {
  command: [HANZO, "mcp", "--tools", "browser"],
  click: (ref) => ["browser_act", { action: "click", ref }],
  select: (ref, text) => ["browser_act", { action: "select", ref, text }],
  fill: (fields) => ["browser_act", { action: "fill", fields: fields.map(([ref, text]) => ({ ref, text })) }],
};

const peer: Dialect = {
  command: ["node", `${npmPeer("@playwright/mcp", "0.0.86")}/cli.js`, "--config", project.path("peer.json")],
  click: (target) => ["browser_click", { target }],
  select: (target, option) => ["browser_select_option", { target, values: [option] }],
  fill: (fields) => ["browser_fill_form", {
    fields: fields.map(([target, value]) => ({ target, value, name: target, type: "textbox" })),
  }],
};

async function buy({ command: [program, ...args], click, select, fill }: Dialect) {
  await using shop = startShop();
  const started = performance.now();
  await using server = await openServer(program, args, project.dir, project.env);
  const cost = { bytes: 0, calls: 0 };
  let known = "";
  const call = async ([tool, input]: Call, opensPage = false) => {
    const text = (await server.call(tool, input)).content.map((it) => it.text).join("\n");
    cost.bytes += new TextEncoder().encode(text).length;
    cost.calls++;
    known = opensPage ? text : `${text}\n${known}`;
  };
  const ref = async (element: string) => {
    const lookUp = () =>
      known.split("\n").find((it) => it.includes(element) && it.includes("[ref="))?.match(/ref=(\w+)/)?.[1];
    if (!lookUp()) await call(["browser_snapshot", {}]);
    return lookUp() ?? assert.fail(`${element} is not on the page:\n${known}`);
  };
  const fields = async (values: Record<string, string>) => {
    const pairs: [string, string][] = [];
    for (const [name, text] of Object.entries(values)) pairs.push([await ref(`textbox "${name}"`), text]);
    return pairs;
  };

  await call(["browser_navigate", { url: shop.url }], true);
  await call(fill(await fields({ Email: "ann@example.com", Password: "secret" })));
  await call(click(await ref('button "Log in"')), true);
  await call(select(await ref('combobox "Sort by"'), "Highest price"));
  await call(click(await ref('button "Add Brass Clock"')));
  await call(click(await ref('link "Check out"')), true);
  await call(fill(await fields({ Name: "Ann", Street: "Dock", City: "Bergen" })));
  await call(click(await ref('checkbox "Accept the terms"')));
  await call(click(await ref('button "Place order"')), true);
  await ref("Your number is 1042");
  await call([
    "browser_evaluate",
    program === HANZO ? { code: "document.title" } : { function: "() => document.title" },
  ]);
  const ms = performance.now() - started;

  assert.ok(shop.seen.includes("/add?name=Brass Clock"));
  assert.ok(shop.seen.includes("/order?Name=Ann&Street=Dock&City=Bergen&terms=on"));
  const { tools } = await server.request("tools/list");
  const own = tools.filter((tool) => tool.name.startsWith("browser_"));
  return { ...cost, ms, tools: own.length, listed: JSON.stringify(own).length };
}

const last: Record<string, Awaited<ReturnType<typeof buy>>> = {};
const timed = (name: string, dialect: Dialect) => async () => (last[name] = await buy(dialect)).ms;
const ms = await race(3, { hanzo: timed("hanzo", hanzo), peer: timed("peer", peer) }, 1);
const compare = (what: string, own: number, theirs: number, atMost?: number) =>
  report(`${what} / @playwright/mcp`, own / theirs, "×", { atMost }, `${own.toFixed(0)} against ${theirs.toFixed(0)}`);
compare("milliseconds for a ten-step task", ms.hanzo, ms.peer, 1);
compare("bytes returned to the model", last.hanzo.bytes, last.peer.bytes, 0.5);
compare("calls", last.hanzo.calls, last.peer.calls);
compare("tools", last.hanzo.tools, last.peer.tools);
compare("bytes of the tool list", last.hanzo.listed, last.peer.listed);
