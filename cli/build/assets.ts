import { cpSync, existsSync, globSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Asset, assetSource } from "../../core/os/assets.ts";
import { PACKAGES } from "../../tools/catalog.ts";
import { shortHash, STAGE } from "./steps.ts";

/** What the packages declare, each once. */
export const ASSETS: readonly Asset[] = [
  ...new Map(PACKAGES.flatMap(({ assets = [] }) => assets).map((asset) => [asset.name, asset])).values(),
];

/** Copies the assets into the stage, and returns the name of their folder. Each source's path holds its version. */
export function stageAssets(): string {
  const sources = ASSETS.map((asset) => join(assetSource(asset)));
  const folder = `assets-${
    shortHash(JSON.stringify([ASSETS, sources.map((it) => it.split("/node_modules/").slice(1))]))
  }`;
  if (existsSync(`${STAGE}/${folder}`)) return folder;
  for (const old of globSync(`${STAGE}/assets-*`)) rmSync(old, { recursive: true });
  const draft = `${STAGE}/assets-draft`;
  ASSETS.forEach(({ name, omit = [] }, index) => {
    const filter = (path: string) => !omit.some((part) => path === join(sources[index], part));
    cpSync(sources[index], `${draft}/${name}`, { recursive: true, dereference: true, filter });
  });
  renameSync(draft, `${STAGE}/${folder}`);
  return folder;
}
