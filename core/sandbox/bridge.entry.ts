// Holds the network namespace that commands share under `network_hosts`, and joins its loopback to hanzo both ways.
import { connectLocal } from "../os/local_socket.ts";
import { entryArguments } from "../os/self.ts";

const [folder, port] = entryArguments();

async function write(to: Deno.Conn, bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length;) at += await to.write(bytes.subarray(at));
}

async function copy(from: Deno.Conn, to: Deno.Conn): Promise<void> {
  const buffer = new Uint8Array(65_536);
  for (let size; (size = await from.read(buffer)) !== null;) await write(to, buffer.subarray(0, size));
  await to.closeWrite();
}

/** Joins each connection to the one that `open` gives. A failure closes both, which is all that either can be told. */
async function serve(
  listener: Deno.Listener,
  open: (near: Deno.Conn) => Promise<Deno.Conn | undefined>,
): Promise<void> {
  for await (const accepted of listener) {
    (async () => {
      using near = accepted;
      using far = await open(near);
      if (far) await Promise.all([copy(near, far), copy(far, near)]);
    })().catch(() => {});
  }
}

/** hanzo sends a port in two bytes, and gets one byte back if something listens there. */
async function openPort(near: Deno.Conn): Promise<Deno.Conn | undefined> {
  const bytes = new Uint8Array(2);
  if (await near.read(bytes) !== 2) return undefined;
  const port = bytes[0] << 8 | bytes[1];
  const far = await connectLocal(port) ?? await Deno.connect({ hostname: "::1", port });
  await write(near, Uint8Array.of(1));
  return far;
}

serve(Deno.listen({ hostname: "127.0.0.1", port: Number(port) }), (near) => {
  (near as Deno.TcpConn).setNoDelay(true);
  return connectLocal(`${folder}/out`);
});
serve(Deno.listen({ transport: "unix", path: `${folder}/in` }), openPort);
console.log(Deno.pid);
// Its input ends when hanzo does, however that happens.
await Deno.stdin.read(new Uint8Array(1));
try {
  Deno.removeSync(folder, { recursive: true });
} finally {
  Deno.exit();
}
