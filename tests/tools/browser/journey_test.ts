import assert from "node:assert/strict";
import { runPageExample } from "../../support/page_example.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { REPORT, startSite } from "./site.ts";
import { browserProcesses, configure, ignore, LOOPBACK_ONLY, pngSize, refOf, serverFor } from "./support.ts";

async function assertReceived(site: ReturnType<typeof startSite>) {
  await until("both forms", () => site.received.length === 2);
  const [address, photo] = site.received;
  assert.deepEqual(Object.fromEntries(address), { street: "1 Straße <b> $&", gift: "on", country: "jp" });
  const file = photo.get("photo") as File;
  assert.deepEqual([file.name, await file.text()], ["my photo.txt", "a picture"]);
}

Deno.test("a model logs in, fills a frame, uploads, downloads and sees an error", { ignore }, async () => {
  using project = new Project({ "my photo.txt": "a picture" });
  const netLog = `${project.dir}/net.json`;
  configure(project, { args: [LOOPBACK_ONLY, `--log-net-log=${netLog}`] });
  await using site = startSite();
  await using browser = await serverFor("browser", project);

  const login = await browser.ok("navigate", { url: `${site.url}/home` });
  assert.match(login, /^Page: "Log in" .*\/login$/m);
  const fields = [{ ref: refOf(login, '"User"'), text: "ann" }, { ref: refOf(login, "Password"), text: "pa$$ wörd" }];
  await browser.ok("act", { action: "fill", fields, submit: true });
  await browser.ok("wait", { text: "Save address", url: "/home" });
  const home = await browser.ok("snapshot");
  assert.match(home, /h1 "Hello ann"/);

  const filled = await browser.ok("act", {
    action: "fill",
    fields: [
      { ref: refOf(home, "Street"), text: "1 Straße <b> $&" },
      { ref: refOf(home, "Gift"), text: true },
      { ref: refOf(home, "Country"), text: "Japan" },
    ],
  });
  assert.match(filled, /^~ checkbox "Gift" \[checked\]/m);
  assert.match(filled, /^~ combobox "Country" \S+: Japan$/m);
  assert.doesNotMatch(filled, /Hello ann/);
  await browser.ok("act", { action: "click", ref: refOf(home, "Save address") });
  await browser.ok("wait", { text: "Address saved" });

  const send = { action: "click", ref: refOf(home, '"Send"') };
  await browser.ok("act", { steps: [{ action: "upload", ref: refOf(home, "Photo"), paths: ["my photo.txt"] }, send] });
  await assertReceived(site);

  const download = { action: "download", ref: refOf(home, "Export") };
  assert.match(await browser.ok("act", download), /Saved downloads\/report.bin \(70000 bytes\)/);
  assert.match(await browser.ok("act", download), /Saved downloads\/report-2.bin/);
  assert.deepEqual(Deno.readFileSync(project.path("downloads/report.bin")), REPORT);

  const broken = await browser.ok("act", { action: "click", ref: refOf(home, "Break") });
  assert.match(broken, /Console error: Uncaught ReferenceError: missingFunction/);
  assert.match(await browser.ok("logs", { level: "error" }), /^\[error\] Uncaught ReferenceError[^]*\/home:\d+/);

  await browser.ok("close");
  await until("the browser to end", () => browserProcesses(project).length === 0);
  assert.deepEqual([...Deno.readDirSync(`${project.home}/browser`)].map((it) => it.name), []);
  // The browser asked for no other host of its own accord, and connected to nothing but the site.
  const log = Deno.readTextFileSync(netLog).replace(/^.*/, "");
  const hosts = new Set([...log.matchAll(/"url":"\w+:\/\/([^/:"]+)/g)].map(([, host]) => host));
  assert.deepEqual([...hosts].sort(), ["127.0.0.1", "localhost"]);
  const ports = new Set([...log.matchAll(/"remote_address":"[^"]*:(\d+)"/g)].map(([, port]) => port));
  assert.deepEqual([...ports], [new URL(site.url).port]);
});

Deno.test("the command line does the same, and the keeper holds the page between commands", { ignore }, async () => {
  using project = new Project({ "my photo.txt": "a picture" });
  configure(project);
  await using site = startSite();
  const hanzo = async (...args: string[]) => {
    const { code, stdout, stderr } = await project.run(["browser", ...args], { env: { HANZO_KEEPER_IDLE: "300" } });
    assert.equal(code, 0, stderr);
    return stdout;
  };
  try {
    assert.match(await runPageExample(project, "browser.md", "# needs Chromium"), /Sent[^]*Saved form.png/);
    const login = await hanzo("navigate", `${site.url.replace("http://", "")}/login`);
    await hanzo("act", "fill", refOf(login, '"User"'), "ann");
    await hanzo("act", "fill", "label=Password", "pa$$ wörd", "--submit");
    await hanzo("wait", "Save address");
    const fields = [{ selector: "label=Street", text: "1 Straße <b> $&" }, { selector: "label=Gift", text: true }];
    await hanzo("act", "fill", "--fields", JSON.stringify(fields));
    await hanzo("act", "select", "label=Country", "Japan");
    await hanzo("act", "click", "text=Save address");
    await hanzo("wait", "Address saved");
    await hanzo("act", "upload", "label=Photo", "my photo.txt");
    await hanzo("act", "click", 'role=button[name="Send"]');
    await assertReceived(site);
    await hanzo("act", "download", "text=Export", "out/report.dat");
    assert.deepEqual(Deno.readFileSync(project.path("out/report.dat")), REPORT);
    await hanzo("act", "click", "text=Break");
    const logs = await project.json(["browser", "logs", "--level", "error"]);
    assert.match(logs.data.entries[0].text, /missingFunction is not defined/);
    assert.equal(await hanzo("evaluate", "document.title"), '"Home"\n');
    assert.match(await hanzo("screenshot"), /Saved screenshot.png/);
    assert.deepEqual(pngSize(Deno.readFileSync(project.path("screenshot.png"))), [1280, 720]);
    const missing = await project.json(["browser", "wait", "Goodbye", "--timeout", "0.1"]);
    assert.deepEqual([missing.code, missing.error.code], [124, "timeout"]);
  } finally {
    await project.run(["keeper", "stop"]);
  }
  await until("the browser to end with the keeper", () => browserProcesses(project).length === 0);
});
