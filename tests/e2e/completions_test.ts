import assert from "node:assert/strict";
import { dirname } from "node:path";
import { lacks } from "../support/needs.ts";
import { HANZO, Project } from "../support/project.ts";

const CASES: [string, string[]][] = [
  ["hanzo to", ["todo", "tools"]],
  ["hanzo todo u", ["update"]],
  ["hanzo todo add --pr", ["--priority"]],
  ["hanzo todo add x --priority ", ["high", "low", "medium"]],
  ["hanzo mcp install cl", ["claude-code", "claude-desktop"]],
  ["hanzo call todo_a", ["todo_add"]],
  ["hanzo gr", ["greet"]],
  ["hanzo greet h", ["hello"]],
];

/** Each prints what the shell would offer for the line in $LINE. */
const DRIVERS = {
  bash: `eval "$(hanzo completions bash)"; read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *" " ]] && COMP_WORDS+=("")
         COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); $(complete -p hanzo | cut -d" " -f5); printf "%s\\n" "\${COMPREPLY[@]}"`,
  // zsh completes only on a terminal, so the function is called as it would be, with the last step replaced.
  zsh: `compdef() { own=$1 }; _describe() { print -l -- \${\${(P)2}%%:*} }; eval "$(hanzo completions zsh)"
        words=("\${(@s: :)LINE}"); CURRENT=$#words; $own`,
  fish: "hanzo completions fish | source; complete -C $LINE",
};

for (const [shell, driver] of Object.entries(DRIVERS)) {
  Deno.test({
    name: `${shell} completes commands, flags, values and plugins`,
    ignore: lacks(`${shell} completions`, shell),
    async fn() {
      using project = new Project();
      await project.run(["plugin", "new", "greet"]);
      for (const [LINE, expected] of CASES) {
        const env = { LINE, HOME: project.root, PATH: `${dirname(HANZO)}:${project.env.PATH}` };
        const { stdout, stderr } = await project.run(["-c", driver], { env }, shell);
        assert.deepEqual(stdout.trim().split("\n").map((line) => line.split("\t")[0]).sort(), expected, LINE + stderr);
      }
      assert.equal((await project.run(["completions", "csh"])).code, 2);
    },
  });
}
