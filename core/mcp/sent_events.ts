// What was sent to clients of 2025, so that one whose connection drops during a long call can still get the answer.
import type { EventStore, JSONRPCMessage } from "@modelcontextprotocol/server";

const KEPT_EVENTS = 10_000;
const KEPT_LENGTH = 16_000_000;

/** The latest events of all sessions, within one budget. */
export class SentEvents {
  readonly #events = new Map<string, { session: symbol; stream: string; json: string }>();
  #count = 0;
  #length = 0;

  /** A session can replay only its own. */
  forSession(): EventStore {
    const session = Symbol();
    const streamOf = (id: string): string | undefined => {
      const event = this.#events.get(id);
      return event?.session === session ? event.stream : undefined;
    };
    return {
      storeEvent: (stream, message) => Promise.resolve(this.#add(session, stream, message)),
      getStreamIdForEventId: (id) => Promise.resolve(streamOf(id)),
      replayEventsAfter: async (last, { send }) => {
        const stream = streamOf(last) ?? "";
        for (const [id, event] of this.#events) {
          const isMissed = Number(id) > Number(last) && event.session === session && event.stream === stream;
          // An empty event only gave the client an id to resume from.
          if (isMissed && event.json !== "{}") await send(id, JSON.parse(event.json));
        }
        return stream;
      },
    };
  }

  #add(session: symbol, stream: string, message: JSONRPCMessage): string {
    const [id, json] = [String(++this.#count), JSON.stringify(message)];
    this.#events.set(id, { session, stream, json });
    this.#length += json.length;
    for (const [oldest, event] of this.#events) {
      if (this.#events.size <= KEPT_EVENTS && this.#length <= KEPT_LENGTH) break;
      this.#events.delete(oldest);
      this.#length -= event.json.length;
    }
    return id;
  }
}
