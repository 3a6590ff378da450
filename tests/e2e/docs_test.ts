// Runs each page's `sh` examples in order, in one empty workspace. One that starts with `# needs` cannot run there.
import assert from "node:assert/strict";
import { existsSync, globSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { HANZO, Project, ROOT } from "../support/project.ts";

for (const page of ["README.md", ...globSync("docs/*.md", { cwd: ROOT })]) {
  const text = Deno.readTextFileSync(join(ROOT, page));
  const examples = [...text.matchAll(/^```sh\n([^]*?)^```$/gm)].map((match) => match[1]);

  Deno.test(`the examples and links of ${page} work`, async () => {
    using project = new Project();
    mkdirSync(`${project.root}/bin`);
    symlinkSync(HANZO, `${project.root}/bin/hanzo`);
    const env = { PATH: `${project.root}/bin:${project.env.PATH}`, HOME: project.root };
    for (const example of examples.filter((it) => !it.startsWith("# needs"))) {
      const { code, stdout, stderr } = await project.run(["-e", "-c", example], { env }, "bash");
      assert.equal(code, 0, `${example}\n${stdout}\n${stderr}`);
    }
    const links = [...prose(text).matchAll(/\]\((?!\w+:)([^)]+)\)/g)].map((match) => match[1]);
    assert.deepEqual(links.filter((link) => !resolves(page, link)), []);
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
