import assert from "node:assert/strict";
import { HANZO, type Project, ROOT } from "./project.ts";

/** The code block of a page under docs/ that holds this text. */
export function pageExample(page: string, text: string) {
  const blocks = Deno.readTextFileSync(`${ROOT}/docs/${page}`).matchAll(/^```\w+\n([^]*?)^```$/gm);
  return [...blocks].map((match) => match[1]).find((it) => it.includes(text)) ?? assert.fail(`${page} lacks ${text}`);
}

/** Runs a shell example, for one that needs more than docs_test.ts sets up. Returns what it printed. */
export async function runPageExample(project: Project, page: string, text: string, env: Record<string, string> = {}) {
  const script = `hanzo() { "$0" "$@"; }\n${pageExample(page, text)}`;
  const { code, stdout, stderr } = await project.run(["-e", "-c", script, HANZO], { env }, "bash");
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}
