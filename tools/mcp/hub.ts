import { fingerprint, type StateFolder } from "../../core/kit/system.ts";
import { abortable, isConfined, type Service, type ToolContext } from "../../core/kit/tool.ts";
import type { Connection, Offer, RemoteTool } from "./connection.ts";
import type { Server } from "./servers.ts";

interface Remembered {
  /** Which definition of the server gave it. */
  definition: string;
  time: number;
}

interface Listing extends Remembered {
  tools: RemoteTool[];
}

const FORMAT_VERSION = 1;
const FRESH_MS = 24 * 3600 * 1000;

/** The running servers of one runtime, and what is remembered of their tools. */
export class Hub implements Service {
  readonly #connections = new Map<string, Connection>();
  readonly #tools = new WeakMap<Connection, RemoteTool[]>();

  static of({ runtime }: ToolContext): Hub {
    return runtime.service("mcp-hub", () => new Hub());
  }

  isRunning(name: string): boolean {
    return [...this.#connections.values()].some((it) => it.server.name === name && !it.closed);
  }

  /** Runs work against a server, which is started if it is not running. */
  async using<T>(context: ToolContext, server: Server, work: (connection: Connection) => Promise<T>): Promise<T> {
    const { Connection, NotRun } = await import("./connection.ts");
    // A child agent with a narrower policy must not borrow a process that was started under a wider one.
    const key = JSON.stringify([server, isConfined(context.scope), { ...context.settings, mcp_servers: undefined }]);
    for (let attempt = 1;; attempt++) {
      context.signal.throwIfAborted();
      if (this.#connections.get(key)?.closed !== false) this.#connections.set(key, new Connection(context, server));
      const connection = this.#connections.get(key)!;
      await abortable(connection.ready, context.signal);
      try {
        return await work(connection);
      } catch (error) {
        if (!(error instanceof NotRun) || attempt > 1) throw error;
      }
    }
  }

  /** A running server's tools, asked for again unless the last answer is `enough`. */
  async toolsOf(
    context: ToolContext,
    connection: Connection,
    enough?: (tools: RemoteTool[]) => boolean,
  ): Promise<RemoteTool[]> {
    const known = this.#tools.get(connection);
    if (known && enough?.(known)) return known;
    const tools = await connection.listTools(context.signal);
    this.#tools.set(connection, tools);
    const listing: Listing = { definition: definitionOf(connection.server), time: Date.now(), tools };
    const consequence = "Each search will start the servers.";
    listings(context).writeCache(`${connection.server.name}.json`, FORMAT_VERSION, listing, consequence);
    return tools;
  }

  /** An idle server's tools as of the last day, so that a search need not start it. */
  rememberedTools(context: ToolContext, server: Server): RemoteTool[] | undefined {
    if (this.isRunning(server.name)) return undefined;
    const saved = listings(context).readCache<Listing>(`${server.name}.json`, FORMAT_VERSION, { tools: "array" });
    return isFresh(saved, server) ? saved!.tools : undefined;
  }

  /** A running server's resources and prompts. */
  async offerOf(context: ToolContext, connection: Connection): Promise<Offer> {
    const offer = await connection.listOffer(context.signal);
    const saved = { ...offer, definition: definitionOf(connection.server), time: Date.now() };
    const consequence = "Each listing of resources and prompts will start the servers.";
    listings(context).writeCache(`${connection.server.name}.content.json`, FORMAT_VERSION, saved, consequence);
    return offer;
  }

  /** The same for an idle server, as of the last day. */
  rememberedOffer(context: ToolContext, server: Server): Offer | undefined {
    if (this.isRunning(server.name)) return undefined;
    const shape = { resources: "array", templates: "array", prompts: "array" } as const;
    const saved = listings(context).readCache<Offer & Remembered>(`${server.name}.content.json`, FORMAT_VERSION, shape);
    return isFresh(saved, server) ? saved : undefined;
  }

  /** Stops a server, or all of them. */
  async close(name?: string): Promise<void> {
    const ending = [...this.#connections].filter(([, { server }]) => name === undefined || server.name === name);
    for (const [key] of ending) this.#connections.delete(key);
    await Promise.all(ending.map(([, connection]) => connection.close()));
  }
}

function isFresh(saved: Remembered | undefined, server: Server): boolean {
  return saved?.definition === definitionOf(server) && Date.now() - saved.time < FRESH_MS;
}

function listings({ state, workspace }: ToolContext): StateFolder {
  return state.folder("mcp/servers").forWorkspace(workspace);
}

function definitionOf({ command, args, env, url, headers }: Server): string {
  return fingerprint(JSON.stringify([command, args, env, url, headers]));
}
