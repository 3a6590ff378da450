// Layouts in which a server sees only a part of the code. Each result is checked by the language's own tools.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { openProject } from "../../support/code.ts";
import { lacks } from "../../support/needs.ts";

const where = (places: { path: string; line: number }[] = []) => places.map((it) => `${it.path}:${it.line}`);

const TSCONFIG = JSON.stringify({
  compilerOptions: {
    strict: true,
    declaration: true,
    module: "nodenext",
    rootDir: "src",
    outDir: "dist",
    lib: ["es2020"],
  },
  include: ["src"],
});
const APP = `import { Cart, kept, total } from "@shop/core";
// total adds up.
export const all = { total, sum: total([kept()]), size: new Cart().size() };
`;

for (const server of ["typescript-language-server", "tsc"]) {
  Deno.test(
    { name: `a pnpm-style workspace with ${server}`, ignore: lacks(`the ${server} workspace`, server, "tsc") },
    async (t) => {
      await using code = await openProject({
        ".gitignore": "dist\nnode_modules\n",
        "README.md": "Call `total`.\n",
        "package.json": '{"private": true}',
        "packages/core/package.json": '{"name": "@shop/core", "type": "module", "exports": {".": "./dist/index.js"}}',
        "packages/core/tsconfig.json": TSCONFIG,
        "packages/core/src/index.ts": 'export * from "./cart.js";\nexport { kept } from "./kept.js";\n',
        "packages/core/src/cart.ts":
          "export function total(all: number[]) {\n  return all.length;\n}\nexport class Cart {\n  size() {\n    return 1;\n  }\n}\n",
        "packages/core/src/kept.ts": "export const kept = () => 1;\n",
        "packages/app/package.json":
          '{"name": "app", "type": "module", "dependencies": {"@shop/core": "workspace:*", "left": "1"}}',
        "packages/app/tsconfig.json": TSCONFIG,
        "packages/app/src/main.ts": APP,
        "packages/app/src/own.ts": "export const total = 2;\n",
        "packages/app/tools/seed.ts": 'import { total } from "left";\ntotal();\n',
      }, server === "tsc" ? { lsp: { servers: { "typescript-language-server": { enabled: false } } } } : {});
      const { project, ok, fails, places, changes, run } = code;
      const build = async () => {
        for (const name of ["core", "app"]) await run("tsc", "-p", `packages/${name}`);
      };
      const [cart, main] = ["packages/core/src/cart.ts", "packages/app/src/main.ts"];
      const total = { path: cart, symbol: "total", new_name: "gross" };
      mkdirSync(project.path("packages/app/node_modules/@shop"), { recursive: true });
      Deno.symlinkSync("../../../core", project.path("packages/app/node_modules/@shop/core"));

      await t.step("before the package is built, a rename from either side is refused", async () => {
        assert.match(
          await fails("incomplete_index", "refactor_rename", total),
          /allow_incomplete[^]*app\/src\/main\.ts:1:22/,
        );
        await fails("incomplete_index", "refactor_rename", { ...total, path: main, line: 1 });
        const { complete, unjudged } = await ok("lsp_query", { action: "references", path: cart, symbol: "total" });
        assert.deepEqual([complete, [...new Set(where(unjudged))]], [false, [`${main}:1`, `${main}:3`]]);
        await build();
        await ok("lsp_status", { stop: true });
      });

      await t.step("a rename reaches the package that imports the built declarations", async () => {
        assert.deepEqual([...new Set(await places("references", cart, { symbol: "total" }))], [
          `${main}:1`,
          `${main}:3`,
          `${cart}:1`,
        ]);
        for (const from of [{}, { path: main, line: 1 }]) {
          await changes("refactor_rename", { ...total, ...from }, async ({ complete, mentions, files, text }) => {
            assert.deepEqual([complete, where(mentions)], [true, [`${main}:2`, "README.md:1"]]);
            assert.deepEqual(files.map((it) => it.path), [main, cart]);
            assert.match(text, /Build packages\/core again/);
            assert.match(project.read(main), /\{ total: gross, sum: gross\(/);
            await build();
          });
          await build();
        }
      });

      await t.step("a method and its override in another package are renamed together, from either side", async () => {
        const big = "packages/app/src/big.ts";
        project.write(
          big,
          'import { Cart, kept } from "@shop/core";\nclass Mid extends Cart {}\nexport const both = { kept };\n' +
            "export class Big extends Mid {\n  override size() {\n    return 2;\n  }\n}\n",
        );
        // With no other use, nothing else leads to the built declarations.
        project.write(main, "export {};\n");
        for (const from of [{ path: cart, symbol: "Cart.size" }, { path: big, symbol: "Big.size" }]) {
          await changes("refactor_rename", { ...from, new_name: "count" }, ({ files }) => {
            assert.deepEqual(files.map((it) => it.path).sort(), [big, cart]);
          });
        }
        project.write(main, APP);
      });

      await t.step("a method is renamed too, and a use behind an alias is left as it is", async () => {
        await ok("refactor_rename", { path: cart, symbol: "Cart.size", new_name: "count" });
        await ok("refactor_rename", { path: "packages/core/src/kept.ts", symbol: "kept", new_name: "held" });
        assert.match(project.read(main), /total\(\[(kept|held)\(\)\]\), size: new Cart\(\)\.count\(\)/);
        await build();
      });

      await t.step("a package's entry is not moved from under those who import it", async () => {
        const entry = { path: "packages/core/src/index.ts", destination: "packages/core/src/api.ts" };
        assert.match(await fails("incomplete_index", "refactor_move", entry), /app\/src\/main\.ts:1:/);
        await ok("refactor_move", { path: cart, destination: "packages/core/src/shop/" });
        await build();
      });
    },
  );
}

Deno.test({ name: "components that import a script", ignore: lacks("the components suite", "deno") }, async (t) => {
  const script = 'import { total } from "./cart.ts";\nconst shown = total();\n';
  await using code = await openProject({
    "deno.json": "{}",
    "cart.ts": "export function total() {\n  return 1;\n}\n",
    "A.vue": `<template><p>The total: {{ shown }}</p></template>\n<script setup lang="ts">\n${script}</script>\n`,
    "Own.svelte": "<script>\n  let total = 0;\n</script>\n<p>{total}</p>\n",
  });
  const { project, ok, fails, changes } = code;
  const total = { path: "cart.ts", symbol: "total", new_name: "gross" };

  await t.step("their scripts are renamed, and their prose and their own names are not", async () => {
    await changes("refactor_rename", total, ({ files, mentions }) => {
      assert.deepEqual([files.map((it) => it.path).sort(), where(mentions)], [["A.vue", "cart.ts"], ["A.vue:1"]]);
      assert.ok(project.read("A.vue").includes(script.replaceAll("total", "gross")));
    });
  });

  await t.step("a use in a template is refused, unless that is allowed", async () => {
    project.write("B.svelte", `<script>\n${script}</script>\n<b on:click={() => total()}>x</b>\n`);
    assert.match(await fails("incomplete_index", "refactor_rename", total), /B\.svelte:5:20/);
    await changes("refactor_rename", { ...total, allow_incomplete: true }, ({ complete, unjudged, text }) => {
      assert.deepEqual([complete, where(unjudged)], [false, ["B.svelte:5"]]);
      assert.match(text, /\[Incomplete: /);
    });
  });

  await t.step("a move that would break them is refused", async () => {
    const move = { path: "cart.ts", destination: "shop/" };
    assert.match(await fails("incomplete_index", "refactor_move", move), /A\.vue:3:.*\nB\.svelte:2:/);
    assert.equal((await ok("refactor_move", { ...move, allow_incomplete: true })).complete, false);
  });
});

const CORE = `def total(prices, tax=0):
    return sum(prices) + tax


class Cart:
    def size(self):
        return 1
`;
const USER = `from core.cart import Cart, total

__all__ = ["total"]


class Big(Cart):
    def size(self):
        return super().size() + 1


def main(order=None):
    assert total([1], tax=1) == 2 and Big().size() == 2 and dict(tax=1)
    return order and order.total


main()
`;

Deno.test({
  name: "Python outside the server's view",
  ignore: lacks("the Python workspaces", "pyright-langserver", "python3"),
}, async (t) => {
  await using code = await openProject({
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n',
    "packages/core/pyproject.toml": '[project]\nname = "core"\n[tool.pyright]\ninclude = ["src"]\n',
    "packages/core/src/core/__init__.py": "",
    "packages/core/src/core/cart.py": CORE,
    "packages/core/tests/test_cart.py": USER,
    "packages/app/pyproject.toml": '[project]\nname = "app"\n',
    "packages/app/main.py": USER,
    "packages/app/other.py": "from absent_library import total\n\ntotal()\n",
    "bin/report": "#!/usr/bin/env python3\nfrom core import cart\n\ncart.total([])\n",
  });
  const { project, fails, changes, run } = code;
  const path = "packages/core/src/core/cart.py";
  const users = ["packages/core/tests/test_cart.py", "packages/app/main.py"];
  const runAll = async () => {
    for (const file of [...users, "bin/report"]) {
      await run("env", "PYTHONPATH=packages/core/src", "python3", "-B", file);
    }
  };

  await t.step("a function is renamed in tests outside include, in another package and in a script", async () => {
    await changes("refactor_rename", { path, symbol: "total", new_name: "gross" }, async ({ mentions }) => {
      for (const user of users) assert.equal(project.read(user), USER.replace(/(?<!\.)total/g, "gross"));
      assert.deepEqual(where(mentions), users.toReversed().map((it) => `${it}:13`));
      await runAll();
    });
  });

  await t.step("so are a parameter, and a method with its overrides", async () => {
    await changes("refactor_rename", { path, symbol: "tax", line: 1, new_name: "vat" }, runAll);
    await changes("refactor_rename", { path, symbol: "Cart.size", new_name: "count" }, async () => {
      for (const user of users) assert.equal(project.read(user), USER.replaceAll("size", "count"));
      await runAll();
    });
  });

  await t.step("a package that is installed is renamed from its user, also after its lines have moved", async () => {
    const config = "packages/app/pyrightconfig.json";
    project.write(config, '{"extraPaths": ["../core/src"]}');
    const fromUser = { path: users[1], symbol: "total", line: 1 };
    assert.deepEqual(await code.places("definition", users[1], fromUser), [`${path}:1`]);
    project.write(path, `\n\n${CORE}`);
    for (const from of [{ path, symbol: "total" }, fromUser]) {
      await changes("refactor_rename", { ...from, new_name: "gross" }, async ({ text }) => {
        assert.doesNotMatch(text, /\d new error/);
        await runAll();
      });
    }
    Deno.removeSync(project.path(config));
  });

  await t.step("a method of a value of unknown type, and an import that leads nowhere, are not judged", async () => {
    project.write("packages/core/src/core/loose.py", "def weigh(it):\n    return it.size()\n");
    const text = await fails("incomplete_index", "refactor_rename", { path, symbol: "Cart.size", new_name: "count" });
    assert.match(text, /1 place[^]*loose\.py:2:15/);
    await fails("incomplete_index", "refactor_rename", { path: users[1], symbol: "total", line: 1, new_name: "gross" });
  });
});

Deno.test({ name: "a Go workspace", ignore: lacks("the Go workspace", "gopls", "go") }, async (t) => {
  const user = 'package main\n\nimport "shop/core"\n\nfunc main() { println(core.Total()) }\n';
  const requiring = (name: string) =>
    `module shop/${name}\n\ngo 1.21\n\nrequire shop/core v0.0.0\n\nreplace shop/core => ../core\n`;
  await using code = await openProject({
    "go.work": "go 1.21\n\nuse (\n\t./core\n\t./app\n)\n",
    "core/go.mod": "module shop/core\n\ngo 1.21\n",
    "core/core.go": "package core\n\nfunc Total() int { return rate() }\n",
    "core/rate_unix.go": "//go:build unix\n\npackage core\n\nfunc rate() int { return 1 }\n",
    "core/rate_windows.go": "package core\n\nfunc rate() int { return 2 }\n\nvar Twice = 2 * Total()\n",
    "app/go.mod": requiring("app"),
    "app/main.go": user,
  });
  const { project, fails, changes, run } = code;
  const total = { path: "core/core.go", symbol: "Total", new_name: "Sum" };

  await t.step("a rename reaches another module, and a file for another platform", async () => {
    await changes("refactor_rename", total, async () => {
      await run("go", "build", "-o", "/dev/null", "./app");
      await run("env", "GOOS=windows", "go", "build", "./core");
    });
  });

  await t.step(
    "a second definition for another platform, and code behind a build tag, are not passed over",
    async () => {
      const rate = { path: "core/rate_unix.go", symbol: "rate", new_name: "share" };
      assert.match(await fails("incomplete_index", "refactor_rename", rate), /rate_windows\.go:3:6/);
      project.write("core/slow.go", "//go:build slow\n\npackage core\n\nvar Slow = Total()\n");
      assert.match(await fails("incomplete_index", "refactor_rename", total), /slow\.go:5:12/);
    },
  );
});

Deno.test(
  { name: "a Go type that another module embeds", ignore: lacks("Go's embedding", "gopls", "go") },
  async () => {
    await using code = await openProject({
      "core/go.mod": "module shop/core\n\ngo 1.21\n",
      "core/core.go": "package core\n\ntype Cart struct{}\n\ntype Box struct{ Cart }\n",
      "app/go.mod": "module shop/app\n\ngo 1.21\n\nrequire shop/core v0.0.0\n\nreplace shop/core => ../core\n",
      "app/dist/coverage/main.go":
        'package main\n\nimport "shop/core"\n\ntype Big struct{ core.Cart }\n\ntype Own struct{ Cart int }\n\n' +
        "func main() { _, _, _ = Big{Cart: core.Box{}.Cart}, Big{}.Cart, Own{Cart: 1}.Cart }\n",
    });
    await code.ok("refactor_rename", { path: "core/core.go", symbol: "Cart", line: 3, new_name: "Bag" });
    assert.match(
      code.project.read("app/dist/coverage/main.go"),
      /Big\{Bag: core\.Box\{\}\.Bag\}, Big\{\}\.Bag, Own\{Cart: 1\}\.Cart/,
    );
  },
);

Deno.test({ name: "a Cargo workspace", ignore: lacks("the Cargo workspace", "rust-analyzer", "cargo") }, async (t) => {
  const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
  await using code = await openProject({
    ".gitignore": "target\n",
    "Cargo.toml": '[workspace]\nmembers = ["shop", "app"]\nresolver = "2"\n',
    "shop/Cargo.toml": manifest("shop"),
    "shop/src/lib.rs": "pub mod cart;\n",
    "shop/src/cart.rs": "pub fn total() -> u8 {\n    1\n}\n",
    "app/Cargo.toml": `${manifest("app")}[dependencies]\nshop = { path = "../shop" }\n`,
    "app/src/main.rs": "fn main() {\n    let total = shop::cart::total();\n    let _ = total;\n}\n",
  });
  const { project, fails, changes, run } = code;
  const total = { path: "shop/src/cart.rs", symbol: "total", new_name: "sum" };
  const move = { path: "shop/src/cart.rs", destination: "shop/src/basket.rs" };
  const check = () => run("cargo", "check", "--offline", "--quiet");

  await t.step("a rename and a move reach the other crate", async () => {
    await changes("refactor_rename", total, check);
    await changes("refactor_move", move, check);
  });

  await t.step("a constant in a format string is not taken for text", async () => {
    project.write("shop/src/cart.rs", `${project.read("shop/src/cart.rs")}pub const MAX: u8 = 1;\n`);
    project.write("app/loose.rs", 'use shop::cart::*;\nfn main() {\n    println!("{MAX}");\n}\n');
    const max = { ...total, symbol: "MAX", new_name: "TOP" };
    assert.match(await fails("incomplete_index", "refactor_rename", max), /loose\.rs:3:16/);
  });

  await t.step("code that a cfg turns off is not passed over", async () => {
    project.write("shop/src/lib.rs", "pub mod cart;\n\n#[cfg(windows)]\nmod other;\n");
    project.write("shop/src/other.rs", "pub fn other() -> u8 {\n    crate::cart::total()\n}\n");
    assert.match(await fails("incomplete_index", "refactor_rename", total), /other\.rs:2:18/);
    assert.match(await fails("incomplete_index", "refactor_move", move), /other\.rs:2:12/);
  });
});
