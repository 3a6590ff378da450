import { FileChangeType } from "vscode-languageserver-protocol";
import type { Files } from "../../core/kit/files.ts";
import { nameOf, relativeWithin } from "../../core/kit/system.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import { type TreeChange, TreeWatch } from "../../core/kit/tree.ts";
import { Activity } from "./activity.ts";
import { Connection } from "./connection.ts";
import { Documents } from "./documents.ts";
import { type Abilities, handshake } from "./handshake.ts";
import { uriOf } from "./positions.ts";
import { type ServerSpec, serves } from "./servers.ts";
import { sourceIfReadable } from "./source.ts";

/** After more changes than this, such as a switch of branch, a new server is quicker and surer. */
const MAX_FOLLOWED_CHANGES = 100;
const BUILD_OUTPUT = /(^|\/)(dist|build|out|coverage)\//;
const CHANGE_TYPES = {
  created: FileChangeType.Created,
  changed: FileChangeType.Changed,
  deleted: FileChangeType.Deleted,
};

/** One running server, kept in step with its project's files. */
export class Session {
  readonly activity: Activity;
  readonly documents: Documents;
  readonly watch: TreeWatch;
  /** What the spec made of the project's files when the server started. */
  readonly projectOptions?: object;
  abilities!: Abilities;
  /** The generation for which its compiler was last asked to run, and the server's tick at that time. */
  saved = { generation: -1, tick: 0 };
  /** Changed files that no request has named since. */
  readonly unasked = new Set<string>();
  /** Files of other roots that have changed, and that its own may import. */
  readonly foreign = new Set<string>();
  #outdated = false;

  private constructor(readonly spec: ServerSpec, readonly root: string, readonly connection: Connection, files: Files) {
    this.activity = new Activity(connection, spec);
    this.documents = new Documents(connection, this.activity, spec);
    const wants = (name: string): boolean => serves(spec, name) || this.#isManifest(name);
    this.watch = new TreeWatch({ root, permissions: files.scope.permissions, wants });
    this.projectOptions = this.#optionsNow();
  }

  static async start(context: ToolContext, spec: ServerSpec, root: string): Promise<Session> {
    const [program, ...args] = spec.command;
    const launch = { program, args, cwd: root, env: spec.env };
    const child = await context.processes.start({ ...launch, stdin: "piped", lifetime: "runtime", ignoresGit: true });
    const session = new Session(spec, root, new Connection(spec.name, child), context.files);
    try {
      session.abilities = await handshake(session, context.signal);
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  /** False once it has ended, or its project has changed too much to follow. */
  get usable(): boolean {
    return !this.#outdated && !this.connection.signal.aborted;
  }

  /** Tells the server what has changed on disk, and returns those paths. */
  async refresh(files: Files): Promise<string[]> {
    if (!this.usable) return [];
    const changes = this.watch.changes();
    const paths = changes.map(({ path }) => path);
    const sources = paths.filter((path) => this.documents.get(path) || !this.isBuildOutput(path));
    // This stays set if the call is cancelled half-way, since the changes would be lost.
    this.#outdated = true;
    if (sources.length > MAX_FOLLOWED_CHANGES || sources.some((path) => this.#isManifest(nameOf(path)))) return paths;
    if (this.foreign.size > MAX_FOLLOWED_CHANGES) return paths;
    if (changes.length && JSON.stringify(this.#optionsNow()) !== JSON.stringify(this.projectOptions)) return paths;
    if (changes.length) this.#announce(changes);
    if (this.spec.loadsOnDemand) sources.forEach((path) => this.unasked.add(path));
    const unwatched = this.documents.paths.filter((path) => !this.watch.has(path));
    const foreign = [...this.foreign];
    this.foreign.clear();
    // Servers take their time over a file event, but an open text counts at once.
    for (const path of new Set([...sources, ...unwatched, ...foreign])) {
      const text = await sourceIfReadable(files, path);
      if (text === undefined) this.documents.close(path);
      else this.documents.set(path, text);
    }
    this.#outdated = false;
    return paths;
  }

  isBuildOutput(path: string): boolean {
    // Only scripts are built into their own language. A Go or Python package may well be called `build`.
    const mayBeBuilt = serves(this.spec, "a.ts") || !serves(this.spec, path);
    return mayBeBuilt && BUILD_OUTPUT.test(relativeWithin(this.root, path));
  }

  async close(): Promise<void> {
    this.#outdated = true;
    this.watch.close();
    await this.connection.close();
  }

  #announce(changes: TreeChange[]): void {
    this.documents.generation++;
    for (const { path, kind } of changes) if (kind === "deleted") this.documents.close(path);
    this.connection.notify("workspace/didChangeWatchedFiles", {
      changes: changes.map(({ path, kind }) => ({ uri: uriOf(path), type: CHANGE_TYPES[kind] })),
    });
  }

  #optionsNow(): object | undefined {
    return this.spec.optionsFor?.(this.watch.files());
  }

  #isManifest(name: string): boolean {
    return this.spec.root_markers.includes(name) || (this.spec.manifests?.includes(name) ?? false);
  }
}
