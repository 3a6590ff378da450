import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";

Deno.test("todos are kept for each workspace, and change by a prefix of their id", async () => {
  using project = new Project({ "other/file": "" });
  const content = 'it\'s 100% "naïve"\n😀 $(x)';
  const { id } = (await project.json(["todo", "add", content, "--priority", "high"])).data;
  await project.json(["todo", "add", "second"]);
  const updated = await project.json(["todo", "update", id.slice(0, 7), "--status", "completed"]);
  assert.deepEqual(updated.data.todos.map((it) => [it.content, it.status, it.priority]), [
    [content, "completed", "high"],
    ["second", "pending", "medium"],
  ]);
  assert.match((await project.run(["todo", "list", "--status", "pending"])).stdout, /^\[ \] \w{8} .* second\n$/);
  assert.deepEqual((await project.json(["todo", "list", "--workspace", "other"])).data.todos, []);
  const removed = await project.json(["todo", "remove", "--status", "completed"]);
  assert.deepEqual([removed.data.removed[0].id, removed.data.total], [id, 1]);
});

Deno.test("bad todo input changes nothing, and a long list comes in pages", async () => {
  using project = new Project();
  await using server = await connect(project, { args: ["--tools", "todo", "--structured"] });
  for (let i = 0; i < 17; i++) await server.call("todo_add", { content: `task ${i}` });
  const { todos } = (await server.call("todo_list")).data;
  // Two of 17 ids must share their first hex digit.
  const [shared] = [...Map.groupBy(todos, (it) => it.id[0])].find(([, group]) => group.length > 1);
  for (
    const [tool, input, code] of [
      ["todo_remove", { id: shared }, "ambiguous_id"],
      ["todo_remove", { id: "%" }, "todo_not_found"],
      ["todo_remove", {}, "invalid_input"],
      ["todo_update", { id: todos[0].id }, "invalid_input"],
      ["todo_add", { content: " \n" }, "invalid_input"],
      ["todo_list", { status: "done" }, "invalid_input"],
    ]
  ) assert.equal((await server.call(tool, input)).data.error.code, code);
  assert.deepEqual((await server.call("todo_list")).data.todos, todos);
  assert.match((await server.call("todo_list", { limit: 5, offset: 10 })).text, /task 14\n\[2 more: use offset 15/);
});

Deno.test("processes that add at once lose nothing, and a damaged list is left alone", async () => {
  using project = new Project();
  await Promise.all([..."abcdef"].map((letter) => project.run(["todo", "add", letter])));
  assert.deepEqual((await project.json(["todo", "list"])).data.todos.map((it) => it.content).sort(), [..."abcdef"]);
  const [file] = globSync(`${project.home}/todo/*/todo.db`);
  project.write(file, "garbage".repeat(200));
  const { error } = await project.json(["todo", "add", "g"]);
  assert.equal(error.code, "damaged_state");
  assert.ok(error.message.includes(file));
  assert.equal(project.read(file), "garbage".repeat(200));
});
