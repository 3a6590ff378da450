// Not `deno bundle --minify`: its older esbuild inlines a `using` variable that is read once, and never disposes it.
import { build, stop, transform } from "esbuild";

/**
 * Each chunk that imports one of these gets a copy of just the part that it uses. Shared, zod/mini would lie
 * in one chunk with all of zod, which takes a third of `hanzo fs read`'s start-up allowance to load.
 */
export const PRIVATE_COPIES = ["zod/mini"];

const OPTIONS = { minify: true, format: "esm", treeShaking: true, legalComments: "eof" } as const;

export async function minifyAll(files: string[]): Promise<void> {
  await Promise.all(files.map(async (file) => {
    Deno.writeTextFileSync(file, hideLazyImports(await minify(Deno.readTextFileSync(file))));
  }));
  await stop();
}

async function minify(contents: string): Promise<string> {
  if (!PRIVATE_COPIES.some((name) => contents.includes(`from "${name}"`))) {
    return (await transform(contents, OPTIONS)).code;
  }
  const { outputFiles } = await build({
    ...OPTIONS,
    stdin: { contents, resolveDir: Deno.cwd() },
    bundle: true,
    write: false,
    plugins: [{
      name: "keep other chunks apart",
      setup: ({ onResolve }) =>
        onResolve(
          { filter: /./ },
          ({ path, importer }) =>
            importer === "<stdin>" && !PRIVATE_COPIES.includes(path) ? { external: true } : undefined,
        ),
    }],
  });
  return outputFiles[0].text;
}

/** Before it runs anything, Deno reads every file that it can reach through an `import()` of a plain string. */
function hideLazyImports(code: string): string {
  return code.replace(/\bimport\(("\.\/[\w.-]+\.js")\)/g, "import((0,$1))");
}
