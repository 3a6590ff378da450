import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import ignore from "ignore";
import { realPath } from "../../core/os/paths.ts";
import { PermissionManager } from "../../core/mod.ts";
import { DenyPatterns } from "../../core/policy/deny_patterns.ts";
import { Project } from "../support/project.ts";

Deno.test("a root covers whole path segments", () => {
  using project = new Project({ "../work-other/a": "" });
  const permissions = new PermissionManager({ base: project.dir });
  const allowed = (path) => permissions.isPathAllowed(path);
  assert.deepEqual(["a", "new/deep/a", ".", "..x", "a/../b"].filter((path) => !allowed(path)), []);
  assert.deepEqual(["../work-other/a", "..", "new/../../a", "", "a\0b"].filter(allowed), []);
  permissions.addAllowedPath("../work-other");
  assert.ok(allowed("../work-other/a"));
});

Deno.test("links are judged by where they lead, dangling ones too", () => {
  using project = new Project({ "../outside/deep/secret": "", "inside": "", ".env": "" });
  const links = {
    out: "../outside",
    dangling: "../outside/new",
    deep: "../outside/deep",
    fine: "inside",
    env: ".env",
    loop: "loop",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, project.path(name));
  const permissions = new PermissionManager({ base: project.dir });
  const paths = ["out/deep/secret", "out/new", "dangling", "deep/../x", "missing/../out/x", "env", "loop", "fine"];
  assert.deepEqual(paths.filter((path) => permissions.isPathAllowed(path, "write")), ["fine"]);
  assert.equal(permissions.resolveEntry("dangling"), project.path("dangling"));
});

Deno.test("deny patterns follow gitignore and not substrings", () => {
  using project = new Project({ "build/a": "", "src/build": "" });
  const permissions = new PermissionManager({ base: project.dir });
  for (const pattern of ["*.pem", "build/", "/top"]) permissions.addDenyPattern(pattern);
  const open = [
    ".gitignore",
    ".github/a.yml",
    ".envrc",
    ".env.example",
    ".env.sample",
    ".env.template",
    ".env.local.example",
    "src/build",
    "src/top",
    "a\\b",
    "...",
  ];
  const shut = [".git", ".git/config", "a/.git/x", ".env", "a/.env.local", "k.pem", "build", "build/a", "top"];
  assert.deepEqual([...open, ...shut].filter((path) => permissions.isPathAllowed(path)), open);
});

Deno.test("realPath agrees with the kernel on any path through links", () => {
  using project = new Project();
  for (const folder of ["a/b/a", "b/a"]) mkdirSync(project.path(folder), { recursive: true });
  for (const [link, target] of [["l", "a/b"], ["a/l", "../b/a"], ["a/b/l", project.dir]]) {
    symlinkSync(target, project.path(link));
  }
  const enter = (path) =>
    new Deno.Command("sh", { args: ["-c", 'cd -P "./$0" && pwd -P', path], cwd: project.dir }).outputSync();
  let compared = 0;
  fc.assert(
    fc.property(fc.array(fc.constantFrom("a", "b", "l", "..", "."), { minLength: 1, maxLength: 5 }), (parts) => {
      const { success, stdout } = enter(parts.join("/"));
      if (!success) return;
      compared++;
      assert.equal(realPath(parts.join("/"), project.dir), new TextDecoder().decode(stdout).trim());
    }),
    { seed: 1, numRuns: 150 },
  );
  assert.ok(compared > 30);
});

Deno.test("a deny pattern covers a name however either spells its accents", () => {
  using project = new Project();
  for (const form of ["NFC", "NFD"]) {
    const denyPatterns = ["privé", "clé-*", "!clé-publiée"].map((pattern) => pattern.normalize(form));
    const permissions = new PermissionManager({ base: project.dir, denyPatterns });
    const spellings = (names) => names.flatMap((name) => [name.normalize("NFC"), name.normalize("NFD")]);
    const [open, shut] = [spellings(["prive/a", "clé-publiée"]), spellings(["privé/a", "sub/clé-1"])];
    assert.deepEqual([...open, ...shut].filter((path) => permissions.isPathAllowed(path)), open);
  }
});

Deno.test("skipping the matcher never changes what a pattern denies", () => {
  const text = (...parts) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 5 }).map((it) => it.join(""));
  const pattern = text("a", "B", ".", "/", "*", "**", "?", "[ab]", "!", "\\", " ", "-");
  const name = fc.array(text("a", "b", "B", ".a", "-", " "), { minLength: 1, maxLength: 3 }).map((it) => it.join("/"));
  const options = { ignorecase: Deno.build.os === "darwin", allowRelativePaths: true };
  fc.assert(
    fc.property(fc.array(pattern, { maxLength: 3 }), name, (patterns, path) => {
      assert.equal(new DenyPatterns(patterns).covers(path), ignore(options).add(patterns).ignores(path));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
