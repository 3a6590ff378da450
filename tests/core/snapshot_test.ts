import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fc from "fast-check";
import { differences, loadSnapshot, saveSnapshot, TreeScanner, walk } from "../../core/kit/snapshot.ts";
import { StateFolder } from "../../core/os/state.ts";

function temporary() {
  const root = Deno.realPathSync(Deno.makeTempDirSync());
  return { root, [Symbol.dispose]: () => Deno.removeSync(root, { recursive: true }) };
}

/** The tree as a plain walk sees it. */
function onDisk(root, path = "", found = {}) {
  for (const { name } of Deno.readDirSync(`${root}/${path}`)) {
    const [inner, real] = [path + name, `${root}/${path}${name}`];
    const { isFile, isSymlink, mode } = Deno.lstatSync(real);
    const hash = isFile ? createHash("sha256").update(Deno.readFileSync(real)).digest("hex") : "";
    found[inner] = `${mode & 0o7777} ${isSymlink ? Deno.readLinkSync(real) : hash}`;
    if (!isFile && !isSymlink) onDisk(root, `${inner}/`, found);
  }
  return found;
}

function listed(top) {
  const described = [...walk(top)].slice(1).map(([path, it]) => [path, `${it.mode} ${it.entries ? "" : it.hash}`]);
  return Object.fromEntries(described);
}

const ACTIONS = {
  write: (a, _b, text) => Deno.writeTextFileSync(a, text),
  mkdir: (a) => Deno.mkdirSync(a, { recursive: true }),
  remove: (a) => Deno.removeSync(a, { recursive: true }),
  rename: (a, b) => Deno.renameSync(a, b),
  link: (a, _b, text) => Deno.symlinkSync(`nowhere/${text}`, a),
  chmod: (a) => Deno.chmodSync(a, Deno.statSync(a).mode ^ 0o010),
};

for (const watch of [false, true]) {
  Deno.test(`snapshots follow random changes, by ${watch ? "events" : "file times"}`, async () => {
    const path = fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 3 }).map((it) => it.join("/"));
    const action = fc.tuple(fc.constantFrom("write", "mkdir", ...Object.keys(ACTIONS)), path, path, fc.nat(9));
    const rounds = fc.array(fc.array(action, { maxLength: 6 }), { minLength: 8, maxLength: 12 });
    const property = fc.asyncProperty(rounds, async (rounds) => {
      using folder = temporary();
      const { root } = folder;
      const scanner = new TreeScanner({ root, watch });
      let before = await scanner.take();
      for (const actions of rounds) {
        for (const [name, a, b, digit] of actions) {
          try {
            ACTIONS[name](`${root}/${a}`, `${root}/${b}`, String(digit));
          } catch (error) {
            if (!error.code) throw error;
          }
        }
        const after = await scanner.take();
        const [old, now] = [listed(before), onDisk(root)];
        assert.deepEqual(listed(after), now);
        assert.equal(after.hash, (await new TreeScanner({ root }).take()).hash);
        const changed = Object.keys({ ...old, ...now }).filter((it) => old[it] !== now[it]);
        assert.deepEqual(differences(before, after).map((it) => it.path).sort(), changed.sort());
        before = after;
      }
      scanner.close();
    });
    await fc.assert(property, { seed: 17, numRuns: 15 });
  });

  Deno.test(`only what changed is read again, by ${watch ? "events" : "file times"}`, async () => {
    using folder = temporary();
    const root = `${folder.root}/tree`;
    for (const name of ["src", "ignored"]) Deno.mkdirSync(`${root}/${name}`, { recursive: true });
    for (const name of ["src/a", "src/b", "src/c", "ignored/d"]) Deno.writeTextFileSync(`${root}/${name}`, "old");
    Deno.linkSync(`${root}/src/c`, `${folder.root}/other-name`);
    await new Promise((resolve) => setTimeout(resolve, 2100));
    const read = [];
    const hashFile = (real) => (read.push(real.slice(root.length + 1)), Deno.readTextFileSync(real));
    let ignored = "ignored";
    const scanner = new TreeScanner({ root, watch, hashFile, choose: (path) => path === ignored ? "skip" : "take" });
    const first = await scanner.take();
    assert.equal(await scanner.take(), first);
    assert.deepEqual(read.splice(0), ["src/a", "src/b", "src/c"]);

    const { mtime } = Deno.statSync(`${root}/src/a`);
    Deno.writeTextFileSync(`${root}/src/a`, "new");
    Deno.utimeSync(`${root}/src/a`, mtime, mtime);
    Deno.writeTextFileSync(`${folder.root}/other-name`, "new");
    const second = await scanner.take();
    assert.deepEqual(read, ["src/a", "src/c"]);
    ignored = "src";
    assert.deepEqual(Object.keys(listed(await scanner.take(undefined, { relist: true }))), ["ignored", "ignored/d"]);
    assert.deepEqual(differences(first, second).map(({ path }) => path), ["src/a", "src/c"]);
    scanner.close();
  });
}

Deno.test("a saved snapshot loads, a damaged one does not, and a tree past the limit is refused", async () => {
  using folder = temporary();
  const state = new StateFolder(folder.root);
  for (const name of ["a", "b"]) state.write(name, name);
  const snapshot = await new TreeScanner({ root: folder.root }).take();
  await assert.rejects(new TreeScanner({ root: folder.root, maxEntries: 1 }).take(), /over 1 files/);
  await saveSnapshot(state, "saved", snapshot);
  assert.deepEqual(listed(await loadSnapshot(state, "saved")), listed(snapshot));
  state.write("saved", new TextDecoder().decode(state.read("saved")).replace('"name":"a"', '"name":"c"'));
  assert.equal(await loadSnapshot(state, "saved"), undefined);
});

Deno.test("a write through a new hard link is seen under the file's older name", async () => {
  using folder = temporary();
  const { root } = folder;
  Deno.mkdirSync(`${root}/src`);
  Deno.writeTextFileSync(`${root}/src/a`, "old");
  const scanner = new TreeScanner({ root, watch: true });
  const before = await scanner.take();
  Deno.linkSync(`${root}/src/a`, `${root}/b`);
  Deno.writeTextFileSync(`${root}/b`, "new");
  const after = await scanner.take();
  scanner.close();
  assert.deepEqual(differences(before, after).map(({ path }) => path).sort(), ["b", "src/a"]);
});
