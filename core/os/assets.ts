// One of the two modules that know which form is running: source, packed or compiled.
import { ToolError } from "../base/error.ts";
import { nameOf, parentOf, statIfPresent } from "./paths.ts";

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
  /** The name of the assets' folder, which lies beside the bundle's. */
  assets: string;
  /** Those of every built-in tool. */
  declarations: object[];
  /** Deno's flags for the permission set that was built. */
  permissions: string[];
}

/** `linux-x64` and the like, as npm packages name platforms. */
export const PLATFORM = `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;

const BUNDLED = import.meta.url.endsWith(".js");
let manifest: Manifest | undefined;

/** `undefined` when hanzo runs from source. */
export function readManifest(): Manifest | undefined {
  if (BUNDLED) manifest ??= JSON.parse(Deno.readTextFileSync(`${import.meta.dirname}/manifest.json`));
  return manifest;
}

/** A path on disk at which the asset can be read, run or loaded. */
export function assetPath(asset: Asset): string {
  const folder = readManifest()?.assets;
  if (!folder) return assetSource(asset);
  const embedded = `${parentOf(import.meta.dirname!)}/${folder}/${asset.name}`;
  return Deno.build.standalone ? extracted(embedded, `${cacheFolder()}/${folder}/${asset.name}`) : embedded;
}

/** Where the asset lies among the installed packages. */
export function assetSource({ from, package: inner, path }: Asset): string {
  const outer = installedPackage(from, import.meta.dirname!);
  return `${inner ? installedPackage(inner, outer) : outer}/${path}`;
}

/** The URL of a `*.entry.ts` module, given its path in the project. Each runs in a process of its own. */
export function entryUrl(path: string): string {
  return new URL(BUNDLED ? `./${nameOf(path).replace(/\.ts$/, ".js")}` : `../../${path}`, import.meta.url).href;
}

function installedPackage(name: string, start: string): string {
  for (let folder = start; folder !== "/"; folder = parentOf(folder)) {
    if (statIfPresent(`${folder}/node_modules/${name}`)) return Deno.realPathSync(`${folder}/node_modules/${name}`);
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

/** The kernel cannot run or load a file from inside a compiled executable. */
function extracted(embedded: string, target: string): string {
  if (statIfPresent(target)) return target;
  Deno.mkdirSync(parentOf(target), { recursive: true });
  const draft = Deno.makeTempDirSync({ dir: parentOf(target) });
  try {
    copyTree(embedded, `${draft}/asset`);
    Deno.renameSync(`${draft}/asset`, target);
  } catch (error) {
    // Another process may have got there first.
    if (!statIfPresent(target)) throw error;
  } finally {
    Deno.removeSync(draft, { recursive: true });
  }
  return target;
}

function copyTree(from: string, to: string): void {
  if (Deno.statSync(from).isFile) return Deno.writeFileSync(to, Deno.readFileSync(from), { mode: 0o755 });
  Deno.mkdirSync(to);
  for (const { name } of Deno.readDirSync(from)) copyTree(`${from}/${name}`, `${to}/${name}`);
}
