import assert from "node:assert/strict";
import { crlf, openProject } from "../../support/code.ts";
import { lacks } from "../../support/needs.ts";

const CART = `export interface Priced {
  price(): number;
}

export class Item implements Priced {
  price() {
    return 2;
  }
}

/** Adds up. */
export function total(items: Priced[]) {
  const count = items.length;
  return items[0].price() * count + 1;
}
`;
const MAIN = `import { total } from "./cart.ts";
import { Item } from "./cart.ts";

export function report() {
  return ["😀 total", total([new Item()])];
}

export function shadow(sum: number) {
  const total = sum;
  return total;
}
`;
const OTHER = "export function total() {\n  return 0;\n}\n";
const MARKED = `\ufeffimport { total } from "./cart.ts";\nexport const none = () => total([]);\n`;
const TSCONFIG =
  '{"compilerOptions": {"strict": true, "noEmit": true, "allowImportingTsExtensions": true, "lib": ["es2020"]}}';

const SERVERS = [
  { name: "deno", needs: ["deno"], marker: { "deno.json": "{}" }, build: ["deno", "check", "-q", "."] },
  {
    name: "tsc",
    needs: ["tsc"],
    marker: { "tsconfig.json": TSCONFIG },
    build: ["tsc"],
    disabled: "typescript-language-server",
  },
  {
    name: "typescript-language-server",
    needs: ["typescript-language-server", "tsc"],
    marker: { "tsconfig.json": TSCONFIG },
    build: ["tsc"],
  },
];

for (const { name, needs, marker, build, disabled } of SERVERS) {
  Deno.test({ name: `TypeScript with ${name}`, ignore: lacks(`the ${name} suite`, ...needs) }, async (t) => {
    const files = { ...marker, "cart.ts": CART, "main.ts": crlf(MAIN), "other.ts": OTHER, "marked.ts": MARKED };
    await using code = await openProject(files, disabled && { lsp: { servers: { [disabled]: { enabled: false } } } });
    const { project, ok, fails, places, changes, run } = code;
    const total = { path: "cart.ts", symbol: "total" };

    await t.step("references are complete at once, and follow changes made outside", async () => {
      const all = ["cart.ts:12", "main.ts:1", "main.ts:5", "marked.ts:1", "marked.ts:2"];
      assert.deepEqual(await places("references", "cart.ts", total), all);
      project.write("new/late.ts", `import { total } from "../cart.ts";\ntotal([]);\n`);
      assert.deepEqual(await places("references", "cart.ts", total), [...all, "new/late.ts:1", "new/late.ts:2"]);
      Deno.removeSync(project.path("new"), { recursive: true });
      assert.deepEqual(await places("references", "cart.ts", total), all);
    });

    await t.step("each kind of query is answered, by name or by position", async () => {
      const found = await ok("lsp_query", { action: "definition", path: "main.ts", line: 5, column: 22 });
      assert.equal(found.server, name);
      assert.equal(found.text, "cart.ts:12:17: export function total(items: Priced[]) {");
      assert.ok((await places("implementation", "cart.ts", { symbol: "Priced.price" })).includes("cart.ts:6"));
      assert.equal((await places("type_definition", "cart.ts", { symbol: "items" }))[0], "cart.ts:1");
      assert.deepEqual(await places("callers", "cart.ts", total), ["main.ts:5", "marked.ts:2"]);
      assert.deepEqual(await places("callees", "main.ts", { symbol: "report" }), ["cart.ts:5", "cart.ts:12"]);
      assert.match((await ok("lsp_query", { action: "hover", ...total })).hover, /number[^]*Adds up/);
      assert.match(
        (await ok("lsp_query", { action: "symbols", path: "cart.ts" })).text,
        /:6:3: \[method Item\.price\]/,
      );
      assert.ok((await places("symbols", "cart.ts", { symbol: "shadow" })).includes("main.ts:8"));
      const { completions } = await ok("lsp_query", { action: "completion", path: "cart.ts", line: 13, column: 26 });
      assert.deepEqual(completions.map((it) => it.label), ["length"]);
      assert.match(
        await fails("ambiguous_symbol", "lsp_query", { action: "hover", path: "main.ts", symbol: "total" }),
        /main\.ts:9:9/,
      );
    });

    await t.step("an imported name that is used in several ways is one symbol", async () => {
      project.write("short.ts", `import { total } from "./cart.ts";\nexport const all = { total, none: total([]) };\n`);
      assert.deepEqual(await places("definition", "short.ts", { symbol: "total" }), ["cart.ts:12"]);
      assert.ok((await places("callers", "short.ts", { symbol: "total" })).includes("main.ts:5"));
      Deno.removeSync(project.path("short.ts"));
    });

    await t.step("a rename leaves alone a shadowing local, a string and an unrelated symbol", async () => {
      await changes(
        "refactor_rename",
        { path: "main.ts", symbol: "total", line: 5, new_name: "sum" },
        async ({ notes }) => {
          assert.equal(project.read("cart.ts"), CART.replace("total", "sum"));
          assert.equal(project.read("main.ts"), crlf(MAIN.replace("{ total }", "{ sum }").replace("total(", "sum(")));
          assert.equal(
            Deno.readFileSync(project.path("marked.ts")).toHex(),
            new TextEncoder().encode(MARKED.replaceAll("total", "sum")).toHex(),
          );
          assert.equal(project.read("other.ts"), OTHER);
          assert.doesNotMatch(notes.join(), /new error/);
          await run(...build);
        },
      );
    });

    await t.step("a rename to a keyword or to a name that is taken is refused", async () => {
      await fails("name_conflict", "refactor_rename", { path: "cart.ts", symbol: "count", new_name: "items" });
      await fails("syntax_error", "refactor_rename", { ...total, new_name: "a-b" });
    });

    await t.step("diagnostics follow a change in another file", async () => {
      assert.equal((await ok("lsp_diagnostics", {})).text, "No problems found in 4 files.");
      project.write("cart.ts", CART.replace("Priced[]", "Priced[], tax: number"));
      const { diagnostics } = await ok("lsp_diagnostics", { path: "main.ts" });
      assert.deepEqual(diagnostics.map((it) => [it.line, it.column, it.severity, it.code]), [[5, 22, "error", "2554"]]);
      project.write("cart.ts", CART);
    });

    await t.step("a move updates the imports", async () => {
      await fails("already_exists", "refactor_move", { path: "cart.ts", destination: "other.ts" });
      Deno.symlinkSync("cart.ts", project.path("link"));
      await fails("unsupported", "refactor_move", { path: "link", destination: "moved.ts" });
      Deno.removeSync(project.path("link"));
      await changes("refactor_move", { path: "cart.ts", destination: "shop/basket.ts" }, () => {
        assert.equal(project.read("main.ts"), crlf(MAIN.replaceAll("./cart.ts", "./shop/basket.ts")));
        assert.equal(project.read("shop/basket.ts"), CART);
      });
    });

    await t.step("imports are organized", () =>
      changes("refactor_organize_imports", { path: "main.ts" }, () => {
        assert.equal(
          project.read("main.ts"),
          crlf(MAIN.replace(/^.*\n.*/, 'import { Item, total } from "./cart.ts";')),
        );
      }));

    await t.step("a quick fix is listed and applied", async () => {
      project.write("fix.ts", "export const item = new Item();\n");
      const { actions } = await ok("refactor_action", { path: "fix.ts", line: 1 });
      const { title } = actions.find((it) => /import.*cart/i.test(it.title));
      await fails("no_match", "refactor_action", { path: "fix.ts", line: 1, title: "Make tea" });
      await changes(
        "refactor_action",
        { path: "fix.ts", line: 1, title },
        () => assert.match(project.read("fix.ts"), /^import \{ Item \}/),
      );
      Deno.removeSync(project.path("fix.ts"));
    });

    const product = { path: "cart.ts", text: "items[0].price() * count", name: "gross" };
    if (name === "tsc") {
      await t.step("what the server cannot do is said, and not done by text", async () => {
        await fails("unsupported", "refactor_extract", { ...product, kind: "variable" });
        await fails("unsupported", "refactor_inline", { path: "cart.ts", symbol: "count" });
      });
      return;
    }

    await t.step("an action that makes a file leaves none behind after a preview or an undo", async () => {
      const move = { path: "cart.ts", line: 5, end_line: 9, title: "new file" };
      await ok("refactor_action", { ...move, preview: true });
      assert.throws(() => project.read("Item.ts"), Deno.errors.NotFound);
      await changes("refactor_action", move, () => assert.match(project.read("Item.ts"), /export class Item/));
    });

    await t.step("code is extracted under the given name, and inlined", async () => {
      await changes("refactor_extract", { ...product, kind: "variable" }, () => {
        assert.match(
          project.read("cart.ts"),
          /\n {2}const gross = items\[0\]\.price\(\) \* count;\n {2}return gross \+ 1;/,
        );
      });
      await changes("refactor_extract", { ...product, kind: "function" }, () => {
        assert.match(project.read("cart.ts"), /return gross\(items, count\) \+ 1;[^]*\nfunction gross\(.*\n {2}return/);
      });
      await changes("refactor_inline", { path: "cart.ts", symbol: "count" }, () => {
        assert.equal(project.read("cart.ts"), CART.replace(/ *const count.*\n/, "").replace("count", "items.length"));
      });
    });
  });
}
