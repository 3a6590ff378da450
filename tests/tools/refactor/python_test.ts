import assert from "node:assert/strict";
import { crlf, openProject } from "../../support/code.ts";
import { lacks } from "../../support/needs.ts";

const CART = "def total(prices: list[int]) -> int:\n    return sum(prices)\n";
const MAIN = `import sys
import os
from cart import total


def shadow():
    total = 1
    return total


print("😀 total", total([2]), shadow(), bool(os and sys))
`;
const OTHER = "def total():\n    return 0\n";

Deno.test(
  { name: "Python with pyright", ignore: lacks("the pyright suite", "pyright-langserver", "python3") },
  async (t) => {
    await using code = await openProject({
      "pyproject.toml": "",
      "cart.py": CART,
      "main.py": crlf(MAIN),
      "other.py": OTHER,
    });
    const { project, ok, fails, places, changes, run } = code;
    const total = { path: "cart.py", symbol: "total" };

    await t.step("references are complete at once, and follow changes made outside", async () => {
      const all = ["cart.py:1", "main.py:3", "main.py:11"];
      assert.deepEqual(await places("references", "cart.py", total), all);
      await ok("bash", { command: "printf 'import cart\\ncart.total([])\\n' > new.py" });
      assert.deepEqual(await places("references", "cart.py", total), [...all, "new.py:2"]);
      Deno.removeSync(project.path("new.py"));
      assert.deepEqual(await places("callers", "cart.py", total), ["main.py:11"]);
    });

    await t.step("a definition outside the workspace is named without its text", async () => {
      const { locations } = await ok("lsp_query", { action: "definition", path: "cart.py", symbol: "sum" });
      assert.match(locations[0].path, /builtins\.pyi$/);
      assert.equal(locations[0].text, undefined);
    });

    await t.step("a rename leaves alone a shadowing local, a string and an unrelated symbol", async () => {
      await changes("refactor_rename", { ...total, new_name: "gross" }, async () => {
        assert.equal(project.read("cart.py"), CART.replace("total", "gross"));
        assert.equal(
          project.read("main.py"),
          crlf(MAIN.replace("import total", "import gross").replace("total(", "gross(")),
        );
        assert.equal(project.read("other.py"), OTHER);
        assert.equal(await run("python3", "-B", "-Xutf8", "main.py"), "😀 total 2 1 True\n");
      });
    });

    await t.step("a rename that would capture a builtin, or change a library, is refused", async () => {
      await fails("name_conflict", "refactor_rename", { ...total, new_name: "sum" });
      await fails("server_refused", "refactor_rename", { path: "cart.py", symbol: "sum", new_name: "add" });
    });

    await t.step("diagnostics follow a change in another file", async () => {
      assert.equal((await ok("lsp_diagnostics", { path: "main.py" })).total, 0);
      project.write("cart.py", CART.replace("int]", "int], tax: int"));
      assert.match((await ok("lsp_diagnostics", { path: "main.py" })).text, /^main\.py:11:18: error: .*"tax"/);
      project.write("cart.py", CART);
    });

    await t.step("imports are sorted, and what pyright cannot do is said", async () => {
      await changes("refactor_organize_imports", { path: "main.py" }, () => {
        assert.match(project.read("main.py"), /^import os\r\nimport sys\r\n/);
      });
      await fails("unsupported", "refactor_move", { path: "cart.py", destination: "basket.py" });
      await fails("unsupported", "refactor_extract", { path: "cart.py", kind: "variable", text: "sum(prices)" });
    });
  },
);
