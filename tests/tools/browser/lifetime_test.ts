import assert from "node:assert/strict";
import { HANZO, Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { startSite } from "./site.ts";
import { browserProcesses, configure, crash, ignore, serverFor, startTheirBrowser } from "./support.ts";

const profiles = (project: Project) => [...Deno.readDirSync(`${project.home}/browser`)].filter((it) => it.isDirectory);

Deno.test("each server has its own browser, which restarts after a crash and ends with it", { ignore }, async () => {
  using project = new Project();
  configure(project, {}, { rules: { allow: [{ tool: "browser_evaluate" }] } });
  await using site = startSite();
  const url = `${site.url}/home`;
  await using first = await serverFor("browser", project);
  {
    await using second = await serverFor("browser", project);
    await first.ok("configure", { cookies: [{ name: "user", value: "ann", url }], viewport: "640x480" });
    const pages = await Promise.all([first, second].map((server) => server.ok("navigate", { url })));
    assert.match(pages[0], /Hello ann/);
    assert.match(pages[1], /Page: "Log in"/);
    assert.equal(
      await second.ok("evaluate", { code: "async (page) => await page.title()", playwright: true }),
      '"Log in"',
    );
    const running = () =>
      new Set(browserProcesses(project).map(({ command }) => /browser\/([\w-]+)/.exec(command)![1]));
    assert.equal(running().size, 2);
    Deno.kill(second.pid, "SIGKILL");
    await until("the killed server's browser to end", () => running().size === 1);
  }

  crash(project, /--type=renderer/);
  await until(
    "the crash to be told",
    async () => /had crashed, and was replaced/.test((await first.call("snapshot")).text),
  );
  assert.match(await first.ok("navigate", { url }), /Hello ann/);

  crash(project, /--remote-debugging-pipe/);
  assert.match(await first.ok("navigate", { url }), /had exited, and was started again[^]*Page: "Log in"/);
  assert.equal(await first.ok("evaluate", { code: "innerWidth" }), "640");
  assert.equal(profiles(project).length, 1);

  await first.client.close();
  await until("the browser to end with its server", () => browserProcesses(project).length === 0);
});

Deno.test("with the network off a local page opens, and nothing is fetched", { ignore }, async () => {
  await using site = startSite();
  using project = new Project({
    "page.html": `<h1>Local</h1><img src="${site.url}/image"><iframe src="${site.url}/login"></iframe><script>
      const socket = new Promise((done) => new WebSocket("${site.url.replace("http", "ws")}").onclose = done);
      const tried = Promise.allSettled([fetch("${site.url}/fetch", {mode: "no-cors"}), socket]);</script>`,
  });
  configure(project);
  // With no sandbox around it, the browser's own switches must hold.
  for (const mode of ["workspace-write", "danger-full-access"]) {
    await using browser = await serverFor("browser", project, { args: ["--no-network", "--sandbox", mode] });
    await browser.fails("permission_denied", "navigate", { url: site.url });
    await browser.fails("permission_denied", "tabs", { action: "new", url: site.url });
    assert.match(await browser.ok("navigate", { url: "page.html" }), /h1 "Local"/);
    assert.equal(await browser.ok("evaluate", { code: "tried.then(([it]) => it.status)" }), '"rejected"');
    await browser.ok("close");
  }
  assert.deepEqual(site.requests, []);
});

Deno.test("a running browser is attached to, and left running", { ignore }, async () => {
  using project = new Project();
  await using site = startSite();
  await using theirs = await startTheirBrowser(project, `${site.url}/login`);
  try {
    configure(project, { cdp_endpoint: theirs.endpoint });
    await using browser = await serverFor("browser", project);
    await until("their tab", async () => /h1 "Log in"/.test((await browser.call("snapshot")).text));
    assert.match(await browser.ok("act", { action: "fill", selector: "label=User", text: "ann" }), /: ann/);
    await browser.ok("close");
    assert.match(await browser.ok("snapshot"), /textbox "User" \S+: ann/);
    const offline = await project.json(["browser", "snapshot", "--no-network"]);
    assert.equal(offline.error.code, "permission_denied");
  } finally {
    await project.run(["keeper", "stop"]);
  }
});

Deno.test("a browser that is missing, broken or not listening is unavailable, with the way out", async () => {
  using project = new Project({ broken: "#!/bin/sh\necho no graphics library >&2\nexit 1\n" });
  Deno.chmodSync(project.path("broken"), 0o755);
  await using site = startSite();
  const cases = [
    [{ executable_path: project.path("nothing") }, /apt install chromium.*browser.cdp_endpoint/],
    [{ executable_path: project.path("broken") }, /did not start[^]*no graphics library/],
    [{ cdp_endpoint: site.url }, /--remote-debugging-port/],
  ] as const;
  for (const [settings, advice] of cases) {
    configure(project, settings);
    await using browser = await serverFor("browser", project);
    assert.match(await browser.fails("unavailable", "navigate", { url: "about:blank" }), advice);
    assert.deepEqual(profiles(project), []);
  }
});

Deno.test(
  "for anyone but root, Chromium's own sandbox is on, or a warning says that it cannot be",
  { ignore },
  async () => {
    using project = new Project({ "page.html": "<h1>Local</h1>" });
    configure(project);
    // Another user may be unable to reach the build or its cache.
    new Deno.Command("cp", { args: [HANZO, project.root + "/hanzo"] }).outputSync();
    const user = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : {};
    if (user.uid) new Deno.Command("chown", { args: ["-R", "65534:65534", project.root] }).outputSync();
    const env = { PATH: "/usr/local/bin:/usr/bin:/bin", HOME: project.root, HANZO_HOME: project.home };
    const hanzo = async (...args: string[]) => {
      const options = { args, cwd: project.dir, env, clearEnv: true, ...user };
      const { stdout, stderr } = await new Deno.Command(`${project.root}/hanzo`, options).output();
      return new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
    };
    try {
      const output = await hanzo("browser", "navigate", "page.html", "--sandbox", "workspace-write");
      assert.match(output, /h1 "Local"/);
      const isOff = browserProcesses(project).some(({ command }) => command.includes("--no-sandbox"));
      assert.equal(isOff, output.includes("own sandbox cannot run here"));
    } finally {
      await hanzo("keeper", "stop");
    }
  },
);
