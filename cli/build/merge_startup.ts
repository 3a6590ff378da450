import { basename } from "node:path";
import { build } from "esbuild";

const MERGED = "startup.js";
/** A static import of another chunk, as the bundler prints it before minifying. */
const CHUNK_IMPORT = /^import (?:\{([^}]*)\} from )?"\.\/(chunk-\w+\.js)";$/gm;

/**
 * Joins the chunks that `main.js` always loads into one. The bundler cuts a chunk wherever two tools differ
 * in what they use, which leaves dozens of tiny files in every start.
 */
export async function mergeStartupChunks(folder: string, files: string[]): Promise<string[]> {
  const read = (name: string): string => Deno.readTextFileSync(`${folder}/${name}`);
  const startup = new Set(["main.js"]);
  for (const name of startup) for (const match of read(name).matchAll(CHUNK_IMPORT)) startup.add(match[2]);
  startup.delete("main.js");

  const exported = new Set([...startup].map((chunk) => `import "./${chunk}";`));
  const redirect = (whole: string, names: string | undefined, chunk: string): string => {
    if (!startup.has(chunk)) return whole;
    const bindings = (names?.split(",") ?? []).map((binding) => {
      const [name, local = name] = binding.trim().split(" as ");
      const alias = `${name}_${[...startup].indexOf(chunk)}`;
      exported.add(`export { ${name} as ${alias} } from "./${chunk}";`);
      return `${alias} as ${local}`;
    });
    return bindings.length ? `import { ${bindings.join(", ")} } from "./${MERGED}";` : "";
  };
  const rest = files.filter((file) => !startup.has(basename(file)));
  for (const file of rest) Deno.writeTextFileSync(file, read(basename(file)).replace(CHUNK_IMPORT, redirect));

  await build({
    stdin: { contents: [...exported].join("\n"), resolveDir: folder },
    outfile: `${folder}/${MERGED}`,
    bundle: true,
    format: "esm",
    logLevel: "error",
    plugins: [{
      name: "take only the start-up chunks",
      setup: ({ onResolve }) =>
        onResolve({ filter: /./ }, ({ path }) => startup.has(basename(path)) ? null : { external: true }),
    }],
  });
  for (const chunk of startup) Deno.removeSync(`${folder}/${chunk}`);
  return [...rest, `${folder}/${MERGED}`];
}
