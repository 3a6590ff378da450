import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { type Manifest, PLATFORM } from "../../core/os/assets.ts";
import { DENO_FLAGS } from "../../core/os/self.ts";
import { ASSET_TABLE, HEADER_BYTES, UNPACKED_TIME } from "../../core/os/unpack.ts";
import { glibcFiles, glibcNotice, LOADER } from "./glibc.ts";
import { shortHash, step } from "./steps.ts";
import { ARCHIVES, DENO_PROGRAM, IS_MUSL, STAGE } from "./target.ts";

/** What the header checks at every start: each program's first file, and what all of them load. */
const CHECKED_FILES = /^(main\.js|startup\.js|manifest\.json|.*\.entry\.js)$/;

/** Where the packed form finds Deno, and what it starts Deno with. */
export function packedRuntime(): Pick<Manifest, "runtime" | "loader"> {
  const runtime = `deno-${Deno.version.deno}-${PLATFORM}`;
  if (!IS_MUSL) return { runtime };
  const libraries = shortHash(...[...glibcFiles().values()].map((path) => Deno.readFileSync(path)));
  return { runtime: `${runtime}-${libraries}`, loader: LOADER };
}

/**
 * Writes the `sh` header, then Deno and the bundle as archives that it unpacks, then the assets, which hanzo unpacks.
 * Each part is named for its content, so a new build reuses the parts that have not changed.
 * `findDeno` is shell text that sets `hanzo_deno` to an installed Deno, which is then not packed.
 */
export async function pack(output: string, findDeno = ""): Promise<void> {
  const { runtime, loader, assets, permissions }: Manifest = JSON.parse(
    Deno.readTextFileSync(`${STAGE}/app/manifest.json`),
  );
  const files = readdirSync(`${STAGE}/app`).filter((name) => name !== ".ok").sort();
  const app = `app-${shortHash(...files.flatMap((name) => [name, Deno.readFileSync(`${STAGE}/app/${name}`)]))}`;
  const runtimeFiles = new Map([["deno", DENO_PROGRAM], ...loader ? glibcFiles() : []]);
  await Promise.all([archiveRuntime(runtime, runtimeFiles), archive(app, `${STAGE}/app`)]);

  const parts = Object.values(assets).map(({ part }) => part);
  const archives = [`${runtime}.1.tgz`, `${runtime}.2.gz`, `${app}.tgz`, ...parts.map((part) => `assets-${part}.gz`)];
  for (const old of readdirSync(ARCHIVES)) if (!archives.includes(old)) rmSync(`${ARCHIVES}/${old}`);
  const contents = archives.map((name, index) =>
    index < 2 && findDeno ? new Uint8Array() : Deno.readFileSync(`${ARCHIVES}/${name}`)
  );
  let end = HEADER_BYTES;
  const [denoRange, halfRange, appRange, ...assetRanges] = contents.map((
    { length },
  ) => [(end += length) - length, length]);
  // `tail -c +N` counts from 1.
  const forTail = ([offset, length]: number[]): string => `${offset + 1} ${length}`;
  const folder = `"$hanzo_cache/${runtime}"`;
  const script = header({
    ASSETS: ASSET_TABLE + parts.map((part, index) => [part, ...assetRanges[index]].join(":")).join(" "),
    FINDDENO: findDeno,
    RUNTIME: runtime,
    RUNTIMEFILES: [...runtimeFiles.keys()].join(" "),
    RUNTIMERANGE: forTail(denoRange),
    DENOHALFRANGE: forTail(halfRange),
    APP: app,
    APPFILES: files.filter((name) => CHECKED_FILES.test(name)).join(" "),
    APPRANGE: forTail(appRange),
    // An argument and not LD_LIBRARY_PATH, so that commands do not inherit it.
    LOADER: loader ? `${folder}/${loader} --library-path ${folder} ` : "",
    // What the system preloads was built for its own libc.
    MOREVARIABLES: loader ? " | LD_PRELOAD=*" : "",
    FLAGS: [...permissions, ...DENO_FLAGS].join(" "),
  });
  Deno.writeTextFileSync(output, script, { mode: 0o755 });
  for (const bytes of contents) Deno.writeFileSync(output, bytes, { append: true });
}

/** Archives a folder, unless an earlier build did. */
async function archive(name: string, folder: string): Promise<void> {
  const path = `${ARCHIVES}/${name}.tgz`;
  if (existsSync(path)) return;
  Deno.writeTextFileSync(`${folder}/.ok`, "");
  for (const file of readdirSync(folder)) utimesSync(`${folder}/${file}`, UNPACKED_TIME, UNPACKED_TIME);
  await step("tar", ["-czf", `${path}.draft`, "-C", folder, ...readdirSync(folder)]);
  renameSync(`${path}.draft`, path);
}

/** The archive holds the first half of Deno, and the header appends the second. */
async function archiveRuntime(name: string, files: ReadonlyMap<string, string>): Promise<void> {
  if (existsSync(`${ARCHIVES}/${name}.1.tgz`)) return;
  const folder = `${STAGE}/${name}`;
  mkdirSync(folder, { recursive: true });
  for (const [file, source] of files) if (file !== "deno") copyFileSync(source, `${folder}/${file}`);
  if (IS_MUSL) Deno.writeTextFileSync(`${folder}/LICENSES.txt`, glibcNotice());
  const deno = Deno.readFileSync(DENO_PROGRAM);
  const half = Math.floor(deno.length / 2);
  Deno.writeFileSync(`${ARCHIVES}/${name}.2.gz`, gzipSync(deno.subarray(half)));
  Deno.writeFileSync(`${folder}/deno`, deno.subarray(0, half), { mode: 0o755 });
  await archive(`${name}.1`, folder);
  rmSync(folder, { recursive: true });
}

function header(values: Record<string, string>): string {
  const script = Deno.readTextFileSync(new URL("./header.sh", import.meta.url))
    .replace(/^ *# .*\n/gm, "")
    .replace(/@([A-Z]+)@/g, (_, name: string) => values[name]);
  if (script.length > HEADER_BYTES) throw new Error(`The header has outgrown ${HEADER_BYTES} bytes.`);
  return script.padEnd(HEADER_BYTES, "\n");
}
