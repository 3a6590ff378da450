// Tells a client of 2025 when a resource that it subscribed to has changed.
import { INVALID_PARAMS, ProtocolError, type Server } from "@modelcontextprotocol/server";
import { messageOf } from "../base/error.ts";
import { sleep } from "../base/sleep.ts";

const POLL_MS = 1000;
const MAX_SUBSCRIPTIONS = 64;

export class Subscriptions {
  readonly #watched = new Map<string, AbortController>();

  constructor(readonly server: Server, readonly lifetime: AbortSignal) {}

  /** A resource without a `version` never changes. */
  async add(uri: string, version?: () => unknown): Promise<void> {
    this.remove(uri);
    if (!version) return;
    const first = await version();
    if (this.#watched.size >= MAX_SUBSCRIPTIONS) {
      throw new ProtocolError(INVALID_PARAMS, `A client may have ${MAX_SUBSCRIPTIONS} subscriptions. End one first.`);
    }
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, this.lifetime]);
    this.#watched.set(uri, stop);
    this.#watch(uri, version, first, signal).catch((error) => {
      if (!signal.aborted) console.error(`hanzo: stopped watching ${uri}: ${messageOf(error)}`);
    });
  }

  remove(uri: string): void {
    this.#watched.get(uri)?.abort();
    this.#watched.delete(uri);
  }

  async #watch(uri: string, version: () => unknown, seen: unknown, signal: AbortSignal): Promise<void> {
    for (await sleep(POLL_MS, signal); this.server.transport; await sleep(POLL_MS, signal)) {
      const now = await version();
      if (now !== seen && !signal.aborted) await this.server.sendResourceUpdated({ uri });
      seen = now;
    }
  }
}
