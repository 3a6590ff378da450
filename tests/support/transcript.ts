import assert from "node:assert/strict";
import { runExample } from "./page_example.ts";
import type { Project } from "./project.ts";

/**
 * Runs the `$ ` lines of a page's `console` blocks in order, and asserts that each prints what the page shows, apart
 * from timings. A code block whose first line is a comment with a file's name is saved as that file.
 */
export async function checkTranscripts(project: Project, markdown: string) {
  for (const [, language, code] of markdown.matchAll(/^```(\w+)\n([^]*?)^```$/gm)) {
    const file = /^# (\S+\.\w+)\n/.exec(code)?.[1];
    if (file) project.write(file, code);
    if (language !== "console") continue;
    for (const [, command, shown] of code.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      const printed = await runExample(project, `exec 2>&1; set +e; ${command}\ntrue`, { HOME: project.root });
      assert.equal(steady(printed.replaceAll(project.dir, "~/shop")), steady(shown), command);
    }
  }
}

function steady(output: string) {
  return output.replace(/ in \d+(\.\d+)?m?s\b/g, "").replace(/^\/(usr\/)?bin\//gm, "").trim();
}
