import { type Entry, loadSnapshot, saveSnapshot, TreeScanner, walk } from "../../../core/kit/snapshot.ts";
import { childOf, fingerprint, isWithin, realPath, type StateFolder } from "../../../core/kit/system.ts";
import { type Service, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { FileSet, type Part } from "./file_set.ts";
import { compilePatterns, joined, type Pattern } from "./patterns.ts";

export type Kind = "inputs" | "outputs";

const MAX_ENTRIES = 500_000;
const MAX_LINKS = 10_000;
const MAX_KEPT_SCANNERS = 2000;

/** Scanners by the id of their pattern. A server keeps them between runs, and then looks only at what changed. */
class Scanners implements Service {
  readonly all = new Map<string, TreeScanner>();

  /** Drops those that were used longest ago. */
  trim(): void {
    for (const [id, scanner] of this.all) {
      if (this.all.size <= MAX_KEPT_SCANNERS) return;
      scanner.close();
      this.all.delete(id);
    }
  }

  close(): void {
    for (const scanner of this.all.values()) scanner.close();
    this.all.clear();
  }
}

/** The files of one run's steps. Steps share a look at a tree until something may have changed it. */
export class Trees {
  readonly #scanners: Scanners;
  readonly #home: string;
  readonly #taken = new Map<string, Promise<Entry | undefined>>();
  /** By the name of a snapshot's file: the trees that it holds, and those that it should. */
  readonly #stored = new Map<string, { known: Promise<Map<string, Entry>>; parts?: Map<string, Entry> }>();

  /** Snapshots are kept in `folder`, which spares the next process the hashing. */
  constructor(readonly context: ToolContext, readonly folder: StateFolder, readonly watches: boolean) {
    this.#scanners = context.runtime.service("trees", () => new Scanners());
    this.#scanners.trim();
    this.#home = realPath(context.scope.home, "/");
  }

  /** Says that files may have changed since the looks so far. */
  invalidate(): void {
    this.#taken.clear();
  }

  /** Throws a `ToolError` if the files cannot all be read. */
  async select(cwd: string, texts: readonly string[], kind: Kind): Promise<FileSet> {
    const { scope } = this.context;
    const options = { cwd, hidden: this.#home, followsLinks: kind === "inputs" };
    const patterns = await compilePatterns(texts, options);
    const name = `${fingerprint(JSON.stringify([cwd, texts, kind]))}.snapshot`;
    const parts: Part[] = [];
    const trees = new Map<string, Entry>();
    for (const pattern of patterns) {
      // A denied file is hashed, since it is never shown. What lies outside a model's folders is not even looked for.
      if (scope.driver === "model" && !scope.permissions.allowedPaths.some((it) => isWithin(it, pattern.root))) {
        throw new ToolError("path_outside_workspace", `${pattern.text} is outside the allowed folders.`);
      }
      const seen = new Set<string>();
      const pending = [{ path: "", real: pattern.root, above: [] as string[] }];
      for (const { path, real, above } of pending) {
        const id = path === "" && real === pattern.root ? pattern.id : JSON.stringify([pattern.id, path, real]);
        const found = pattern.choose(path, "folder") === "skip"
          ? undefined
          : await this.#take(id, name, pattern, path, real);
        if (found) trees.set(id, found);
        // A link was looked at in case it led to a folder.
        const tree = found?.kind === "folder" || pattern.selects(path) ? found : undefined;
        parts.push({ pattern, path, real, tree });
        for (const [inner, entry] of walk(tree, ({ counts }) => counts!.unusual > 0)) {
          const at = inner === "" ? real : childOf(real, inner);
          if (entry.kind === "unreadable") throw this.#unreadable(at);
          const target = entry.kind === "link" && kind === "inputs" ? targetOf(at) : undefined;
          // A package manager's links lead to one folder in countless ways, and the first is enough.
          if (!target || above.includes(target) || (above.length > 0 && seen.has(target))) continue;
          seen.add(target);
          if (pending.push({ path: joined(path, inner), real: target, above: [...above, real] }) <= MAX_LINKS) continue;
          throw new ToolError("invalid_input", `${pattern.text} leads through over ${MAX_LINKS} links.`);
        }
      }
    }
    // Only the selection that made a scanner stores its tree, so a shared one is read and written once.
    if (this.#stored.has(name)) this.#stored.get(name)!.parts = trees;
    return new FileSet(patterns, parts);
  }

  /** Writes the snapshots that have changed. */
  async save(): Promise<void> {
    for (const [name, { known, parts }] of this.#stored) {
      const before = await known;
      if (!parts || [...parts].every(([id, tree]) => before.get(id) === tree)) continue;
      const entries = [...parts].map(([id, tree]) => ({ ...NOTHING, name: id, entries: [tree] }));
      await saveSnapshot(this.folder, name, { ...NOTHING, entries });
    }
  }

  #take(id: string, name: string, pattern: Pattern, path: string, root: string): Promise<Entry | undefined> {
    const take = async (): Promise<Entry | undefined> => {
      const { all } = this.#scanners;
      const known = all.has(id) ? undefined : (await this.#known(name)).get(id);
      const scanner = all.get(id) ?? new TreeScanner({
        root,
        known,
        choose: (inner, kind) => pattern.choose(joined(path, inner), kind),
        maxEntries: MAX_ENTRIES,
        watch: this.watches,
      });
      all.delete(id);
      all.set(id, scanner);
      return await scanner.take(this.context.signal);
    };
    if (!this.#taken.has(id)) this.#taken.set(id, take());
    return this.#taken.get(id)!;
  }

  #known(name: string): Promise<Map<string, Entry>> {
    // A snapshot only saves time, so one that cannot be read is as good as none.
    const load = (): Promise<Map<string, Entry>> =>
      loadSnapshot(this.folder, name).catch(() => undefined)
        .then((top) => new Map(top?.entries?.map(({ name, entries }) => [name, entries![0]])));
    if (!this.#stored.has(name)) this.#stored.set(name, { known: load() });
    return this.#stored.get(name)!.known;
  }

  #unreadable(real: string): ToolError {
    const { files, scope } = this.context;
    const name = scope.permissions.isDenied(real) ? "a denied file" : files.display(real);
    return new ToolError("permission_denied", `${name} cannot be read.`);
  }
}

/** The folder that holds several trees in one stored snapshot. */
const NOTHING: Entry = { name: "", kind: "folder", mode: 0, size: 0, hash: "", ino: 0, mtime: 0, ctime: 0 };

/** `undefined` for a loop of links, which leads to no file. */
function targetOf(link: string): string | undefined {
  try {
    return realPath(link, "/");
  } catch (error) {
    if (error instanceof ToolError || error instanceof Deno.errors.FilesystemLoop) return undefined;
    throw error;
  }
}
