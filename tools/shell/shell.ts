import * as z from "zod";
import { ToolError } from "../../core/tool/error.ts";
import { defineTool } from "../../core/tool/tool.ts";

export const ShellTool = defineTool({
  name: "shell",
  description: "Run a shell command. Returns its exit code and both streams.",
  effect: "execute",
  timeout: null,
  input: z.strictObject({
    command: z.string().min(1).describe("The command."),
    cwd: z.string().optional().describe("The folder to run in."),
    env: z.record(z.string(), z.string()).optional().describe("Variables to add."),
  }),
  cli: { command: ["shell"], positionals: ["command"], examples: ["hanzo shell 'ls | wc -l'"] },
  access: ({ command, cwd = "." }) => ({ commands: [command], read: [cwd] }),
  async call({ processes, files }, { command, cwd = ".", env }) {
    const program = processes.find("zsh") ?? processes.find("bash") ?? "sh";
    const { exitCode, stderr, ...run } = await processes.run({
      program,
      args: ["-c", command],
      cwd: files.folder(cwd),
      env,
    });
    const stdout = new TextDecoder().decode(run.stdout);
    const data = { status: exitCode ? "failed" : "success", exit_code: exitCode, stdout, stderr };
    const result = { text: stdout + stderr, data };
    if (exitCode) {
      throw new ToolError("command_failed", `The command exited with ${exitCode}.`, { ...result, exitCode });
    }
    return result;
  },
});
