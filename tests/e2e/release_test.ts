import assert from "node:assert/strict";
import { Project, ROOT } from "../support/project.ts";

Deno.test("the demo runs, and leaves nothing in the user's home", async () => {
  using project = new Project();
  const { code, stdout, stderr } = await project.run(["cli/build/demo.sh"], { cwd: ROOT }, "sh");
  assert.equal(code, 0, stderr);
  assert.match(stdout, /export class ToolError[^]*\[echo done\] done[^]*1\\tMIT License/);
  assert.deepEqual([...Deno.readDirSync(project.home)], []);
});

Deno.test("each package in the executable has a licence text, or says where its source is", async () => {
  using project = new Project();
  const script = 'import { thirdPartyLicences } from "./cli/build/licences.ts"; console.log(thirdPartyLicences());';
  const { stdout, stderr } = await project.run(["eval", script], { cwd: ROOT }, Deno.execPath());
  const notices = stdout.split(/\n\n-{80}\n\n/).slice(1);
  assert.ok(notices.length > 50, stderr);
  assert.deepEqual(notices.filter((it) => !/^Source|copyright/im.test(it)), []);
  // Its text is only in its README.
  assert.match(notices.find((it) => it.startsWith("pgpass "))!, /Copyright[^]*Permission is hereby granted/);
  assert.match(stdout, /TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION/);
});
