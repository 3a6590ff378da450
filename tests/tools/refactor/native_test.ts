import assert from "node:assert/strict";
import { crlf, openProject } from "../../support/code.ts";
import { lacks, skipUnless } from "../../support/needs.ts";

const LIB = `#![no_std]\nmod cart;\n\npub fn report() -> (&'static str, u32) {\n    ("😀 total", cart::total(2))\n}\n`;
const CART = "pub fn total(n: u32) -> u32 {\n    let tax = 1;\n    n * 2 + tax\n}\n";

/** rustup puts the program on PATH whether or not the component is installed. */
function lacksRustAnalyzer() {
  const suite = "the rust-analyzer suite";
  if (lacks(suite, "rust-analyzer", "cargo")) return true;
  return skipUnless(
    new Deno.Command("rust-analyzer", { args: ["--version"] }).outputSync().success,
    suite,
    "rust-analyzer",
  );
}

Deno.test({ name: "Rust with rust-analyzer", ignore: lacksRustAnalyzer() }, async (t) => {
  const manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n';
  // Loading the standard library's source would take most of this test's time.
  const config = { lsp: { servers: { "rust-analyzer": { initialization_options: { cargo: { sysroot: null } } } } } };
  await using code = await openProject(
    { "Cargo.toml": manifest, "src/lib.rs": crlf(LIB), "src/cart.rs": CART },
    config,
  );
  const { project, ok, fails, places, changes } = code;
  const path = "src/cart.rs";
  const total = { path, symbol: "total" };

  await t.step("references are complete at once, and follow changes made outside", async () => {
    assert.deepEqual(await places("references", path, total), ["src/cart.rs:1", "src/lib.rs:5"]);
    project.write("src/lib.rs", crlf(`${LIB}pub fn late() -> u32 { cart::total(1) }\n`));
    assert.deepEqual(await places("callers", path, total), ["src/lib.rs:5", "src/lib.rs:7"]);
    project.write("src/lib.rs", crlf(LIB));
  });

  await t.step("rename, extract, inline and move", async () => {
    await changes("refactor_rename", { ...total, new_name: "sum" }, () => {
      assert.equal(project.read("src/lib.rs"), crlf(LIB.replace("::total", "::sum")));
    });
    await changes("refactor_extract", { path, kind: "variable", text: "n * 2", name: "net" }, () => {
      assert.equal(project.read(path), CART.replace("n * 2", "let net = n * 2;\n    net"));
    });
    await changes(
      "refactor_inline",
      { path, symbol: "tax" },
      () => assert.match(project.read(path), /\{\n {4}n \* 2 \+ 1\n/),
    );
    const moved = () => {
      assert.equal(project.read("src/basket.rs"), CART);
      assert.equal(project.read("src/lib.rs"), crlf(LIB.replaceAll("cart", "basket")));
    };
    await changes("refactor_move", { path, destination: "src/basket.rs" }, moved);
    await changes("refactor_rename", { path: "src/lib.rs", symbol: "cart", new_name: "basket" }, moved);
    await fails("unsupported", "refactor_move", { path, destination: "src/shop/" });
  });

  await t.step("diagnostics include the compiler's", async () => {
    project.write(path, CART.replace("+ tax", "+ tax + fee"));
    assert.match((await ok("lsp_diagnostics", { path })).text, /^src\/cart\.rs:3:19: error: cannot find value `fee`/);
    project.write(path, CART);
    assert.equal((await ok("lsp_diagnostics", { path })).errors, 0);
  });
});

Deno.test({ name: "C with clangd", ignore: lacks("the clangd suite", "clangd") }, async (t) => {
  const main = `#include "cart.h"\nint main(void) {\n  /* 😀 total */ return total(1);\n}\n`;
  const cart = `#include "cart.h"\nint total(int n) {\n  return n * 2 + 1;\n}\n`;
  await using code = await openProject({ "cart.h": "int total(int n);\n", "cart.c": cart, "main.c": crlf(main) });
  const { project, ok, fails, places, changes } = code;
  const total = { path: "cart.c", symbol: "total" };

  await t.step("without a compilation database, every file that has the name is still seen", async () => {
    assert.deepEqual(await places("definition", "main.c", { symbol: "total" }), ["cart.c:2"]);
    assert.deepEqual(await places("references", "cart.c", total), ["cart.c:2", "cart.h:1", "main.c:3"]);
    project.write("new.c", `#include "cart.h"\nint late(void) { return total(2); }\n`);
    assert.deepEqual(await places("callers", "cart.c", total), ["main.c:3", "new.c:2"]);
    Deno.removeSync(project.path("new.c"));
  });

  await t.step("a rename reaches the header", async () => {
    await changes("refactor_rename", { ...total, new_name: "sum" }, () => {
      assert.equal(project.read("main.c"), crlf(main.replace("total(", "sum(")));
      assert.equal(project.read("cart.h"), "int sum(int n);\n");
    });
    await fails("unsupported", "refactor_organize_imports", { path: "cart.c" });
  });

  await t.step(
    "beside C++, code is extracted, and a rename still reaches the C header that clangd leaves out",
    async () => {
      project.write("area.cpp", "int area(int n) {\n  return n * 2 + 1;\n}\n");
      await changes("refactor_extract", { path: "area.cpp", kind: "variable", text: "n * 2", name: "net" }, () => {
        assert.match(project.read("area.cpp"), / net = n \* 2;\s+return net \+ 1;/);
      });
      await changes("refactor_rename", { ...total, new_name: "sum" }, () => {
        assert.equal(project.read("cart.h"), "int sum(int n);\n");
      });
    },
  );

  await t.step("pushed diagnostics follow a change in a header", async () => {
    assert.equal((await ok("lsp_diagnostics", { path: "main.c" })).total, 0);
    project.write("cart.h", "int total(int n, int tax);\n");
    assert.match((await ok("lsp_diagnostics", { path: "main.c" })).text, /^main\.c:3:\d+: error: Too few arguments/);
  });
});
