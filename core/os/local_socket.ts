/** A Unix socket's path, or a loopback port. */
export type LocalAddress = string | number;

/** Connects to a program that hanzo started. Gives `undefined` while the program is not yet listening. */
export async function connectLocal(address: LocalAddress): Promise<Deno.Conn | undefined> {
  try {
    if (typeof address === "string") return await Deno.connect({ transport: "unix", path: address });
    const connection = await Deno.connect({ hostname: "127.0.0.1", port: address });
    connection.setNoDelay(true);
    return connection;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.ConnectionRefused) return undefined;
    throw error;
  }
}

/** Distinct loopback ports that were free a moment ago. */
export function freePorts(count: number): number[] {
  const listeners = Array.from({ length: count }, () => Deno.listen({ hostname: "127.0.0.1", port: 0 }));
  for (const listener of listeners) listener.close();
  return listeners.map(({ addr }) => addr.port);
}
