import assert from "node:assert/strict";
import { serve } from "../../support/http.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { startSite } from "./site.ts";
import { configure, crash, ignore, serverFor, startTheirBrowser } from "./support.ts";

/** Relays the DevTools protocol, and crashes the next `doomed` new tabs before Playwright listens to them. */
function startRelay(browserSocket: string) {
  const tabs = { doomed: 0 };
  const server = serve(async (request) => {
    const browser = new WebSocket(browserSocket);
    await new Promise((resolve) => browser.onopen = resolve);
    const { socket: hanzo, response } = Deno.upgradeWebSocket(request);
    // Playwright ignores the reply to this id.
    const id = -9999;
    const held = new Map();
    hanzo.onmessage = ({ data }) => {
      const { method, sessionId } = JSON.parse(data);
      if (method !== "Browser.getWindowForTarget" || tabs.doomed === 0) return browser.send(data);
      tabs.doomed--;
      held.set(sessionId, data);
      browser.send(JSON.stringify({ id, sessionId, method: "Page.crash" }));
    };
    browser.onmessage = ({ data }) => {
      if (hanzo.readyState === WebSocket.OPEN) hanzo.send(data);
      const { method, sessionId } = JSON.parse(data);
      if (method === "Inspector.targetCrashed" && held.has(sessionId)) browser.send(held.get(sessionId));
    };
    hanzo.onclose = () => browser.close();
    return response;
  });
  return { ...server, url: server.url.replace("http", "ws"), tabs };
}

Deno.test("a tab that crashes as it opens is opened again, and leaves nothing behind", { ignore }, async () => {
  using project = new Project();
  await using site = startSite();
  await using theirs = await startTheirBrowser(project, `${site.url}/device`);
  await using relay = startRelay(theirs.socket);
  configure(project, { cdp_endpoint: relay.url });
  await using browser = await serverFor("browser", project);
  await until("their tab", async () => /h1 "Device"/.test((await browser.call("snapshot")).text));
  const newTab = { action: "new", url: `${site.url}/login`, profile: "other" };

  relay.tabs.doomed = 2;
  assert.match(await browser.ok("tabs", newTab), /h1 "Log in"/);
  assert.equal(relay.tabs.doomed, 0);

  relay.tabs.doomed = 3;
  assert.match(await browser.fails("browser_closed", "tabs", newTab), /crashed as it opened, 3 times/);
  await until("the crashed tabs to close", async () => {
    const targets = await (await fetch(`${theirs.endpoint}/json/list`)).json();
    const { tabs } = (await browser.call("tabs")).data ?? {};
    return targets.filter((it) => it.type === "page").length === 2 && tabs?.length === 2;
  });
  assert.match(await browser.ok("snapshot"), /h1 "Log in"/);
});

Deno.test("a page that crashes during a call fails it, and its replacement is told once", { ignore }, async () => {
  using project = new Project();
  configure(project);
  // The call is still waiting for this request when the page goes.
  await using site = serve((_, { pathname }) => {
    if (pathname === "/crash") crash(project, /--type=renderer/);
    const page = `<button onclick="fetch('/crash')">Go</button>`;
    return new Response(page, { headers: { "content-type": "text/html" } });
  });
  await using browser = await serverFor("browser", project);
  await browser.ok("navigate", { url: site.url });
  await browser.fails("browser_closed", "act", { action: "click", selector: "button" });
  assert.doesNotMatch(await browser.ok("tabs"), /replaced/);
  assert.match(await browser.ok("navigate", { url: site.url }), /Tab 1 \S+ had crashed, and was replaced[^]*"Go"/);
  assert.doesNotMatch(await browser.ok("snapshot"), /crashed/);
});
