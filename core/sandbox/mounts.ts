// A plan as bubblewrap's mounts. It reads the whole mount table again for each, which is most of what it costs.
import { isWithin, lstatIfPresent, parentOf } from "../os/paths.ts";
import { CLOSED_FILE, type Cover, EMPTY_FOLDER, fitting, hidingCover } from "./covers.ts";
import { type Kernel, SINCE } from "./landlock.ts";
import type { Plan } from "./plan.ts";

/** How a path, and what lies below it, looks to the command. */
type View = "writable" | "read-only" | "hidden";

export interface Mounts {
  options: string[];
  /** Those that are left to the launcher. */
  covers: Cover[];
}

export function mounts(plan: Plan, { launcher, abi, capabilities, canCover }: Kernel): Mounts {
  const terminals = plan.writable.some((path) => isWithin("/dev/pts", path));
  const isOpen = (path: string): boolean =>
    abi < SINCE.sockets || [...plan.writable, ...plan.sockets].some((it) => isWithin(it, path) || isWithin(path, it));
  const writable = new Set(plan.writable.filter((path) => !isWithin("/dev/pts", path)));
  const [readOnly, readable] = [new Set(plan.readOnly), new Set(plan.readable)];
  const hidden = new Set([...plan.hidden.filter(isOpen), ...plan.unreadable]);
  // hanzo may have unpacked itself beside the keepers' sockets.
  const cache = parentOf(launcher);
  if (plan.hidden.some((path) => hidden.has(path) && isWithin(path, cache))) {
    readable.delete(cache);
    for (const { name } of Deno.readDirSync(cache)) {
      if (!/^(keeper-|unpack\.)|\.tmp$/.test(name)) readable.add(`${cache}/${name}`);
    }
  } else readable.add(launcher);

  const views = new Map<string, View>();
  const viewOf = (path: string): View => views.get(path) ?? (path === "/" ? "read-only" : viewOf(parentOf(path)));
  const options = new Map<string, string[]>();
  const emptied: string[] = [];
  const covers: Cover[] = [];
  const mount = (path: string, view: View, ...words: string[]): void => {
    views.set(path, view);
    if (path !== "/") options.set(path, [...words, path]);
  };
  const missing: string[] = [];
  const lookUp = (path: string): Deno.FileInfo | undefined => {
    const info = missing.some((above) => isWithin(above, path)) ? undefined : lstatIfPresent(path);
    if (!info) missing.push(path);
    return info;
  };
  // A folder comes before what it holds.
  for (
    const path of [...new Set([...writable, ...readOnly, ...hidden, ...readable, ...plan.substitutes.keys()])].sort()
  ) {
    const around = viewOf(path);
    const substitute = plan.substitutes.get(path);
    if (substitute || hidden.has(path)) {
      const info = around === "hidden" ? undefined : lookUp(path);
      if (info && !info.isSymlink && !substitute) covers.push(hidingCover(path, info));
      if (info?.isDirectory) {
        mount(path, "hidden", "--tmpfs");
        emptied.push(path);
      } else if (info && !info.isSymlink) {
        mount(path, "hidden", "--ro-bind", substitute ?? CLOSED_FILE);
      }
    } else if (readOnly.has(path) && (around === "writable" || writable.has(path))) {
      if (lookUp(path)?.isSymlink !== false) continue;
      mount(path, "read-only", "--ro-bind", path);
      if (around === "writable") covers.push([path, path]);
    } else if (writable.has(path)) mount(path, "writable", "--bind", plan.standIns?.get(path) ?? path);
    else if (readable.has(path) && around === "hidden") {
      const info = lookUp(path);
      if (info?.isSymlink) options.set(path, ["--symlink", Deno.readLinkSync(path), path]);
      else if (info) mount(path, "read-only", "--ro-bind", path);
    }
  }

  // A mount point cannot be renamed, so no folder above a protected path can be swapped for another. These mounts
  // are made first and then covered, since a file could not be renamed across one that showed.
  const pins = new Set<string>();
  for (const [path] of [...views].filter(([, view]) => view !== "writable")) {
    for (let above = parentOf(path); above !== "/" && viewOf(above) === "writable"; above = parentOf(above)) {
      if (!views.has(above)) pins.add(above);
    }
  }
  const isRootWritable = views.get("/") === "writable";
  // A cover comes last, so it must have no mount below it.
  const parents = new Set<string>();
  for (let path of options.keys()) while (path !== "/" && !parents.has(path = parentOf(path))) parents.add(path);
  const left = canCover && plan.marker ? fitting(covers.filter(([, path]) => !parents.has(path))) : [];
  for (const [, path] of left) options.delete(path);
  const all = [
    ...[isRootWritable ? "--bind" : "--ro-bind", "/", "/", "--dev", "/dev"],
    // Others write there to make user namespaces. Root could also set up the kernel, so for root it stays read-only.
    ...capabilities && !isRootWritable ? [] : ["--proc", "/proc"],
    ...plan.marker ? ["--tmpfs", plan.marker, "--dir", EMPTY_FOLDER] : [],
    ...terminals ? ["--dev-bind", "/dev/pts", "/dev/pts"] : [],
    ...[...pins].sort().flatMap((path) => ["--bind", path, path]),
    ...[...options.values()].flat(),
    ...emptied.filter((path) => options.has(path)).flatMap((path) => ["--remount-ro", path]),
  ];
  return { options: all, covers: left };
}
