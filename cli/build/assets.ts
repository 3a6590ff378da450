import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Asset, Manifest } from "../../core/os/assets.ts";
import { concatBytes } from "../../core/os/stdio.ts";
import type { StoredAsset } from "../../core/os/unpack.ts";
import { PACKAGES } from "../../tools/catalog.ts";
import { shortHash } from "./steps.ts";
import { ARCHIVES, packageOf, STAGE } from "./target.ts";

/** What the packages declare, each once. */
export const ASSETS: readonly Asset[] = [
  ...new Map(PACKAGES.flatMap(({ assets = [] }) => assets).map((asset) => [asset.name, asset])).values(),
];

/** Compresses each asset into the stage, unless an earlier build did. */
export async function stageAssets(): Promise<Manifest["assets"]> {
  rmSync(`${STAGE}/assets`, { recursive: true, force: true });
  for (const folder of [`${STAGE}/assets`, ARCHIVES]) mkdirSync(folder, { recursive: true });
  return Object.fromEntries(await Promise.all(ASSETS.map(async (asset) => [asset.name, await stage(asset)])));
}

async function stage(asset: Asset): Promise<StoredAsset> {
  const source = join(packageOf(asset), asset.path);
  const paths = filesAt(source, (asset.omit ?? []).map((part) => join(source, part)));
  const files: StoredAsset["files"] = paths.map((
    path,
  ) => [asset.name + path.slice(source.length), statSync(path).size]);
  const { version } = JSON.parse(Deno.readTextFileSync(`${packageOf(asset)}/package.json`));
  const part = shortHash(JSON.stringify([asset, version, files]));
  const archive = `${ARCHIVES}/assets-${part}.gz`;
  if (!existsSync(archive)) {
    const bytes = concatBytes(paths.map((path) => Deno.readFileSync(path)));
    Deno.writeFileSync(`${archive}.draft`, await promisify(gzip)(bytes));
    renameSync(`${archive}.draft`, archive);
  }
  linkSync(archive, `${STAGE}/assets/${part}.gz`);
  return { part, files };
}

function filesAt(path: string, omitted: readonly string[]): string[] {
  if (omitted.includes(path)) return [];
  if (statSync(path).isFile()) return [path];
  return readdirSync(path).sort().flatMap((name) => filesAt(join(path, name), omitted));
}
