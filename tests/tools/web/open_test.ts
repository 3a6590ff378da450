import assert from "node:assert/strict";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { lacks } from "../../support/needs.ts";

Deno.test("open hands the real xdg-open a URL as one word", { ignore: lacks("open", "xdg-open") }, async () => {
  using project = new Project({ browser: '#!/bin/sh\nprintf %s "$1" > "$(dirname "$0")/opened"\n' });
  Deno.chmodSync(project.path("browser"), 0o755);
  const env = { BROWSER: project.path("browser"), DISPLAY: "", WAYLAND_DISPLAY: "", XDG_CURRENT_DESKTOP: "X-Generic" };
  const url = "http://127.0.0.1/a?b=1&c=$(d)";
  assert.equal((await project.json(["open", url], { env })).data.opened, url);
  await until("the browser", () => [...Deno.readDirSync(project.dir)].length === 2 && project.read("opened"));
  assert.equal(project.read("opened"), url);
});

Deno.test("open refuses a missing file, a denied one, and a model that has no approval", async () => {
  using project = new Project({ ".env": "", "a.txt": "" });
  assert.equal((await project.json(["open", "b.txt"])).error.code, "path_not_found");
  assert.equal((await project.json(["open", `file://${project.dir}/%2Eenv`])).code, 126);
  await using server = await connect(project);
  assert.match((await server.call("open", { path: "a.txt" })).text, /approval_required/);
});

Deno.test("only a rule that names open allows it, and a rule for its package still denies it", async () => {
  using project = new Project();
  for (
    const [rules, code] of [
      [{ allow: [{ tool: "shell" }] }, "approval_required"],
      [{ allow: [{ tool: "open" }] }, "path_not_found"],
      [{ allow: [{ tool: "open" }], ask: [{ tool: "shell" }] }, "approval_required"],
      [{ allow: [{ tool: "open" }], deny: [{ tool: "shell" }] }, "permission_denied"],
    ]
  ) {
    project.configure({ rules });
    await using server = await connect(project, { kind: "legacy" });
    assert.match((await server.call("open", { path: "missing.txt" })).text, new RegExp(`^Error \\(${code}`));
  }
});
