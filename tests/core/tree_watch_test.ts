import assert from "node:assert/strict";
import { TreeWatch } from "../../core/os/tree_watch.ts";
import { PermissionManager } from "../../core/policy/permission_manager.ts";
import { Project } from "../support/project.ts";

for (const events of [true, false]) {
  Deno.test(`a watch ${events ? "with" : "without"} kernel events sees each finished write at once`, () => {
    using project = new Project({ "a.ts": "1", "src/b.ts": "1", "node_modules/c.ts": "1", ".secrets/d.ts": "1" });
    const permissions = new PermissionManager({ base: project.dir });
    const watch = new TreeWatch({ root: project.dir, permissions, wants: (name) => name.endsWith(".ts"), events });
    const sees = (...expected: string[]) => {
      const seen = watch.changes().map(({ kind, path }) => `${kind} ${path.slice(project.dir.length + 1)}`);
      // Without events, a file that was written a moment ago is reported again, to be safe.
      const relevant = events ? seen : seen.filter((it) => expected.includes(it) || !it.startsWith("changed"));
      assert.deepEqual([...new Set(relevant)].sort(), expected);
    };
    try {
      sees();
      for (const content of ["2", "3"]) {
        project.write("a.ts", content);
        sees("changed a.ts");
      }
      for (const name of ["new/deep/e.ts", "notes.txt", "node_modules/f.ts", ".secrets/g.ts"]) project.write(name, "1");
      sees("created new/deep/e.ts");
      Deno.renameSync(project.path("new"), project.path("old"));
      sees("created old/deep/e.ts", "deleted new/deep/e.ts");
      project.write("old/deep/e.ts", "22");
      sees("changed old/deep/e.ts");
      Deno.removeSync(project.path("src"), { recursive: true });
      project.write("src/h.ts", "1");
      sees("created src/h.ts", "deleted src/b.ts");
    } finally {
      watch.close();
    }
  });
}
