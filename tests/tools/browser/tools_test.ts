import assert from "node:assert/strict";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { startSite } from "./site.ts";
import { configure, ignore, pngSize, refOf, serverFor } from "./support.ts";

Deno.test("the browser tools, in one browser", { ignore }, async (t) => {
  using project = new Project({
    "note.txt": "hi",
    ".env": "KEY=hidden-value",
    "../outside.html": "hidden-value",
    "part.html": "Allowed part",
    "local.html": `<h1>Local</h1><iframe src=part.html></iframe><iframe src=../outside.html></iframe>
      <iframe src=.env></iframe><iframe src=link.html></iframe><a href=../outside.html>Leave</a>`,
  });
  Deno.symlinkSync("../outside.html", project.path("link.html"));
  configure(project);
  await using site = startSite();
  await using browser = await serverFor("browser", project);
  const { ok, fails, reply } = browser;
  const open = (path: string) => ok("navigate", { url: site.url + path });
  const act = (action: string, selector?: string, rest = {}) => ok("act", { action, selector, ...rest });
  const evaluate = async (code: string, rest = {}) => (await reply("evaluate", { code, ...rest })).data.result;
  const said = (text: string) => until(text, async () => await evaluate("out.textContent") === text);

  await t.step("with no page open, reading one is an error and not an empty result", async () => {
    for (const tool of ["read", "screenshot", "pdf"]) await fails("no_page", tool);
    await fails("no_history", "navigate", { url: "back" });
  });

  await t.step("navigation follows history, and tells of errors", async () => {
    await open("/login");
    assert.match(await open("/nothing"), /^Page: "Lost" \S+ \(HTTP 404\)$/m);
    assert.match(await ok("navigate", { url: "back" }), /Page: "Log in"/);
    assert.match(await ok("navigate", { url: "forward" }), /Page: "Lost"/);
    assert.match(await ok("navigate", { url: "reload" }), /No such page/);
    await fails("no_history", "navigate", { url: "forward" });
    await ok("configure", { mocks: [{ url: "/down", abort: true }] });
    await fails("network_error", "navigate", { url: `${site.url}/down` });
    await fails("no_page", "read");
    await ok("configure", { unmock: ["/down"] });
    for (const url of ["chrome://version", "javascript:void(0)", `view-source:${site.url}`]) {
      await fails("invalid_input", "navigate", { url });
    }
    await open("/report");
    assert.match(await act("download", undefined, { path: "got/" }), /Saved got\/report.bin/);
    assert.match(await ok("logs", { kind: "downloads" }), /report.bin from \S+: saved as got\/report.bin/);
  });

  await t.step("the mouse and the keyboard reach the page", async () => {
    await open("/controls");
    assert.match(await act("click", "text=Press", { modifiers: ["Shift"] }), /^~ text \S+: click true$/);
    assert.match(await act("double_click", "text=Press"), /double/);
    assert.match(await act("click", "text=Press", { button: "right" }), /right/);
    assert.match(await act("hover", "#menu"), /^\+ text \S+: Tip shown/m);
    assert.match(await act("type", "label=Note", { text: "cé😀" }), /textbox "Note" \S+: abcé😀/);
    assert.match(await act("press", undefined, { key: "tab" }), /^Focus: checkbox "Agree"/m);
    assert.match(await act("check", "label=Agree"), /\[checked\]/);
    assert.doesNotMatch(await act("uncheck", "label=Agree"), /\[checked\]/);
    await act("select", "label=Sizes", { values: ["S", "L"] });
    assert.deepEqual(await evaluate("it => [...it.selectedOptions].map((o) => o.text)", { selector: "[multiple]" }), [
      "S",
      "L",
    ]);
    // A label counts before a value.
    assert.match(await act("select", "#count", { text: "1" }), /^~ combobox \S+: 1$/m);
    assert.match(await act("select", "#count", { text: "3" }), /^~ combobox \S+: 2$/m);
    assert.match(await act("fill", "#count", { text: "1" }), /^~ combobox \S+: 1$/m);
    await act("drag", "#card", { to: "#bin" });
    await said("dropped ");
    await act("drop", "#bin", { paths: ["note.txt"] });
    await said("dropped note.txt");
    await act("scroll", "#list", { dy: 100 });
    await said("scrolled");
    await act("upload", "text=Choose", { paths: ["note.txt"] });
    await said("chose note.txt");
    const [, x, y] = /box=(\d+),(\d+)/.exec(await ok("snapshot", { selector: "text=Press", boxes: true }))!.map(Number);
    assert.match(await act("click", undefined, { x: x + 3, y: y + 3 }), /click false/);
  });

  await t.step("an action waits for the request that it set off, or says that it is still loading", async () => {
    assert.match(await act("click", "text=Load"), /Loaded late|Still loading/);
  });

  await t.step("a target that is stale, missing, ambiguous or disabled fails with the reason", async () => {
    const page = await ok("snapshot");
    const ref = refOf(page, "Vanish");
    assert.match(await ok("act", { action: "click", ref }), /^- button "Vanish"/m);
    // Were it waited for, this would outlast the test.
    await fails("stale_ref", "act", { action: "click", ref, timeout: 3600 });
    await evaluate("it => it.remove()", { ref: refOf(page, '"Two"') });
    await fails("stale_ref", "act", { action: "click", ref: refOf(page, '"Two"'), timeout: 3600 });
    await open("/controls");
    await fails("stale_ref", "act", { action: "click", ref: refOf(page, "Press"), timeout: 3600 });
    await fails("element_not_found", "act", { action: "click", selector: "#none", timeout: 0.1 });
    await fails("ambiguous_selector", "act", { action: "click", selector: ".twin" });
    await fails("invalid_input", "act", { action: "click", selector: "a[" });
    await fails("invalid_input", "act", { action: "press", key: "Banana" });
    assert.match(await fails("invalid_input", "act", { action: "fill", selector: "a" }), /fill needs text or fields/);
    assert.match(
      await fails("invalid_input", "act", { steps: [{ action: "hover", text: "a" }] }),
      /does not take text/,
    );
    await until("a verdict on the disabled button", async () => {
      const { text, isError } = await browser.call("act", { action: "click", selector: "text=Locked", timeout: 1 });
      assert.ok(isError);
      return /not_actionable.*not enabled/.test(text);
    });
    const steps = ["text=Press", ".twin", "text=Vanish"].map((selector) => ({ action: "click", selector }));
    assert.match(await fails("ambiguous_selector", "act", { steps }), /Step 2 failed, and those before it were done/);
    assert.match(await ok("snapshot"), /click false[^]*Vanish/);
  });

  await t.step("text never lands in another field, and a field that changes it is reported", async () => {
    assert.match(await act("fill", "#short", { text: "abcdef" }), /#short holds "abc", and not the text as given/);
    await fails("invalid_input", "act", { action: "fill", selector: "#day", text: "1/2/2030" });
    await act("fill", "#short", { text: "a" });
    await fails("not_actionable", "act", { action: "type", selector: "text=Locked", text: "z" });
    assert.equal(await evaluate("short.value"), "a");
  });

  await t.step("a server that is slow to answer blocks nothing", async () => {
    await fails("timeout", "navigate", { url: `${site.url}/held`, timeout: 1 });
    assert.match(await ok("snapshot"), /Page: "Controls"/);
    await evaluate("void (document.body.innerHTML = '<a href=/held>Go</a>')");
    await act("click", "a");
    const waited = () => fails("timeout", "wait", { text: "At last", timeout: 0.1 });
    await until("word of the slow page", async () => /The tab is waiting for \S+\/held/.test(await waited()));
    site.release();
    assert.match(await ok("wait", { text: "At last" }), /h1 "At last"/);
    await open("/controls");
  });

  await t.step("a dialog holds the page until it is answered, and an alert does not", async () => {
    assert.match(await act("click", "text=Ask"), /A confirm dialog is open: "Sure\?"/);
    for (const tool of ["snapshot", "read"]) await fails("dialog_open", tool);
    assert.match(await act("dismiss"), /confirm false/);
    const steps = [{ action: "click", selector: 'text="Name"' }, { action: "accept", text: "Bo" }];
    assert.match(await ok("act", { steps }), /name Bo/);
    assert.match(await act("click", "text=Warn"), /Alert, accepted: "Careful"[^]*alerted/);
    await fails("no_dialog", "act", { action: "accept" });
  });

  await t.step("tabs open, switch and close, and a ref belongs to its own tab", async () => {
    const ref = refOf(await ok("snapshot"), "Press");
    await act("click", "text=Help");
    await until("the popup", async () => /2 "Help"/.test(await ok("tabs")));
    assert.match(await ok("tabs", { action: "select", tab: 2 }), /button "Done"/);
    assert.match(await fails("stale_ref", "act", { action: "click", ref }), /is in tab 1/);
    await act("click", "text=Done");
    await until("the popup to close", async () => /^\* 1 "Controls" \S+$/.test(await ok("tabs")));
    await fails("tab_not_found", "tabs", { action: "select", tab: 2 });
    await ok("configure", { cookies: [{ name: "user", value: "cy" }] });
    assert.match(await ok("tabs", { action: "new", url: `${site.url}/home` }), /Hello cy/);
    assert.match(await ok("tabs", { action: "new", url: `${site.url}/home`, profile: "guest" }), /Page: "Log in"/);
    await ok("tabs", { action: "close" });
    assert.equal((await reply("tabs", { action: "close", tab: 3 })).data.tabs.length, 1);
  });

  await t.step("a login is saved to a private file, and loaded from it as editors save it", async () => {
    await ok("configure", { save_state: "login.json" });
    assert.equal(Deno.statSync(project.path("login.json")).mode! & 0o777, 0o600);
    await ok("configure", { clear_state: true });
    assert.equal(await ok("read", { format: "cookies" }), "No cookies.");
    project.write("login.json", `\ufeff// mine\r\n${project.read("login.json").replaceAll("\n", "\r\n")}`);
    await ok("configure", { load_state: "login.json" });
    assert.match(await open("/home"), /Hello cy/);
    project.write("newer.json", '{"version": 2}');
    await fails("newer_format", "configure", { load_state: "newer.json" });
    project.write("other.json", '{"cookies": [{"name": "a", "value": "b;c", "domain": "localhost", "path": "/"}]}');
    await fails("invalid_input", "configure", { load_state: "other.json" });
    assert.match(await ok("read", { format: "cookies" }), /^user=cy/);
  });

  await t.step("a page reads as Markdown, text or HTML, with its frames and without what is hidden", async () => {
    await open("/article");
    await ok("wait", { text: "Framed words" });
    const markdown = await ok("read");
    assert.ok(markdown.startsWith(`# Tides\n\nThe **moon** pulls. [More](${site.url}/login)`), markdown);
    const text = await ok("read", { format: "text" });
    for (const content of [markdown, text]) assert.match(content, /^(?![^]*Draft)[^]*Shadow words[^]*Framed words/);
    assert.equal(await ok("read", { format: "html", selector: "b" }), "<b>moon</b>");
    await fails("invalid_input", "read", { offset: 99_999 });
    await open("/api/echo");
    assert.equal(await ok("read"), '{"body":"","team":null}');
  });

  await t.step("a large page is cut short, paged, searched and scoped", async () => {
    const first = await open("/large");
    assert.ok(first.length < 9000);
    assert.match(first, /\[\d+ more lines: offset \d+/);
    const lines = [];
    for (let offset = 1; offset;) {
      const { data } = await reply("snapshot", { offset });
      lines.push(...data.snapshot.split("\n"));
      offset = data.next_offset;
    }
    assert.deepEqual(
      lines.flatMap((it) => /Pick (\d+)/.exec(it)?.[1] ?? []),
      Array.from({ length: 400 }, (_, i) => `${i + 1}`),
    );
    const found = await ok("snapshot", { find: "item 377" });
    assert.match(found, /^Page.*\ntable \S+\n row \S+: Item 377 \| 1128 kg\n {2}button "Pick 377" \S+$/);
    assert.match(await ok("snapshot", { selector: "footer" }), /^Page.*\ncontentinfo \S+: The end$/);
    assert.equal(await evaluate("it => it.textContent", { ref: refOf(found, "Pick 377") }), "Pick 377");
    await fails("invalid_input", "snapshot", { find: "/(/" });
    assert.match(await fails("invalid_input", "snapshot", { find: "/(.*.*)*.*.*.*!/" }), /takes too long/);
    let html = "";
    for (let offset = 1; offset;) {
      const { data } = await reply("read", { format: "html", offset });
      html += data.content;
      offset = data.next_offset;
    }
    assert.equal(html.match(/<button>Pick \d+<\/button>/g)!.length, 400);
  });

  await t.step("scripts of every form run once, and one that hangs is stopped", async () => {
    await open("/device");
    assert.deepEqual(await evaluate("{a: 1n, b: new Set([NaN]), c: document.querySelector('h1')}"), {
      a: "1",
      b: ["NaN"],
      c: "<h1>Device</h1>",
    });
    assert.equal(await evaluate("const a = 2; a * 3"), 6);
    assert.equal(await evaluate("const a = await Promise.resolve(2); return a"), 2);
    assert.equal(await evaluate("async () => document.title;"), "Device");
    await fails("script_error", "evaluate", { code: "window.runs = (window.runs ?? 0) + 1; JSON.parse('{')" });
    assert.equal(await evaluate("runs"), 1);
    await fails("timeout", "evaluate", { code: "for (;;);", timeout: 1 });
    assert.match(await open("/device"), /h1 "Device"/);
    await fails("approval_required", "evaluate", { code: "(page) => page.title()", playwright: true });
  });

  await t.step("waiting ends when the condition holds, and fails when it does not", async () => {
    await evaluate(
      "void setTimeout(() => { document.body.innerHTML = '<p id=late>Ready'; location.hash = 'x1' }, 300)",
    );
    assert.match(await ok("wait", { text: "ready", selector: "#late", url: "/#x\\d$/" }), /Ready/);
    await ok("wait", { selector: "h1", gone: true });
    assert.match(await fails("timeout", "wait", { text: "Ready", gone: true, timeout: 0.1 }), /is still there/);
    await fails("invalid_input", "wait");
  });

  await t.step("requests are mocked, listed and shown in full", async () => {
    const asked = site.requests.filter((path) => path === "/api/echo").length;
    const post = "fetch('/api/echo?a=1', {method: 'POST', body: 'ping'}).then((it) => it.json())";
    await ok("configure", { mocks: [{ url: "/api/echo", status: 500, json: { fake: true } }] });
    assert.deepEqual(await evaluate(post), { fake: true });
    assert.equal(site.requests.filter((path) => path === "/api/echo").length, asked);
    await ok("configure", { unmock: ["*"], headers: { "x-team": "blue" } });
    assert.deepEqual(await evaluate(post), { body: "ping", team: "blue" });
    const { entries } = (await reply("logs", { kind: "network", filter: "/api/echo" })).data;
    assert.deepEqual(entries.map((it) => it.status), [500, 200]);
    assert.match(await ok("logs", { id: entries[1].id }), /x-team: blue[^]*request body\nping[^]*"team":"blue"/);
    await fails("request_not_found", "logs", { id: 99_999 });
    await evaluate("console.warn('careful'), console.log('plain'), console.debug('noise')");
    assert.match(await ok("logs"), /\[warning\] careful.*\n\[info\] plain.*$/);
    await fails("invalid_input", "configure", { mocks: [{ url: "/a{" }] });
    assert.deepEqual((await reply("configure", { offline: true })).data.mocks, []);
    await fails("script_error", "evaluate", { code: post });
    await ok("configure", { offline: false, headers: {} });
  });

  await t.step("a page 20,000 pixels tall comes as tiles, with a note", async () => {
    await open("/tall");
    const { text, content } = await reply("screenshot", { full_page: true });
    assert.match(text, /1280x20000 .*tiled: 10 tiles/);
    assert.deepEqual(content.slice(1).map((it) => pngSize(it.data)), Array(10).fill([1280, 2000]));
    const { files } = (await reply("screenshot", { selector: "#band", path: "tall.png", top: 11_000 })).data;
    assert.deepEqual(files.map((it) => pngSize(Deno.readFileSync(project.path(it.path)))), [[1280, 7900], [
      1280,
      1100,
    ]]);
    assert.deepEqual(pngSize((await reply("screenshot", { selector: "h1" })).content[1].data), [200, 50]);
    await fails("invalid_input", "screenshot", { path: "shot.gif" });
  });

  await t.step("a device, a viewport and media are emulated, and the login survives", async () => {
    await open("/device");
    await ok("configure", { viewport: "500x400", color_scheme: "dark" });
    assert.deepEqual(await evaluate("[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]"), [500, true]);
    assert.match(await fails("invalid_input", "configure", { device: "Pixl 7" }), /Pixel 7/);
    await fails("invalid_input", "configure", { timezone: "Mars/Base" });
    await ok("configure", { device: "mobile", timezone: "Asia/Tokyo", locale: "de-DE" });
    const facts = "[innerWidth, /iPhone/.test(navigator.userAgent), new Date(0).getHours(), navigator.language]";
    assert.deepEqual(await evaluate(facts), [390, true, 9, "de-DE"]);
    assert.equal(pngSize((await reply("screenshot", { scale: "device" })).content[1].data)[0], 1170);
    assert.match(await ok("read", { format: "cookies" }), /^user=cy/);
    await ok("pdf", { path: "out/page.pdf", paper: "a4" });
    assert.match(project.read("out/page.pdf"), /^%PDF-[^]*MediaBox \[0 0 59\d/);
  });

  await t.step("files go in and out only where the policy allows", async () => {
    let local = await ok("navigate", { url: "local.html" });
    await until("word of a block", async () => /Blocked: /.test(local += await ok("wait", { text: "Allowed part" })));
    const content = await ok("read");
    assert.match(content, /Allowed part/);
    assert.doesNotMatch(local + content + await act("click", "text=Leave"), /hidden-value/);
    await fails("path_outside_workspace", "navigate", { url: `file://${project.root}/outside.html` });
    await fails("path_outside_workspace", "navigate", { url: "link.html" });
    await fails("permission_denied", "navigate", { url: `file://${project.dir}/%2Eenv` });
    await fails("not_a_file", "navigate", { url: "./" });
    await fails("path_not_found", "navigate", { url: "missing.html" });
    await open("/home");
    const upload = (path: string) => ({ action: "upload", selector: "label=Photo", paths: [path] });
    await fails("permission_denied", "act", upload(".env"));
    await fails("path_outside_workspace", "act", upload("link.html"));
    await fails("not_a_file", "act", upload("."));
    await fails("path_outside_workspace", "act", { action: "download", selector: "text=Export", path: "../report" });
    await fails("path_outside_workspace", "pdf", { path: "../page.pdf" });
    await fails("path_outside_workspace", "screenshot", { path: "../shot.png" });
    await fails("no_download", "act", { action: "download", timeout: 0.1 });
  });

  await t.step("closing says whether a browser was running", async () => {
    assert.equal((await reply("close")).data.closed, true);
    assert.equal((await reply("close")).data.closed, false);
    await fails("invalid_input", "close", { force: true });
  });
});
