import assert from "node:assert/strict";
import { dirname } from "node:path";
import { HANZO, type Project, ROOT } from "./project.ts";

/** The code blocks of some Markdown: those in one language, or all. */
export function codeBlocks(markdown: string, language?: string) {
  const blocks = [...markdown.matchAll(/^```(\w+)\n([^]*?)^```$/gm)];
  return blocks.filter(([, kind]) => kind === (language ?? kind)).map(([, , code]) => code);
}

/** The same for a page under docs/. */
export function pageExamples(page: string, language?: string) {
  return codeBlocks(Deno.readTextFileSync(`${ROOT}/docs/${page}`), language);
}

/** The page's code block that holds this text. */
export function pageExample(page: string, text: string) {
  return pageExamples(page).find((it) => it.includes(text)) ?? assert.fail(`${page} lacks ${text}`);
}

/** Runs shell lines with hanzo on the PATH, and asserts that each succeeds. Returns what they printed. */
export async function runExample(project: Project, script: string, env: Record<string, string> = {}) {
  const PATH = `${dirname(HANZO)}:${project.env.PATH}`;
  const { code, stdout, stderr } = await project.run(["-e", "-c", script], { env: { PATH, ...env } }, "bash");
  assert.equal(code, 0, `${script}\n${stdout}\n${stderr}`);
  return stdout;
}

/** For a shell example that needs more than docs_test.ts sets up. */
export function runPageExample(project: Project, page: string, text: string, env?: Record<string, string>) {
  return runExample(project, pageExample(page, text), env);
}
