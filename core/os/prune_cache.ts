import type { Manifest } from "./assets.ts";
import { ifPresent, nameOf } from "./paths.ts";
import { allProcessStats, readProc } from "./proc.ts";

const DAY_MS = 86_400_000;
/** A project's own hanzo and the user's may take turns, so the last other build is kept for this long. */
const PREVIOUS_BUILD_MS = 7 * DAY_MS;
/** Where running programs cannot be listed, only age can tell that a build is no longer in use. */
const UNSEEN_MS = 30 * DAY_MS;

const APP = /^app-[\da-f]{16}$/;
/** The cache may be a folder of the user's, so only hanzo's own names are touched. */
const PART = /^((app|assets)-[\da-f]{16}|deno-\d+\.\d+\.\d+-[\w-]+|(code\/app-|assets\/)[\da-f]{16})$/;
const DRAFT = /^unpack\.\w{6}$/;

/** Removes what older builds unpacked beside `app`, the real folder of this one, unless they are running. */
export function pruneCache(cache: string, app: string): void {
  const list = (folder: string): string[] =>
    ifPresent(() => [...Deno.readDirSync(`${cache}/${folder}`)].map(({ name }) => folder + name)) ?? [];
  const ageOf = (name: string): number =>
    Date.now() - Number(ifPresent(() => Deno.lstatSync(`${cache}/${name}`))?.mtime);
  const names = ["", "code/", "assets/"].flatMap(list);
  const others = names.filter((name) => APP.test(name) && name !== nameOf(app)).sort((a, b) => ageOf(a) - ageOf(b));
  const running = commandLines();
  const isKept = (name: string, index: number): boolean =>
    (index === 0 && ageOf(name) < PREVIOUS_BUILD_MS) ||
    (running?.includes(`/${name}/main.js`) ?? ageOf(name) < UNSEEN_MS);
  const needed = new Set([nameOf(app), ...others.filter(isKept)].flatMap((name) => partsOf(cache, name, names)));
  for (const name of names) {
    const isLeftOver = DRAFT.test(name) ? ageOf(name) > DAY_MS : PART.test(name) && !needed.has(name);
    if (isLeftOver) ifPresent(() => Deno.removeSync(`${cache}/${name}`, { recursive: true }));
  }
}

function partsOf(cache: string, app: string, names: readonly string[]): string[] {
  const text = ifPresent(() => Deno.readTextFileSync(`${cache}/${app}/manifest.json`)) || "{}";
  const { assets = {}, runtime }: Partial<Manifest> = JSON.parse(text);
  // The first release had one folder of assets, and did not record its Deno.
  const shared = typeof assets === "string"
    ? [assets, ...names.filter((name) => name.startsWith("deno-"))]
    : [runtime ?? "", ...Object.values(assets).map(({ part }) => `assets/${part}`)];
  return [app, `code/${app}`, ...shared];
}

function commandLines(): string | undefined {
  if (Deno.build.os !== "linux") return undefined;
  return allProcessStats().map(([pid]) => readProc(`${pid}/cmdline`)).join("\0");
}
