import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { runFlags, shortHash, STAGE, step } from "./steps.ts";

const ARCHIVES = ".build/archives";
const HEADER_BYTES = 4096;

/**
 * Writes the `sh` header followed by three archives: Deno, the assets and the bundle.
 * Each unpacks into a folder named for its content, so a new build reuses the parts that have not changed.
 * `findDeno` is shell text that sets `hanzo_deno` to an installed Deno, which is then not packed.
 */
export async function pack(assets: string, output: string, findDeno = ""): Promise<void> {
  const runtime = `deno-${Deno.version.deno}-${Deno.build.target}`;
  if (!existsSync(`${ARCHIVES}/${runtime}.tgz`)) {
    mkdirSync(`${STAGE}/${runtime}`, { recursive: true });
    copyFileSync(Deno.execPath(), `${STAGE}/${runtime}/deno`);
  }
  const files = readdirSync(`${STAGE}/app`).sort();
  const app = `app-${shortHash(...files.flatMap((name) => [name, Deno.readFileSync(`${STAGE}/app/${name}`)]))}`;
  const parts = [[runtime, runtime], [assets, assets], [app, "app"]];
  const archives = await Promise.all(parts.map(([name, folder]) => archive(name, `${STAGE}/${folder}`)));
  rmSync(`${STAGE}/${runtime}`, { recursive: true, force: true });
  for (const old of readdirSync(ARCHIVES)) {
    if (!parts.some(([name]) => old === `${name}.tgz`)) rmSync(`${ARCHIVES}/${old}`);
  }

  if (findDeno) { for (const list of [parts, archives]) list.shift(); }

  let offset = HEADER_BYTES;
  const table = archives.map(({ length }, index) => `${parts[index][0]}:${(offset += length) - length + 1}:${length}`);
  const values = { RUNTIME: runtime, ASSETS: assets, APP: app, PARTS: table.join(" "), FLAGS: runFlags().join(" ") };
  Deno.writeTextFileSync(output, header({ ...values, FINDDENO: findDeno }), { mode: 0o755 });
  for (const bytes of archives) Deno.writeFileSync(output, bytes, { append: true });
}

async function archive(name: string, folder: string): Promise<Uint8Array> {
  const path = `${ARCHIVES}/${name}.tgz`;
  if (!existsSync(path)) {
    mkdirSync(ARCHIVES, { recursive: true });
    await step("tar", ["-czf", `${path}.draft`, "-C", folder, "."]);
    renameSync(`${path}.draft`, path);
  }
  return Deno.readFileSync(path);
}

function header(values: Record<string, string>): string {
  const script = Deno.readTextFileSync(new URL("./header.sh", import.meta.url))
    .replace(/^ *# .*\n/gm, "")
    .replace(/@([A-Z]+)@/g, (_, name: string) => values[name]);
  if (script.length > HEADER_BYTES) throw new Error(`The header has outgrown ${HEADER_BYTES} bytes.`);
  return script.padEnd(HEADER_BYTES, "\n");
}
