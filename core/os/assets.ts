// One of the two modules that know which form is running: source, packed or compiled.
import { messageOf, ToolError } from "../base/error.ts";
import { ifPresent, nameOf, parentOf, statIfPresent } from "./paths.ts";
import { isIntact, isUnpacked, readPacked, type StoredAsset, writeUnpacked } from "./unpack.ts";

/** A file or folder of an npm package that the build embeds as it is. */
export interface Asset {
  /** Its name among the embedded assets. */
  name: string;
  /** A dependency in deno.json. */
  from: string;
  /** The dependency of `from` that holds the file, such as its package for this platform. */
  package?: string;
  /** Inside the package; `.` for all of it. */
  path: string;
  /** Parts of a folder to leave out. */
  omit?: readonly string[];
}

/** What the build computed ahead. */
export interface Manifest {
  /** By name. */
  assets: Record<string, StoredAsset>;
  /** Those of every built-in tool. */
  declarations: object[];
  /** Deno's flags for the permission set that was built. */
  permissions: string[];
  /** The packed form's folder of Deno, which lies beside the bundle's. */
  runtime: string;
  /** The file there that starts glibc programs, in the build for systems without glibc. */
  loader?: string;
}

const BUNDLED = import.meta.url.endsWith(".js");

/** `linux-x64` and the like, as npm packages name platforms. A build may be for another than this machine's. */
export const PLATFORM: string = (BUNDLED ? undefined : Deno.env.get("HANZO_TARGET")?.replace(/-musl$/, "")) ||
  `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;

let manifest: Manifest | undefined;
let packedFile: Deno.FsFile | undefined;
/** For assets that the cache cannot take, as when hanzo runs inside its own sandbox. */
let spareFolder: string | undefined;

/** `undefined` when hanzo runs from source. */
export function readManifest(): Manifest | undefined {
  if (!BUNDLED || manifest) return manifest;
  // Held from the start, so that a server can still unpack its own assets after an upgrade.
  const executable = !Deno.build.standalone && Deno.env.get("HANZO_EXECUTABLE");
  if (executable) packedFile = ifPresent(() => Deno.openSync(executable));
  return manifest = JSON.parse(Deno.readTextFileSync(`${import.meta.dirname}/manifest.json`));
}

/** A path on disk at which the asset can be read, run or loaded. It is unpacked first if it is missing or damaged. */
export function assetPath(asset: Asset): string {
  const stored = storedAs(asset);
  if (!stored) return assetSource(asset);
  const folder = folderHolding(stored) ?? place(stored, zlib().gunzipSync(compressed(stored)));
  return `${folder}/${asset.name}`;
}

/** The same for an asset so large that unpacking it must not hold up other calls. */
export async function largeAssetPath(asset: Asset): Promise<string> {
  const stored = storedAs(asset);
  if (stored && !folderHolding(stored)) {
    const { promise, resolve, reject } = Promise.withResolvers<Uint8Array>();
    zlib().gunzip(compressed(stored), { chunkSize: 1 << 20 }, (error, bytes) => error ? reject(error) : resolve(bytes));
    place(stored, await promise);
  }
  return assetPath(asset);
}

/** Whether `assetPath` has nothing to unpack. */
export function isAssetReady(asset: Asset): boolean {
  const stored = storedAs(asset);
  return !stored || folderHolding(stored) !== undefined;
}

function storedAs({ name }: Asset): StoredAsset | undefined {
  const assets = readManifest()?.assets;
  if (assets && !assets[name]) throw new ToolError("unavailable", `This build of hanzo does not hold ${name}.`);
  return assets?.[name];
}

function zlib(): typeof import("node:zlib") {
  return globalThis.process.getBuiltinModule("node:zlib");
}

function compressed(stored: StoredAsset): Uint8Array {
  if (!Deno.build.standalone) return readPacked(packedFile, stored);
  return Deno.readFileSync(`${parentOf(import.meta.dirname!)}/assets/${stored.part}.gz`);
}

function usualFolder({ part }: StoredAsset): string {
  return `${Deno.build.standalone ? cacheFolder() : parentOf(import.meta.dirname!)}/assets/${part}`;
}

function folderHolding(stored: StoredAsset): string | undefined {
  return [usualFolder(stored), ...spareFolder ? [spareFolder] : []].find((folder) => isUnpacked(stored, folder));
}

function place(stored: StoredAsset, bytes: Uint8Array): string {
  try {
    writeUnpacked(stored, bytes, usualFolder(stored));
    return usualFolder(stored);
  } catch (error) {
    if (!/os error/.test(messageOf(error))) throw error;
  }
  if (!spareFolder) {
    addEventListener("unload", () => ifPresent(() => Deno.removeSync(spareFolder!, { recursive: true })));
  }
  writeUnpacked(stored, bytes, spareFolder ??= Deno.makeTempDirSync({ prefix: "hanzo-assets-" }));
  return spareFolder;
}

/** The packed form's folder of code, if this start has just unpacked it. */
export function newlyUnpacked(): string | undefined {
  return BUNDLED && !Deno.build.standalone && Deno.env.get("HANZO_UNPACKED") ? import.meta.dirname : undefined;
}

/** For an error that should not happen: names damage to the unpacked code as its cause, and has that unpacked again. */
export function blameDamagedCode(error: ToolError): ToolError {
  if (error.code !== "internal_error" || !packedFile) return error;
  const folder = import.meta.dirname!;
  const files = ifPresent(() => [...Deno.readDirSync(folder)].filter(({ name }) => name.endsWith(".js"))) ?? [];
  const isMissing = (error.message.includes("Module not found") && error.message.includes(nameOf(folder))) ||
    /module '\.\/chunk-\w+\.js' does not provide an export/.test(error.message);
  // The bundler leaves some chunks empty.
  const isAsUnpacked = (path: string): boolean => isIntact(path) || isIntact(path, 0);
  if (!isMissing && files.every(({ name }) => isAsUnpacked(`${folder}/${name}`))) return error;
  const cause = `hanzo's unpacked code in ${folder} is damaged.`;
  try {
    ifPresent(() => Deno.removeSync(`${folder}/.ok`));
    return new ToolError("damaged_state", `${cause} Start hanzo again, which unpacks it afresh.`, { cause: error });
  } catch (failure) {
    return new ToolError("damaged_state", `${cause} Delete that folder, and start hanzo again.`, { cause: failure });
  }
}

/** Where the asset lies among the installed packages. */
export function assetSource(asset: Asset): string {
  return `${assetPackage(asset)}/${asset.path}`;
}

export function assetPackage({ from, package: inner }: Asset): string {
  // A project that links hanzo as a library has the packages in its own node_modules.
  const program = Deno.mainModule.startsWith("file:") ? [decodeURIComponent(new URL(Deno.mainModule).pathname)] : [];
  const outer = installedPackage(from, [import.meta.dirname!, ...program]);
  return inner ? installedPackage(inner, [outer]) : outer;
}

/** The URL of a `*.entry.ts` module, given its path in the project. Each runs in a process of its own. */
export function entryUrl(path: string): string {
  return new URL(BUNDLED ? `./${nameOf(path).replace(/\.ts$/, ".js")}` : `../../${path}`, import.meta.url).href;
}

function installedPackage(name: string, starts: readonly string[]): string {
  for (const start of starts) {
    for (let folder = start; folder !== "/"; folder = parentOf(folder)) {
      if (statIfPresent(`${folder}/node_modules/${name}`)) return Deno.realPathSync(`${folder}/node_modules/${name}`);
    }
  }
  throw new ToolError("unavailable", `The package ${name} is not installed. Run \`make setup\` in hanzo's folder.`);
}

/** Where hanzo is unpacked, now or at its next start. */
export function installedPaths(): string[] {
  const [preferred, ...fallback] = cacheCandidates();
  const running = BUNDLED && !Deno.build.standalone ? [parentOf(import.meta.dirname!)] : [];
  return [preferred, ...running, ...isOwnAndWritable(preferred) ? [] : fallback];
}

/** The same folders, in the same order, as the packed form's header tries. */
function cacheCandidates(): string[] {
  const variable = (name: string) => Deno.env.get(name) || undefined;
  const home = variable("HOME");
  const userCache = variable("XDG_CACHE_HOME") ?? (home && `${home}/.cache`);
  const preferred = variable("HANZO_CACHE_DIR") ?? (userCache && `${userCache}/hanzo`);
  return [...preferred ? [preferred] : [], `${variable("TMPDIR") ?? "/tmp"}/hanzo-${Deno.uid()}`]
    .map((path) => path.startsWith("/") ? path : `${Deno.cwd()}/${path}`);
}

export function cacheFolder(): string {
  const candidates = cacheCandidates();
  const usable = candidates.find(isPrivateFolder);
  if (usable) return usable;
  throw new ToolError("unavailable", `None of ${candidates.join(", ")} is writable. Set HANZO_CACHE_DIR.`);
}

function isPrivateFolder(path: string): boolean {
  try {
    Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
    return isOwnAndWritable(path);
  } catch {
    return false;
  }
}

function isOwnAndWritable(path: string): boolean {
  const info = statIfPresent(path);
  return info?.uid === Deno.uid() && (info.mode! & 0o200) !== 0;
}
