// Runs each page's `sh` examples in order, in one empty workspace. One that starts with `# needs` cannot run there.
import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeBlocks, runExample } from "../support/page_example.ts";
import { lacks } from "../support/needs.ts";
import { Project, ROOT } from "../support/project.ts";
import { checkTranscripts } from "../support/transcript.ts";

for (const page of ["README.md", ...globSync("docs/*.md", { cwd: ROOT })]) {
  const text = Deno.readTextFileSync(join(ROOT, page));
  const examples = codeBlocks(text, "sh");

  Deno.test(`the examples and links of ${page} work`, async () => {
    using project = new Project();
    for (const example of examples.filter((it) => !it.startsWith("# needs"))) {
      await runExample(project, example, { HOME: project.root });
    }
    const links = [...prose(text).matchAll(/\]\((?!\w+:)([^)]+)\)/g)].map((match) => match[1]);
    assert.deepEqual(links.filter((link) => !resolves(page, link)), []);
  });

  if (!codeBlocks(text, "console").length) continue;
  const ignore = lacks(`the output shown in ${page}`, "bwrap", "git");
  Deno.test(`the output shown in ${page} is what its commands print`, { ignore }, async () => {
    using project = new Project();
    await checkTranscripts(project, text);
  });
}

function prose(text: string) {
  return text.replace(/^```[^]*?^```$/gm, "");
}

/** A heading's anchor is made as GitHub makes it. */
function resolves(page: string, link: string) {
  const [file, anchor] = link.split("#");
  const path = join(ROOT, file ? join(dirname(page), file) : page);
  if (!anchor || !existsSync(path)) return existsSync(path);
  const headings = [...prose(Deno.readTextFileSync(path)).matchAll(/^#+ (.*)/gm)];
  return headings.some(([, title]) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-") === anchor);
}
