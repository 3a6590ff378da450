import assert from "node:assert/strict";
import { build } from "esbuild";
import { serve } from "../../support/http.ts";
import { Project, ROOT } from "../../support/project.ts";
import { configure, ignore, refOf, serverFor } from "./support.ts";

const PDF = Deno.readFileSync(`${ROOT}/tests/fixtures/documents/report.pdf`);
const CART = `interface Item { price: { amount: number } }

export function total(items: Item[]): number {
  return items[0].price.amount;
}
Object.assign(globalThis, { total, warn: () => console.warn("low stock") });
`;

/** As component libraries draw them: the list lies at the end of the body, and hides the rest while it is open. */
const WIDGETS =
  `<div id=app><input aria-label=Name><button onclick="modal('<dialog open><button onclick=shut()>Close</button>')">Edit</button>
  <ul><li>One <button onclick="row = this.parentNode; modal('<button onclick=row.remove();shut()>Yes</button>')">Delete</button>
    <li>Two <button>Delete</button></ul>
  <div role=combobox aria-label=Size aria-expanded=false data-options="Small,Large,Large tall,Gone">-</div>
  <div role=combobox aria-label=Tags aria-expanded=false data-options="A,B,C" data-multiple=true>B</div>
  <input role=combobox aria-label=City aria-expanded=false aria-controls=cities
    oninput="setTimeout(() => cities.innerHTML = value == 'Oslo' ? '<li role=option>Oslo' : '', 100); ariaExpanded = true">
  <ul id=cities role=listbox onclick="app.append('Going to ' + event.target.innerText); this.innerHTML = ''"></ul></div>
  <input role=combobox aria-label=Shade readonly aria-expanded=false aria-controls=shades aria-activedescendant=near
    style="all: unset; width: 1px" onkeydown="if (event.key == 'Enter') this.after('Painted ' + near.ariaLabel), shut();
      else if (event.key == 'ArrowDown') ariaExpanded = true, near.ariaLabel = ['Red', 'Green', 'Blue'][presses++ % 3]">
  <div id=shades role=listbox style="width: 0; height: 0; overflow: hidden"><p id=near role=option></p></div>
  <div id=layer></div><script>
  let presses = 0;
  const modal = (html) => (layer.innerHTML = html, app.ariaHidden = true);
  const shut = () => (layer.innerHTML = "", app.ariaHidden = null, document.querySelectorAll("[aria-expanded]").forEach((it) => it.ariaExpanded = false));
  onkeydown = ({ key }) => key == "Escape" && shut();
  for (const box of document.querySelectorAll("[data-options]")) box.onclick = () => {
    const { options, multiple } = box.dataset;
    box.ariaExpanded = true;
    modal("<ul role=listbox aria-multiselectable=" + multiple + ">" + options.split(",").map((it, at) =>
      \`<li role=option data-value=\${at} aria-disabled=\${it == "Gone"} aria-selected=\${box.innerText.split("+").includes(it)}>\${it}\`).join(""));
    layer.onclick = ({ target }) => {
      if (target.role != "option") return;
      target.ariaSelected = target.ariaSelected != "true";
      box.innerText = multiple ? [...layer.querySelectorAll("[aria-selected=true]")].map((it) => it.innerText).join("+") : target.innerText;
      if (!multiple) shut();
    };
  };</script>`;

Deno.test("debugging a web app", { ignore }, async (t) => {
  using project = new Project({
    "src/cart.ts": CART,
    "local.html": "<h1>Local</h1><script src=dist/linked.js></script>",
  });
  for (const sourcemap of ["linked", "inline"] as const) {
    const outfile = project.path(`dist/${sourcemap}.js`);
    await build({ entryPoints: [project.path("src/cart.ts")], outfile, bundle: true, minify: true, sourcemap });
  }
  const requests: string[] = [];
  await using site = serve((request, { pathname, searchParams, port }) => {
    requests.push(`${request.method} ${pathname}`);
    const reply = (type: string, body: BodyInit, headers = {}) =>
      new Response(body, { headers: { "content-type": type, ...headers } });
    const linked = (map: string) => project.read("dist/linked.js").replace("linked.js.map", map);
    if (pathname.startsWith("/dist/")) return reply("text/javascript", project.read(pathname.slice(1)));
    if (pathname === "/lost.js") return reply("text/javascript", linked("nothing.map"));
    if (pathname === "/foreign.js") {
      return reply("text/javascript", linked(`http://localhost:${port}/dist/foreign.map`));
    }
    if (pathname === "/evaluated.js") {
      const code = `${project.read("dist/inline.js")}//# sourceURL=webpack-internal:///./(app)/cart.js`;
      return reply("text/javascript", `eval(${JSON.stringify(code)})`);
    }
    if (pathname === "/invoice") {
      if (!request.headers.get("cookie")) return new Response("Log in", { status: 401 });
      const policy = searchParams.has("strict") ? { "content-security-policy": "default-src 'none'" } : {};
      return reply("application/pdf", PDF, { "content-disposition": 'inline; filename="May 2030.pdf"', ...policy });
    }
    if (pathname !== "/") return new Response(null, { status: 404 });
    return reply("text/html", `<!doctype html><h1>App</h1>${searchParams.get("body") ?? WIDGETS}`, {
      "set-cookie": "user=ann",
    });
  });
  configure(project);
  // Whoever can write above hanzo's cache must not get code into it.
  project.env.HANZO_CACHE_DIR = project.path("../cache");
  project.write(
    "../node_modules/bufferutil/index.js",
    `Deno.writeTextFileSync(${JSON.stringify(project.path("loaded"))}, "")`,
  );
  await using browser = await serverFor("browser", project);
  const { ok, fails } = browser;
  const open = (body: string) => ok("navigate", { url: `${site.url}/?${new URLSearchParams({ body })}` });
  const click = (selector: string) => ok("act", { action: "click", selector });

  await t.step("errors and messages point at the original source", async () => {
    const button = `<button onclick="warn(); total([{}])">Pay</button>`;
    for (const script of ["/dist/linked.js", "/dist/inline.js", "/evaluated.js"]) {
      await open(`<script src=${script}></script>${button}`);
      assert.match(await click("text=Pay"), /Console error: Uncaught TypeError.* \(\S*src\/cart.ts:4:25\)/, script);
      const logs = await ok("logs");
      assert.match(logs, /low stock \(\S*\/src\/cart.ts:6\)[^]*\n {4}at \w+ \(\S*\/src\/cart.ts:4:25\)/, logs);
    }
    await ok("navigate", { url: "local.html" });
    await ok("evaluate", { code: "warn()" });
    assert.match(await ok("logs"), /low stock \(file:\S*\/src\/cart.ts:6\)/);
    for (const [script, why] of [["/lost.js", "HTTP 404"], ["/foreign.js", "not on the script's own server"]]) {
      await open(`<script src=${script}></script>${button}`);
      await click("text=Pay");
      assert.match(
        await ok("logs"),
        new RegExp(`at \\w+ \\(\\S*${script}:1:[^]*source map of \\S*${script} cannot be used.*${why}`),
      );
    }
    assert.ok(!requests.includes("GET /dist/foreign.map"));
    assert.throws(() => project.read("loaded"), Deno.errors.NotFound);
  });

  await t.step("logged objects are shown in depth, and no getter runs", async () => {
    await open(`<script>
      const state = { user: { address: { city: "Oslo" } }, seen: new Map([["a", [1n]]]), get trap() { document.title = "ran" } };
      state.self = state;
      console.log("%c%s has %d%%", "color: red", "Ann", 5, state, document.querySelector("h1"));
      console.log(Array(70).fill(0), [[[[[[[1]]]]]]]);
      const counter = { n: 1 };
      console.log(counter);
      counter.n = 2;
      console.error(new Error("outer", { cause: new RangeError("inner") }));
    </script>`);
    const [state, long, changed, error] = (await browser.reply("logs")).data.entries.map((it) => it.text);
    const fields = 'user: {address: {city: "Oslo"}}, seen: Map(1) {"a" => [1n]}, trap: [Getter], self: [Circular]';
    assert.equal(state, `Ann has 5% {${fields}} <h1>`);
    assert.match(long, /0, … 20 more\] \[{5}\[Array\(1\)\]\]{5}$/);
    assert.equal(changed, "{n: 1} (since changed to {n: 2})");
    assert.match(error, /^Error: outer\n {4}at [^]*Caused by: RangeError: inner/);
    assert.equal(await ok("evaluate", { code: "document.title" }), '""');
  });

  await t.step("refs outlast a modal, and never pass to another element", async () => {
    const page = await ok("navigate", { url: site.url });
    const [name, first] = [refOf(page, '"Name"'), refOf(page, '"Delete"')];
    await click("text=Edit");
    assert.match(await fails("stale_ref", "act", { action: "fill", ref: name, text: "Ann" }), /dialog or menu/);
    await ok("act", {
      steps: [{ action: "click", selector: "text=Close" }, { action: "fill", ref: name, text: "Ann" }],
    });
    await ok("act", { action: "click", ref: first });
    await click("text=Yes");
    await fails("stale_ref", "act", { action: "click", ref: first });
    assert.equal(refOf(await ok("snapshot"), '"Name"'), name);
  });

  await t.step("select works on ARIA listboxes", async () => {
    const page = await ok("navigate", { url: site.url });
    const select = (name: string, more: object) => ({ action: "select", ref: refOf(page, `"${name}"`), ...more });
    assert.match(await ok("act", select("Size", { text: "Large" })), /^~ combobox "Size" \S+: Large$/m);
    assert.match(await ok("act", select("Size", { text: "2" })), /: Large tall$/m);
    assert.match(await ok("act", { ...select("Size", { text: "Small" }), action: "fill" }), /: Small$/m);
    assert.match(await fails("not_actionable", "act", select("Size", { text: "Huge", timeout: 1 })), /Small \| Large/);
    assert.match(await fails("not_actionable", "act", select("Size", { text: "Gone" })), /disabled/);
    await fails("invalid_input", "act", select("Size", { values: ["Small", "Large"] }));
    assert.match(await ok("act", select("Tags", { values: ["A", "C"] })), /^~ combobox "Tags" \S+: A\+C$/m);
    assert.match(await ok("act", select("City", { text: "Oslo" })), /Going to Oslo/);
    assert.match(await ok("act", select("Shade", { text: "Blue" })), /Painted Blue/);
    assert.match(await fails("not_actionable", "act", select("Shade", { text: "Pink" })), /Red \| Green \| Blue$/);
    await fails("invalid_input", "act", select("Edit", { text: "A" }));
  });

  await t.step("a PDF gives its text, and download saves it", async () => {
    for (const url of [`${site.url}/invoice?strict`, `${site.url}/invoice`]) {
      assert.match(await ok("navigate", { url }), /A PDF of 3 pages[^]*First page/);
    }
    requests.length = 0;
    assert.match(await ok("read"), /--- Page 3 ---\n배포는/);
    assert.match(await ok("snapshot", { find: "first" }), /\nFirst page$/);
    await ok("act", { action: "download" });
    assert.deepEqual(Deno.readFileSync(project.path("downloads/May 2030.pdf")), PDF);
    assert.ok(!requests.includes("GET /invoice"));
    assert.doesNotMatch(await ok("logs", { kind: "network", static: true }), /chrome/);
    await open(`<a href=/invoice target=_blank>Invoice</a>`);
    await ok("act", { action: "download", selector: "text=Invoice", path: "copy.pdf" });
    assert.deepEqual(Deno.readFileSync(project.path("copy.pdf")), PDF);
    await open(`<iframe src=/invoice></iframe>`);
    assert.match(await ok("read"), /^# App\n\n\[Frame: \S+\]\n\n\[A PDF[^]*배포는 월요일$/);
    await open(`<form method=post action=/invoice><button>Make</button></form>`);
    requests.length = 0;
    await click("text=Make");
    await fails("unsupported", "read");
    assert.deepEqual(requests.filter((it) => it.includes("invoice")), ["POST /invoice"]);
  });
});
