// `git apply` is the oracle: patch gives its result, or refuses, or names the leniency by which it went further.
import assert from "node:assert/strict";
import { chmodSync, mkdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import { lacks } from "../../support/needs.ts";
import { HANZO, Project } from "../../support/project.ts";
import { open } from "./session.ts";
import { latin1, snapshot } from "./tree.ts";

const RUNS = Number(Deno.env.get("PROPERTY_RUNS") ?? 40);
const SEED = Number(Deno.env.get("PROPERTY_SEED") ?? 16);
const NAMES = [
  "f",
  "a/f",
  "b/f",
  "a/b/g",
  "sp ace",
  "end ",
  "é/한",
  'q"uo\\te',
  "t\tab",
  "x b/y",
  "-",
  "a/b",
  "dev/null",
];
const LINES = [
  "a",
  "b",
  "c",
  "",
  " ",
  "a ",
  "-- x",
  "++ y",
  "@@ -1 +1 @@",
  "\\",
  "\xc3\xa9",
  "caf\xe9",
  "x\r@@ y",
  "\xa0",
];
const STYLES = [[], ["--no-prefix"], ["--src-prefix=old/", "--dst-prefix=new/"], [
  "--src-prefix=i/",
  "--dst-prefix=w/",
]];

const line = fc.oneof(fc.constantFrom(...LINES), fc.nat(30).map((number) => `line ${number}`));
const form = fc.record({
  bom: fc.constantFrom("", "", "", "\xef\xbb\xbf"),
  ending: fc.constantFrom("\n", "\n", "\r\n"),
  closed: fc.constantFrom(true, true, false),
  executable: fc.boolean(),
});
const splices = fc.array(fc.tuple(fc.nat(30), fc.nat(2), fc.array(line, { maxLength: 3 })), { maxLength: 3 });
const file = fc.record({
  name: fc.constantFrom(...NAMES),
  lines: fc.oneof({ arbitrary: fc.constant([]), weight: 1 }, {
    arbitrary: fc.array(line, { maxLength: 30, size: "max" }),
    weight: 6,
  }),
  form,
  fate: fc.constantFrom("edit", "edit", "edit", "add", "delete", "rename", "copy"),
  newName: fc.constantFrom(...NAMES),
  newForm: fc.option(form, { freq: 2 }),
  edits: splices,
  drift: splices,
});
const scenario = fc.record({
  files: fc.array(file, { minLength: 1, maxLength: 4 }),
  style: fc.constantFrom(...STYLES),
  context: fc.constantFrom(3, 3, 1, 0),
  quoted: fc.boolean(),
});

function spliced(lines, edits) {
  return edits.reduce((all, [at, count, added]) => all.toSpliced(at % (all.length + 1), count, ...added), lines);
}

/** The files of one state, as `[name, lines, form]`. */
function filesOf(files, state: "before" | "drifted" | "after") {
  return files.flatMap(({ name, lines, form, fate, newName, newForm, edits, drift }) => {
    if (state !== "after") {
      return fate === "add" ? [] : [[name, spliced(lines, state === "drifted" ? drift : []), form]];
    }
    const changed = [["rename", "copy"].includes(fate) ? newName : name, spliced(lines, edits), newForm ?? form];
    return fate === "delete" ? [] : fate === "copy" ? [[name, lines, form], changed] : [changed];
  });
}

function lay(project: Project, folder: string, files) {
  for (const { name } of Deno.readDirSync(mkdirSync(folder, { recursive: true }) ?? folder)) {
    rmSync(`${folder}/${name}`, { recursive: true });
  }
  const laid: string[] = [];
  for (const [name, lines, { bom, ending, closed, executable }] of files) {
    if (laid.some((it) => `${it}/`.startsWith(`${name}/`) || name.startsWith(`${it}/`))) continue;
    laid.push(name);
    project.write(`${folder}/${name}`, latin1(bom + lines.join(ending) + (closed && lines.length ? ending : "")));
    chmodSync(`${folder}/${name}`, executable ? 0o755 : 0o644);
  }
}

Deno.test({
  name: "a diff from git applies as git applies it: to its own tree, to one that has drifted, and a second time",
  ignore: lacks("patches from git", "git"),
  async fn() {
    await using fs = await open();
    const { project } = fs;
    const oracle = `${project.root}/oracle`;
    const env = { GIT_DIR: `${project.root}/git`, GIT_WORK_TREE: oracle, GIT_CONFIG_GLOBAL: "/dev/null" };
    const git = (args: string[], stdin?: Uint8Array) => project.run(args, { env, cwd: oracle, stdin }, "git");
    const treeOf = async (files) => {
      lay(project, oracle, files);
      return (await project.run(["-c", "git add -A && git write-tree"], { env, cwd: oracle }, "sh")).stdout.trim();
    };
    lay(project, oracle, []);
    await git(["init"]);
    const tally = { agreed: 0, refused: 0, lenient: 0, stricter: 0 };
    const property = fc.asyncProperty(scenario, async ({ files, style, context, quoted }) => {
      const trees = [await treeOf(filesOf(files, "before")), await treeOf(filesOf(files, "after"))];
      const options = ["-c", `core.quotePath=${quoted}`, "diff", "-C", "-C", `-U${context}`, ...style];
      const { bytes } = await git([...options, ...trees]);
      fc.pre(bytes.length > 0);
      const flags = [...style.includes("--no-prefix") ? ["-p0"] : [], ...context ? [] : ["--unidiff-zero"]];
      for (const state of ["before", "drifted", "after"] as const) {
        const wanted = state === "before"
          ? (lay(project, oracle, filesOf(files, "after")), snapshot(oracle))
          : undefined;
        for (const folder of [oracle, project.dir]) lay(project, folder, filesOf(files, state));
        const untouched = snapshot(project.dir);
        const theirs = await git(["apply", ...flags], bytes);
        const { isError, text } = await fs.server.call("patch", { patch: bytes.toBase64(), encoding: "base64" });
        const about = `${state}: ${text}\n${theirs.stderr}\n${new TextDecoder("latin1").decode(bytes)}`;
        const got = snapshot(project.dir);
        if (isError) assert.deepEqual(got, untouched, about);
        else if (wanted) assert.deepEqual(got, wanted, about);
        else if (theirs.code === 0) assert.deepEqual(got, snapshot(oracle), about);
        else assert.match(text, /^Leniency for .*(context|line endings)/m, about);
        if (isError) {
          assert.match(
            text,
            /^Error \((patch_conflict|stale_file|path_not_f|not_a_|already_ex|unencod|invalid_input.*holds)/,
            about,
          );
        }
        // On its own tree, only names that change places may be refused.
        if (isError && wanted && theirs.code === 0) assert.match(text, /already.exists|not_a_|holds the other/, about);
        tally[isError ? (theirs.code ? "refused" : "stricter") : (theirs.code ? "lenient" : "agreed")]++;
        if (isError || !text.includes("(change ")) continue;
        await fs.ok("undo");
        assert.deepEqual(snapshot(project.dir), untouched, about);
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
    if (Deno.env.has("PROPERTY_RUNS")) console.log(tally);
    assert.ok(tally.agreed >= RUNS && tally.refused > 0, JSON.stringify(tally));
  },
});

Deno.test("a piped patch is bytes, and its names mean the files that git meant", async () => {
  using project = new Project({ "a/f": "1\n", f: "1\n", u: "x\n", l: "x\n", bom: "x\n", key: "x\n" });
  chmodSync(project.path("key"), 0o600);
  const adding = (name: string, text: string) => `--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-x\n+${text}\n`;
  const stdin = latin1(
    "diff --git a/f a/f\ndeleted file mode 100644\n--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n" +
      "diff --git a/key b/key\nold mode 100644\nnew mode 100755\n" +
      `diff --git a/key b/twin\ncopy from key\ncopy to twin\n${adding("twin", "y")}` +
      adding("u", "\xc3\xa9") + adding("l", "caf\xe9") + adding("bom", "\xef\xbb\xbfx"),
  );
  assert.equal((await project.run(["fs", "patch"], { stdin })).stderr, "");
  assert.deepEqual(snapshot(project.dir), {
    f: "100644 1\n",
    u: "100644 \xc3\xa9\n",
    l: "100644 caf\xe9\n",
    bom: "100644 \xef\xbb\xbfx\n",
    key: "100700 x\n",
    twin: "100600 y\n",
  });
});

Deno.test("a patch takes no more than it names: no folder, no link's target, no content that it does not state", async () => {
  await using fs = await open({ "src/f": "1\n", f: "f" });
  Deno.symlinkSync("f", fs.project.path("link"));
  const refuses = (code: string, patch: string) => fs.refuses(code, "patch", { patch });
  await refuses("not_a_file", "*** Begin Patch\n*** Delete File: src\n*** End Patch\n");
  await refuses("not_a_file", "*** Begin Patch\n*** Update File: src\n*** Move to: lib\n*** End Patch\n");
  await refuses("not_a_file", "diff --git a/src b/src\ndeleted file mode 100644\n");
  await refuses("patch_conflict", "diff --git a/f b/f\ndeleted file mode 100644\nindex e69de29..0000000\n");
  await refuses(
    "invalid_patch",
    "diff --git a/link b/link\nindex 1..2 120000\n--- a/link\n+++ b/link\n@@ -1 +1 @@\n-f\n+g\n",
  );
});

Deno.test("a patch in 300 folders needs few descriptors", async () => {
  const names = Array.from({ length: 300 }, (_, index) => `d${index}/f`);
  using project = new Project(Object.fromEntries(names.map((name) => [name, "a\n"])));
  const stdin = names.map((name) => `--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-a\n+b\n`).join("");
  for (const [command, content] of [["patch", "b\n"], ["undo", "a\n"]]) {
    const { stderr } = await project.run(["-c", 'ulimit -n 256; exec "$0" fs "$1"', HANZO, command], { stdin }, "sh");
    assert.deepEqual([stderr, project.read("d299/f")], ["", content]);
  }
});
