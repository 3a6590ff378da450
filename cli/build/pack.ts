import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { runFlags, shortHash, STAGE, step } from "./steps.ts";

const ARCHIVES = ".build/archives";
const HEADER_BYTES = 4096;

interface Part {
  name: string;
  bytes: Uint8Array;
}

/**
 * Writes the `sh` header followed by three archives: Deno, the assets and the bundle.
 * Each unpacks into a folder named for its content, so a new build reuses the parts that have not changed.
 * `findDeno` is shell text that sets `hanzo_deno` to an installed Deno, which is then not packed.
 */
export async function pack(assets: string, output: string, findDeno = ""): Promise<void> {
  const runtime = `deno-${Deno.version.deno}-${Deno.build.target}`;
  const files = readdirSync(`${STAGE}/app`).sort();
  const app = `app-${shortHash(...files.flatMap((name) => [name, Deno.readFileSync(`${STAGE}/app/${name}`)]))}`;
  const parts = await Promise.all([...findDeno ? [] : [denoPart(runtime)], part(assets, assets), part(app, "app")]);
  for (const old of readdirSync(ARCHIVES)) {
    if (![runtime, assets, app].some((name) => old === `${name}.tgz`)) rmSync(`${ARCHIVES}/${old}`);
  }

  let offset = HEADER_BYTES;
  const table = parts.map(({ name, bytes: { length } }) => `${name}:${(offset += length) - length + 1}:${length}`);
  const values = { RUNTIME: runtime, ASSETS: assets, APP: app, PARTS: table.join(" "), FLAGS: runFlags().join(" ") };
  Deno.writeTextFileSync(output, header({ ...values, FINDDENO: findDeno }), { mode: 0o755 });
  for (const { bytes } of parts) Deno.writeFileSync(output, bytes, { append: true });
}

/** Archives a folder of the stage, unless an earlier build did. */
async function part(name: string, folder: string): Promise<Part> {
  const path = `${ARCHIVES}/${name}.tgz`;
  if (!existsSync(path)) {
    mkdirSync(ARCHIVES, { recursive: true });
    await step("tar", ["-czf", `${path}.draft`, "-C", `${STAGE}/${folder}`, "."]);
    renameSync(`${path}.draft`, path);
  }
  return { name, bytes: Deno.readFileSync(path) };
}

async function denoPart(name: string): Promise<Part> {
  if (!existsSync(`${ARCHIVES}/${name}.tgz`)) {
    mkdirSync(`${STAGE}/${name}`, { recursive: true });
    copyFileSync(Deno.execPath(), `${STAGE}/${name}/deno`);
  }
  const packed = await part(name, name);
  rmSync(`${STAGE}/${name}`, { recursive: true, force: true });
  return packed;
}

function header(values: Record<string, string>): string {
  const script = Deno.readTextFileSync(new URL("./header.sh", import.meta.url))
    .replace(/^ *# .*\n/gm, "")
    .replace(/@([A-Z]+)@/g, (_, name: string) => values[name]);
  if (script.length > HEADER_BYTES) throw new Error(`The header has outgrown ${HEADER_BYTES} bytes.`);
  return script.padEnd(HEADER_BYTES, "\n");
}
