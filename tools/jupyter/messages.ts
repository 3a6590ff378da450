// Jupyter's messaging protocol, version 5.3.
import { createHmac } from "node:crypto";

const DELIMITER = "<IDS|MSG>";
const encoder = new TextEncoder();
const decoder = new TextDecoder();

export interface Message {
  type: string;
  /** The id of the request that it answers. */
  parent?: string;
  content: Record<string, unknown>;
}

/** Writes and reads one session's signed messages. */
export class Codec {
  readonly key: string = crypto.randomUUID();
  readonly #session = crypto.randomUUID();

  encode(id: string, type: string, content: object): Uint8Array[] {
    const header = {
      msg_id: id,
      msg_type: type,
      session: this.#session,
      username: "hanzo",
      date: new Date(),
      version: "5.3",
    };
    const body = [header, {}, {}, content].map((part) => encoder.encode(JSON.stringify(part)));
    return [encoder.encode(DELIMITER), encoder.encode(this.#sign(body)), ...body];
  }

  decode(parts: Uint8Array[]): Message {
    const start = parts.findIndex((part) => part.length === DELIMITER.length && decoder.decode(part) === DELIMITER);
    const body = parts.slice(start + 2, start + 6);
    if (start < 0 || decoder.decode(parts[start + 1]) !== this.#sign(body)) {
      throw new Error("it sent a wrongly signed message");
    }
    const [header, parent, , content] = body.map((part) => decoder.decode(part));
    return {
      type: JSON.parse(header).msg_type,
      parent: JSON.parse(parent)?.msg_id,
      content: JSON.parse(content, keepNumbers),
    };
  }

  #sign(body: Uint8Array[]): string {
    return body.reduce((hmac, part) => hmac.update(part), createHmac("sha256", this.key)).digest("hex");
  }
}

/** An output's `1.0` and its big integers are saved as the kernel wrote them. */
function keepNumbers(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || String(value) === context?.source) return value;
  return (JSON as unknown as { rawJSON(text: string): unknown }).rawJSON(context!.source!);
}
