import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { argument } from "./run/options.ts";
import { packageOptions, packageRunner } from "./run/package_runner.ts";

const input = z.strictObject({
  ...packageOptions,
  from: argument.optional().describe("Package, if named otherwise."),
  python: argument.optional().describe("Python version."),
});

/** The `uvx` tool: fetch and run a PyPI package's program. */
export const UvxTool = defineTool({
  name: "uvx",
  title: "Run PyPI package",
  keywords: "Python program, pip, pipx, uv, without installing, Python tool, PyPI, CLI, one-off, black, ruff",
  description: "Fetch and run a PyPI package's program. Returns its output or a job id.",
  input,
  cli: { command: ["uvx"], positionals: ["package", "args"], examples: ["hanzo uvx ruff -- check --fix"] },
  ...packageRunner<z.output<typeof input>>("It comes with uv: pip install uv", (given) => [
    "uvx",
    ...given.from ? [`--from=${given.from}`] : [],
    ...given.python ? [`--python=${given.python}`] : [],
    given.package,
    ...given.args ?? [],
  ]),
});
