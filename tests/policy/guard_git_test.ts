// The same git work with and without the guard, on branches that differ in hidden and protected files.
import assert from "node:assert/strict";
import fc from "fast-check";
import { lacksBackend } from "../support/sandbox.ts";
import { UserProject } from "../support/user.ts";

const ignore = await lacksBackend("git under the guard", "bubblewrap");
const BRANCHES = `git init -q; git add -A; git commit -qm first
  git switch -qc adds; mkdir .cursor; echo 1 | tee .mcp.json .cursor/rules .vscode/new a; git add -A; git commit -qm adds
  git switch -qc changes main; echo 2 | tee .vscode/settings .env.test b; git commit -qam changes
  git switch -qc drops main; git rm -qr .husky .secrets; git commit -qm drops; git switch -q main`;
const FILES = {
  ".vscode/settings": "",
  ".husky/hook": "",
  ".env.test": "",
  ".secrets/key": "",
  "~/.claude.json": "{}",
};
const STATE = "git rev-parse HEAD^{tree}; git ls-files -st; tail -n 99 [a-z]*";

const branch = fc.constantFrom("main", "adds", "changes", "drops");
const step = fc.oneof(
  ...["switch -q", "merge -q --no-edit", "rebase -q", "reset -q --hard"].map((verb) =>
    branch.map((it) => `git ${verb} ${it}`)
  ),
  fc.constantFrom(
    "echo x > c$(git rev-list --count HEAD) && git add -A && git commit -qm work",
    "echo y >> notes && git stash -qu && git clean -fdq && git stash pop -q && git commit -qam notes && git revert -n HEAD && git commit -qm back",
  ),
);

Deno.test("guarded git makes the same commits, index and ordinary files as plain git", { ignore }, async () => {
  const property = fc.asyncProperty(
    fc.array(fc.array(step, { minLength: 1, maxLength: 2 }), { minLength: 4, maxLength: 6 }),
    async (calls) => {
      using plain = new UserProject({ ...FILES, notes: "" }, Deno.uid()!);
      using guarded = new UserProject({ ...FILES, notes: "" }, Deno.uid()!);
      await Promise.all([plain.sh(BRANCHES), guarded.sh(BRANCHES)]);
      for (const command of calls.map((steps) => steps.join(" && "))) {
        await plain.sh(command);
        const { code, stderr } = await guarded.run(["shell", "--guard", command]);
        assert.equal(code, 0, `${command}: ${stderr}`);
        assert.equal(await guarded.sh(STATE), await plain.sh(STATE), command);
      }
    },
  );
  await fc.assert(property, { seed: 18, numRuns: Number(Deno.env.get("PROPERTY_RUNS") ?? 3), endOnFailure: true });
});
