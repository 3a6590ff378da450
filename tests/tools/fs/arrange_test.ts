import assert from "node:assert/strict";
import { open, sha256 } from "./session.ts";
import { snapshot } from "./tree.ts";

Deno.test("every kind of change is undone in turn, back to the start", async () => {
  await using fs = await open({ a: "A", b: "B", "d/run.sh": "x", "d/e/f": "F" });
  const { project } = fs;
  Deno.chmodSync(project.path("d/run.sh"), 0o750);
  Deno.symlinkSync("../a", project.path("d/link"));
  const steps: [string, object][] = [
    ["copy", { path: "d", destination: "backup/" }],
    ["edit", { path: "backup/d/e/f", old_string: "F", new_string: "G" }],
    ["copy", { path: "a", destination: "d/run.sh", overwrite: true }],
    ["move", { path: "a", destination: "b", overwrite: true }],
    ["move", { path: "d", destination: "x/y" }],
    ["mkdir", { path: "m/n" }],
    ["remove", { path: "x/y/link" }],
    ["remove", { path: "x" }],
  ];
  const states = [];
  for (const [tool, input] of steps) {
    states.push(snapshot(project.dir));
    await fs.ok(tool, input);
    if (states.length === 1) assert.deepEqual(snapshot(project.path("backup/d")), snapshot(project.path("d")));
  }
  assert.deepEqual([(await fs.ok("ls")).entries, project.read("b")], [["b", "backup/", "m/"], "A"]);
  assert.deepEqual(
    (await fs.ok("undo", { list: true })).changes.map((it) => it.tool),
    steps.map(([tool]) => tool).reverse(),
  );
  for (const state of states.reverse()) {
    await fs.ok("undo");
    assert.deepEqual(snapshot(project.dir), state);
  }
  await fs.refuses("nothing_to_undo", "undo");
});

Deno.test("undo takes a chosen change, can itself be undone, and refuses once a file has changed", async () => {
  await using fs = await open({ a: "old", gone: "x", "d/f": "1" });
  const first = await fs.ok("write", { path: "a", content: "new" });
  await fs.ok("write", { path: "b", content: "mine" });
  assert.match((await fs.ok("undo", { id: first.change_id, preview: true })).diff, /-new[^]*\+old/);
  const undone = await fs.ok("undo", { id: Number(first.change_id) });
  assert.deepEqual([fs.project.read("a"), fs.project.read("b")], ["old", "mine"]);
  await fs.refuses("nothing_to_undo", "undo", { id: first.change_id });
  await fs.ok("undo", { id: undone.change_id });
  assert.equal(fs.project.read("a"), "new");
  for (
    const [tool, input, touched] of [
      ["write", { path: "a", content: "newer" }, "a"],
      ["remove", { path: "gone" }, "gone"],
      ["copy", { path: "d", destination: "e" }, "e/f"],
      ["move", { path: "b", destination: "c" }, "c"],
      ["mkdir", { path: "m" }, "m/f"],
    ] as const
  ) {
    await fs.ok(tool, input);
    fs.project.write(touched, "2");
    await fs.refuses("stale_file", "undo");
  }
  await fs.ok("remove", { path: "d", permanent: true });
  assert.deepEqual((await fs.ok("glob", { pattern: "**/f" })).matches, ["e/f", "m/f"]);
  assert.equal((await fs.ok("undo", { list: true })).changes[0].tool, "mkdir");
});

Deno.test("the journal forgets by age and size, and leaves a newer format alone", async () => {
  await using fs = await open();
  for (const content of "1234") await fs.ok("write", { path: "a", content });
  const journal = `${fs.project.home}/undo/${[...Deno.readDirSync(`${fs.project.home}/undo`)][0].name}`;
  const amend = (id: number, fields: object) => {
    const path = `${journal}/${id}/change.json`;
    fs.project.write(path, JSON.stringify({ ...JSON.parse(fs.project.read(path)), ...fields }));
  };
  const kept = () => [...Deno.readDirSync(journal)].map(({ name }) => name).filter(Number).sort();
  amend(1, { time: "2020-01-01T00:00:00Z" });
  await fs.refuses("nothing_to_undo", "undo", { id: "1" });
  await fs.ok("write", { path: "a", content: "5" });
  assert.deepEqual(kept(), ["2", "3", "4", "5"]);
  amend(2, { bytes: [-600 * 1024 * 1024, 1] });
  await fs.ok("write", { path: "a", content: "6" });
  assert.deepEqual(kept(), ["3", "4", "5", "6"]);
  amend(6, { version: 2 });
  await fs.refuses("newer_format", "undo");
  await fs.refuses("newer_format", "write", { path: "a", content: "7" });
  assert.deepEqual(kept(), ["3", "4", "5", "6"]);
});

Deno.test("nothing is replaced, swallowed or removed by surprise", async () => {
  await using fs = await open({ a: "A", b: "B", "d/f": "F" });
  for (const tool of ["move", "copy"]) {
    await fs.refuses("already_exists", tool, { path: "a", destination: "b" });
    await fs.refuses("already_exists", tool, { path: "a", destination: "d", overwrite: true });
    await fs.refuses("invalid_input", tool, { path: "d", destination: "d/inner" });
    await fs.refuses("invalid_input", tool, { path: "a", destination: "./a", overwrite: true });
    await fs.refuses("path_not_found", tool, { path: "none", destination: "x" });
  }
  await fs.refuses("not_empty", "remove", { path: "d", recursive: false });
  await fs.refuses("permission_denied", "remove", { path: "." });
  await fs.refuses("path_not_found", "remove", { path: "*" });
  await fs.refuses("not_a_directory", "mkdir", { path: "a" });
  assert.equal((await fs.ok("mkdir", { path: "d" })).operation, "unchanged");
});

Deno.test("a recursive operation checks every path, under its old name and its new", async () => {
  await using fs = await open({ "app/deep/.env": "KEY=1", "app/a": "", "plain/key": "" }, {
    deny_patterns: [".env", "/vault/key"],
  });
  for (
    const [tool, input] of [["remove", {}], ["move", { destination: "x" }], ["copy", { destination: "x" }]] as const
  ) {
    const refusal = await fs.refuses("permission_denied", tool, { path: "app", ...input });
    assert.match(refusal, /inside app.*Listings hide.*dotenv.*deny_patterns/);
    assert.doesNotMatch(refusal, /\.env/);
  }
  await fs.refuses("permission_denied", "move", { path: "plain", destination: "vault" });
  await fs.refuses("permission_denied", "copy", { path: "plain", destination: "app", overwrite: true });
  await fs.ok("write", { path: "later", content: "x" });
  fs.project.configure({ deny_patterns: ["later"] });
  assert.equal((await fs.project.run(["fs", "undo"])).code, 126);
  assert.equal((await fs.project.run(["fs", "undo", "--list"])).stdout, "No changes.\n");
});

Deno.test("a link that leads out is never followed, though the link itself may go", async () => {
  await using fs = await open({ a: "A", "../out/secret": "S" });
  const { project } = fs;
  for (const [name, target] of Object.entries({ file: "../out/secret", dangling: "../out/new", folder: "../out" })) {
    Deno.symlinkSync(target, project.path(name));
  }
  const outside = snapshot(project.path("../out"));
  for (const path of ["file", "dangling", "folder/secret"]) {
    const calls = {
      read: {},
      stat: {},
      mkdir: {},
      write: { content: "x" },
      edit: { old_string: "S", new_string: "x" },
      search: { pattern: "S" },
      copy: { destination: "x" },
    };
    for (const [tool, input] of Object.entries(calls)) {
      await fs.refuses("path_outside_workspace", tool, { path, ...input });
    }
    await fs.refuses("path_outside_workspace", "copy", { path: "a", destination: path, overwrite: true });
  }
  await fs.ok("remove", { path: "folder/" });
  await fs.ok("move", { path: "a", destination: "file", overwrite: true });
  assert.deepEqual([snapshot(project.path("../out")), project.read("file")], [outside, "A"]);
});

Deno.test("stat describes files, folders and links", async () => {
  await using fs = await open({ "d/a": "abc" });
  Deno.chmodSync(fs.project.path("d/a"), 0o640);
  Deno.symlinkSync("d/a", fs.project.path("link"));
  const { type, size, mode, link_target, sha256: digest } = await fs.ok("stat", { path: "link" });
  assert.deepEqual([type, size, mode, link_target, digest], ["file", 3, "0640", "d/a", sha256("abc")]);
  assert.equal((await fs.ok("stat", { path: "d" })).type, "directory");
  await fs.refuses("path_not_found", "stat", { path: "none" });
});

Deno.test("the file tools take under 10.5 KB of a listing", async () => {
  await using fs = await open({}, {}, ["--tools", "fs"]);
  const { tools } = await fs.server.client.listTools();
  assert.equal(tools.length, 14);
  assert.ok(JSON.stringify(tools).length < 10_500, `${JSON.stringify(tools).length} bytes`);
});
