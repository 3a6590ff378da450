import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { getLoadablePath } from "sqlite-vec";
import { StateFolder } from "../../core/os/state.ts";
import { Store } from "../../core/services/store.ts";
import { Project, ROOT } from "../support/project.ts";

const FIRST = { name: "notes", migrations: ["CREATE TABLE notes (text TEXT)"] };
const SECOND = { name: "notes", migrations: [...FIRST.migrations, "ALTER TABLE notes ADD tag TEXT DEFAULT 'none'"] };

Deno.test("a store migrates, keeps its rows, and is private", () => {
  using project = new Project();
  const folder = new StateFolder(project.home);
  {
    using store = Store.open(folder, FIRST);
    store.run("INSERT INTO notes VALUES (?)", "a");
  }
  assert.throws(() => Store.open(folder, { name: "notes", migrations: [...SECOND.migrations, "NONSENSE"] }), /syntax/);
  using store = Store.open(folder, SECOND);
  assert.deepEqual(store.all("SELECT * FROM notes"), [{ text: "a", tag: "none" }]);
  assert.deepEqual(store.get("PRAGMA journal_mode"), { journal_mode: "wal" });
  assert.equal(folder.stat("notes.db").mode & 0o777, 0o600);
  assert.throws(() => store.transaction(() => store.exec("DELETE FROM notes; NONSENSE")), /syntax/);
  assert.equal(store.all("SELECT * FROM notes").length, 1);
});

Deno.test("a newer, damaged or foreign file is refused and left as it is", () => {
  using project = new Project();
  const folder = new StateFolder(project.home);
  const refused = (code: string) => {
    const before = folder.read("notes.db");
    assert.throws(() => Store.open(folder, FIRST), { code });
    assert.deepEqual(folder.read("notes.db"), before);
  };
  Store.open(folder, SECOND).close();
  refused("newer_format");
  for (const content of ["x", "not a database".repeat(100)]) {
    folder.write("notes.db", content);
    refused("damaged_state");
  }
  folder.remove("notes.db");
  Store.open(folder, FIRST).close();
  folder.write("notes.db", folder.read("notes.db").subarray(0, 2000));
  refused("damaged_state");
  folder.remove("notes.db");
  const foreign = new DatabaseSync(folder.pathOf("notes.db"));
  foreign.exec("CREATE TABLE theirs (x)");
  foreign.close();
  refused("damaged_state");
});

Deno.test("a store loads an extension before its migrations", () => {
  using project = new Project();
  const migrations = ["CREATE VIRTUAL TABLE v USING vec0(e float[2])"];
  using store = Store.open(new StateFolder(project.home), { name: "v", migrations, extensions: [getLoadablePath()] });
  store.run("INSERT INTO v (rowid, e) VALUES (?, ?)", 7n, new Uint8Array(new Float32Array([1, 0]).buffer));
  assert.deepEqual(store.all("SELECT rowid FROM v WHERE e MATCH '[1, 0]' AND k = 1"), [{ rowid: 7 }]);
});

Deno.test("racing processes that are killed lose no committed row and keep no other", async () => {
  using project = new Project();
  const script = `
    import { StateFolder } from "${ROOT}/core/os/state.ts";
    import { Store } from "${ROOT}/core/services/store.ts";
    const store = Store.open(new StateFolder(${JSON.stringify(project.home)}), ${JSON.stringify(SECOND)});
    const add = (text) => store.run("INSERT INTO notes (text) VALUES (?)", text);
    for (let i = 0; i < 20; i++) store.transaction(() => add(String(store.all("SELECT 1 FROM notes").length)));
    store.transaction(() => (add("half done"), Deno.kill(Deno.pid, "SIGKILL")));`;
  const runs = await Promise.all([1, 2, 3, 4].map(() => project.run(["eval", script], {}, Deno.execPath())));
  assert.deepEqual(runs.map((run) => [run.code, run.stderr]), Array(4).fill([137, ""]));
  const folder = new StateFolder(project.home);
  const before = folder.read("notes.db");
  assert.throws(() => Store.open(folder, FIRST), { code: "newer_format" });
  assert.deepEqual(folder.read("notes.db"), before);
  using store = Store.open(folder, SECOND);
  assert.deepEqual(store.all("SELECT text FROM notes").map((row) => Number(row.text)), [...Array(80).keys()]);
});
