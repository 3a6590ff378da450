import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { packageOptions, packageRunner } from "./run/package_runner.ts";

const input = z.strictObject(packageOptions);

/** The `npx` tool: fetch and run an npm package's program. */
export const NpxTool = defineTool({
  name: "npx",
  title: "Run npm package",
  keywords: "node, JavaScript program, without installing, npm, package, CLI, one-off, eslint, prettier",
  description: "Fetch and run an npm package's program. Returns its output or a job id.",
  input,
  cli: { command: ["npx"], positionals: ["package", "args"], examples: ["hanzo npx prettier -- --check ."] },
  ...packageRunner<z.output<typeof input>>(
    "It comes with Node.js: https://nodejs.org",
    (given) => ["npx", "--yes", given.package, ...given.args ?? []],
  ),
});
