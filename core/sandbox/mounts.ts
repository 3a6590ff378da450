// A plan as bubblewrap's mounts. It reads the whole mount table again for each, which is most of what it costs.
import { isWithin, lstatIfPresent, parentOf } from "../os/paths.ts";
import { type Kernel, SINCE } from "./landlock.ts";
import type { Plan } from "./plan.ts";

/** How a path, and what lies below it, looks to the command. */
type View = "writable" | "read-only" | "hidden";

export function mounts(plan: Plan, { launcher, abi, capabilities }: Kernel): string[] {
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
  const options: string[] = [];
  const emptied: string[] = [];
  const mount = (path: string, view: View, ...words: string[]): void => {
    views.set(path, view);
    if (path !== "/") options.push(...words, path);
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
      if (info?.isDirectory) {
        mount(path, "hidden", "--tmpfs");
        emptied.push("--remount-ro", path);
      } else if (info && !info.isSymlink) {
        // Devices cannot be opened there, so reading fails, where an empty file would pass for the real one.
        mount(path, "hidden", "--ro-bind", substitute ?? "/dev/null");
      }
    } else if (readOnly.has(path) && (around === "writable" || writable.has(path))) {
      if (lookUp(path)?.isSymlink === false) mount(path, "read-only", "--ro-bind", path);
    } else if (writable.has(path)) mount(path, "writable", "--bind", plan.standIns?.get(path) ?? path);
    else if (readable.has(path) && around === "hidden") {
      const info = lookUp(path);
      if (info?.isSymlink) options.push("--symlink", Deno.readLinkSync(path), path);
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
  return [
    ...[isRootWritable ? "--bind" : "--ro-bind", "/", "/", "--dev", "/dev"],
    // Others write there to make user namespaces. Root could also set up the kernel, so for root it stays read-only.
    ...capabilities && !isRootWritable ? [] : ["--proc", "/proc"],
    ...plan.marker ? ["--tmpfs", plan.marker] : [],
    ...terminals ? ["--dev-bind", "/dev/pts", "/dev/pts"] : [],
    ...[...pins].sort().flatMap((path) => ["--bind", path, path]),
    ...options,
    ...emptied,
  ];
}
