import assert from "node:assert/strict";
import { crlf, openProject } from "../../support/code.ts";
import { lacks } from "../../support/needs.ts";

const CART = `package cart

type Priced interface{ Price() int }

type Item struct{}

func (Item) Price() int { return 2 }

func Total(p Priced, n int) int {
	return p.Price()*n + double(n)
}

func double(n int) int { return n * 2 }
`;
const MAIN = `package main

import "shop/cart"

func Total() int { return 0 }

func main() {
	println("😀 Total", cart.Total(cart.Item{}, 1), Total())
	Total := 1
	println(Total)
}
`;

Deno.test({ name: "Go with gopls", ignore: lacks("the gopls suite", "gopls", "go") }, async (t) => {
  await using code = await openProject({
    "go.mod": "module shop\n\ngo 1.21\n",
    "cart/cart.go": CART,
    "main.go": crlf(MAIN),
  });
  const { project, ok, fails, places, changes, run } = code;
  const path = "cart/cart.go";
  const total = { path, symbol: "Total" };

  await t.step("references are complete at once, and follow changes made outside", async () => {
    assert.deepEqual(await places("references", path, total), ["cart/cart.go:9", "main.go:8"]);
    project.write("new/new.go", 'package new\n\nimport "shop/cart"\n\nvar N = cart.Total(nil, 0)\n');
    assert.deepEqual(await places("references", path, total), ["cart/cart.go:9", "main.go:8", "new/new.go:5"]);
    Deno.removeSync(project.path("new"), { recursive: true });
    assert.deepEqual(await places("callers", path, total), ["main.go:8"]);
    assert.deepEqual(await places("implementation", path, { symbol: "Priced" }), ["cart/cart.go:5"]);
    assert.deepEqual(await places("definition", "main.go", { symbol: "cart.Total" }), ["cart/cart.go:9"]);
  });

  await t.step("a rename leaves alone a shadowing local, a string and an unrelated symbol", async () => {
    await changes("refactor_rename", { ...total, new_name: "Sum" }, async () => {
      assert.equal(project.read(path), CART.replace("Total", "Sum"));
      assert.equal(project.read("main.go"), crlf(MAIN.replace("cart.Total", "cart.Sum")));
      await run("go", "build", "-o", "/dev/null", ".");
    });
    await changes("refactor_rename", { path: "main.go", symbol: "Total", new_name: "zero" }, () => {
      assert.equal(project.read("main.go"), crlf(MAIN.replaceAll("Total()", "zero()")));
    });
    await fails("server_refused", "refactor_rename", { ...total, new_name: "Item" });
  });

  await t.step("code is extracted and inlined", async () => {
    const product = { path, text: "p.Price()*n", name: "gross" };
    await changes("refactor_extract", { ...product, kind: "variable" }, () => {
      assert.match(project.read(path), /\tgross := p\.Price\(\) \* n\n\treturn gross \+ double/);
    });
    await changes(
      "refactor_extract",
      { path: "main.go", kind: "function", line: 9, end_line: 10, name: "local" },
      () => {
        assert.match(project.read("main.go"), /\tlocal\(\)\r\n\}\r\n\r\nfunc local\(\) \{\r\n\tTotal := 1\r\n/);
      },
    );
    await changes("refactor_inline", { path, symbol: "double", line: 10 }, () => {
      assert.match(project.read(path), /return p\.Price\(\)\*n \+ n ?\* ?2\n/);
    });
  });

  await t.step("an unused import is reported and removed, and a move is declined", async () => {
    project.write("main.go", crlf(MAIN.replace("import", 'import "errors"\nimport')));
    assert.match((await ok("lsp_diagnostics", { path: "main.go" })).text, /^main\.go:3:8: error: "errors" imported/);
    await ok("refactor_organize_imports", { path: "main.go" });
    assert.doesNotMatch(project.read("main.go"), /errors|[^\r]\n/);
    assert.match((await ok("refactor_organize_imports", { path: "main.go" })).text, /^Nothing had to change/);
    await fails("unsupported", "refactor_move", { path: "cart", destination: "basket" });
  });
});

Deno.test({
  name: "a definition in a Go module that the server fetched is found",
  ignore: lacks("the gopls suite", "gopls", "go"),
}, async () => {
  await using code = await openProject({
    "go.mod": "module shop\n\ngo 1.21\n\nrequire example.com/dep v0.0.0\n",
    "main.go": 'package main\n\nimport "example.com/dep"\n\nfunc main() { dep.Run() }\n',
  });
  const { project, run, ok, places } = code;
  // Where a confined server keeps what it fetches.
  const cache = (await ok("bash", { command: 'dirname "$(go env GOCACHE)"' })).stdout.trim();
  assert.ok(cache.startsWith(project.home), cache);
  project.write(`${cache}/dep/go.mod`, "module example.com/dep\n\ngo 1.21\n");
  project.write(`${cache}/dep/dep.go`, "package dep\n\nfunc Run() {}\n");
  await run("go", "mod", "edit", `-replace=example.com/dep=${cache}/dep`);
  assert.deepEqual(await places("definition", "main.go", { symbol: "dep.Run" }), [`${cache}/dep/dep.go:3`]);
});
