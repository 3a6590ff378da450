import assert from "node:assert/strict";
import { findProgram } from "../../../core/os/programs.ts";
import type { Project } from "../../support/project.ts";

/** A Python that has ipykernel and nbformat. */
export const PYTHON = ["/usr/bin/python3", "python3"].map((name) => findProgram(name, Deno.cwd())).find((program) =>
  program &&
  new Deno.Command(program, {
    args: ["-c", "from importlib.util import find_spec as f; assert f('ipykernel') and f('nbformat')"],
  }).outputSync().success
);

export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export function notebookOf(sources: string[], kernel = "python3") {
  const cells = sources.map((source, index) => (
    {
      cell_type: "code",
      execution_count: null,
      id: `cell-${index + 1}`,
      metadata: {},
      outputs: [] as object[],
      source: source.split(/(?<=\n)/),
    }
  ));
  return { cells, metadata: { kernelspec: { display_name: kernel, name: kernel } }, nbformat: 4, nbformat_minor: 5 };
}

/** Each file passes nbformat's validator with no warning, and is byte for byte what nbformat would write. */
export async function assertCanonical(project: Project, ...names: string[]) {
  const script = `import json, sys, warnings, nbformat
warnings.simplefilter("error")
for name in sys.argv[1:]:
    text = open(name, encoding="utf-8").read()
    nbformat.validate(json.loads(text))
    assert nbformat.writes(nbformat.reads(text, 4)) + "\\n" == text, text`;
  const { code, stderr } = await project.run(["-c", script, ...names], {}, PYTHON);
  assert.equal(code, 0, stderr);
}
