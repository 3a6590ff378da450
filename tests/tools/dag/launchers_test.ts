import assert from "node:assert/strict";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";

const COMMANDS = [
  "no-such-program now",
  "./plain.txt",
  "./no-interpreter",
  "./no-shebang",
  "./crash",
  "./crash; echo after",
  "./crash | cat",
  "sub",
  "cd nowhere",
  "echo x > nowhere/x",
  "echo a; fi",
  "if",
  "exit many",
  "exit 7",
  "test 1 -eq x",
  "printf %d x",
  "shift",
  "trap 'echo bye' EXIT",
  "read line",
  "A=1 printenv A",
  "echo $0 $# $-",
  "echo *.txt",
  "echo -n a  b",
  "printenv SHLVL PWD OLDPWD",
  "grep -E ^Sig.gn /proc/self/status",
  "umask",
  "pwd",
];

for (const shell of ["bash", "sh", "zsh"]) {
  Deno.test(
    `a step in ${shell} is the same in a graph of 31 steps and of 32`,
    { ignore: lacks(shell, shell) },
    async () => {
      const programs = {
        "no-interpreter": "#!/nowhere\n",
        "no-shebang": "echo run\n",
        crash: "#!/bin/sh\nkill -KILL $$\n",
      };
      using project = new Project({ ...programs, "plain.txt": "", "sub/x": "" });
      for (const name of Object.keys(programs)) Deno.chmodSync(project.path(name), 0o755);
      const run = async (size: number) => {
        const commands = Array.from({ length: size }, (_, index) => COMMANDS[index] ?? "true");
        const { nodes } = (await project.call("dag", { commands, shell, keep_going: true, parallel: true })).data;
        const withoutPids = (text) => text.replace(/ +\d+ (?=Killed|Done)/g, " PID ");
        return COMMANDS.map((
          command,
          at,
        ) => [command, nodes[at].exit_code, nodes[at].stdout, withoutPids(nodes[at].stderr)]);
      };
      assert.deepEqual(await run(32), await run(31));
    },
  );
}
