// The client's side of ZeroMQ's wire protocol, ZMTP 3.0 with the NULL mechanism: https://rfc.zeromq.org/spec/23/
// The zeromq package's native builds need a newer glibc than Debian 12 has.
import { concatBytes, readChunks } from "../../core/kit/system.ts";

const MORE = 1, LONG = 2, COMMAND = 4;
const GREETING_BYTES = 64;
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
const encoder = new TextEncoder();

export interface Connection {
  read(into: Uint8Array): Promise<number | null>;
  write(bytes: Uint8Array): Promise<number>;
  close(): void;
}

export class ZmtpSocket {
  readonly #chunks: AsyncGenerator<Uint8Array>;
  #unread: Uint8Array = new Uint8Array();
  #writing: Promise<void> = Promise.resolve();

  constructor(readonly connection: Connection) {
    this.#chunks = readChunks(connection);
  }

  /** A SUB socket subscribes to everything. */
  async handshake(type: "DEALER" | "SUB"): Promise<void> {
    const greeting = new Uint8Array(GREETING_BYTES);
    greeting.set([0xff, 0, 0, 0, 0, 0, 0, 0, 0, 0x7f, 3, 0, ...encoder.encode("NULL")]);
    await this.#write(greeting);
    const theirs = await this.#take(GREETING_BYTES);
    if (theirs[0] !== 0xff || theirs[10] < 3) throw new Error("it does not speak ZMTP 3");
    await this.#write(
      frame(COMMAND, encoder.encode(`\x05READY\x0bSocket-Type\0\0\0${String.fromCharCode(type.length)}${type}`)),
    );
    await this.#frame(MAX_MESSAGE_BYTES);
    if (type === "SUB") await this.send([Uint8Array.of(1)]);
  }

  send(parts: Uint8Array[]): Promise<void> {
    return this.#write(concatBytes(parts.map((part, index) => frame(index < parts.length - 1 ? MORE : 0, part))));
  }

  /** The next message's parts. It throws once the connection has ended. */
  async receive(): Promise<Uint8Array[]> {
    const parts: Uint8Array[] = [];
    for (let room = MAX_MESSAGE_BYTES;;) {
      const { flags, body } = await this.#frame(room);
      if (flags & COMMAND) continue;
      parts.push(body);
      room -= body.length;
      if (!(flags & MORE)) return parts;
    }
  }

  async #frame(room: number): Promise<{ flags: number; body: Uint8Array }> {
    const [flags] = await this.#take(1);
    const size = (await this.#take(flags & LONG ? 8 : 1)).reduce((sum, byte) => sum * 256 + byte, 0);
    if (size > room) throw new Error(`it sent a message of over ${MAX_MESSAGE_BYTES} bytes`);
    return { flags, body: await this.#take(size) };
  }

  async #take(count: number): Promise<Uint8Array> {
    const pieces = [this.#unread];
    for (let size = this.#unread.length; size < count; size += pieces.at(-1)!.length) {
      const { value, done } = await this.#chunks.next();
      if (done) throw new Error("it closed its connection");
      pieces.push(value);
    }
    const bytes = pieces.length === 1 ? pieces[0] : concatBytes(pieces);
    this.#unread = bytes.subarray(count);
    return bytes.subarray(0, count);
  }

  #write(bytes: Uint8Array): Promise<void> {
    return this.#writing = this.#writing.then(async () => {
      for (let sent = 0; sent < bytes.length;) sent += await this.connection.write(bytes.subarray(sent));
    });
  }
}

function frame(flags: number, body: Uint8Array): Uint8Array {
  if (body.length < 256) return concatBytes([Uint8Array.of(flags, body.length), body]);
  const header = new DataView(new ArrayBuffer(9));
  header.setUint8(0, flags | LONG);
  header.setBigUint64(1, BigInt(body.length));
  return concatBytes([new Uint8Array(header.buffer), body]);
}
