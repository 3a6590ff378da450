import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { Project } from "../../support/project.ts";

const filler = (name: string) =>
  Array.from({ length: 30 }, (_, n) => `export function ${name}Unused${n}(é: string) {}\n`).join("");
const FILES = {
  "src/a_first.ts": filler("a"),
  "src/store.ts": `${filler("store")}export class Store {\n  saveAll(rows: string[]): void {}\n  idle() {}\n}\n`,
  "src/tax.ts": "export function taxFor(price: number): number {\n  return price;\n}\n",
  "src/bill.ts": 'import { taxFor } from "./tax.ts";\nexport const billed = taxFor(1);\n',
  ...Object.fromEntries([1, 2, 3].map((n) => [
    `src/use${n}.ts`,
    'import { Store } from "./store.ts";\n// aUnused7\nnew Store().saveAll(["aUnused7"]);\n',
  ])),
  ".secrets/key.ts": "export const hidden = 1;\n",
  "Main.scala": "object Main\n",
};

Deno.test("the map of a repository", async (t) => {
  using project = new Project(FILES);
  const map = async (...args: string[]) => {
    const { code, stdout, stderr } = await project.run(["editor", "map", ...args]);
    assert.equal(code, 0, stderr);
    return stdout.trimEnd();
  };

  await t.step("has first what other files use in their code, within any budget", async () => {
    for (const budget of [200, 330, 2000]) {
      const text = await map(`--max-bytes=${budget}`);
      assert.ok(Buffer.byteLength(text) <= budget && Buffer.byteLength(text) > budget * 0.75, text);
      assert.match(text, /^.*\nsrc\/store\.ts\n[^]*31 export class Store\n {4}32 saveAll\(rows: string\[\]\): void\n/);
    }
    const { data } = await project.call("editor_map", {});
    assert.deepEqual([data.total_files, data.unparsed], [7, { scala: 1 }]);
    assert.equal(data.files[0].symbols.find((it) => it.name === "Store").used_by, 3);
    assert.ok(data.files.flatMap((it) => it.symbols).every((it) => !it.name.includes("Unused") || it.used_by === 0));
  });

  await t.step("leans toward a file or a name in focus, and says when there is none such", async () => {
    assert.match(await map("--max-bytes=200", "--focus=src/bill.ts"), /^.*\nsrc\/tax\.ts\n/);
    assert.match(await map("--max-bytes=200", "--focus=Store.idle"), /33 idle\(\)/);
    assert.match(await map("--focus=absent"), /No file or symbol is named absent/);
    assert.equal((await project.call("editor_map", { path: "absent" })).error.code, "path_not_found");
  });

  await t.step("follows changes, and outlives a damaged cache", async () => {
    project.write("src/tax.ts", FILES["src/tax.ts"].replace("price: number", "gross: number"));
    Deno.removeSync(project.path("src/store.ts"));
    const text = await map();
    assert.ok(text.includes("taxFor(gross: number)") && !text.includes("Store"), text);
    const parts = globSync(`${project.home}/map/*/*.json`);
    assert.ok(parts.length > 0);
    for (const part of parts) Deno.writeTextFileSync(part, "{");
    assert.equal(await map(), text);
  });
});
