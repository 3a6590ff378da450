import { until } from "./wait.ts";

/** Database servers refuse to run as root. */
const ACCOUNT = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** A temporary folder, and the database server that runs in it. */
export class ServerFolder {
  readonly path = Deno.makeTempDirSync({ dir: "/tmp", prefix: "hanzo-server-" });
  #server?: Deno.ChildProcess;

  constructor() {
    if (ACCOUNT) Deno.chownSync(this.path, ACCOUNT.uid, ACCOUNT.gid);
  }

  async run(program: string, args: string[]) {
    const { success, stdout, stderr } = await new Deno.Command(program, { args, cwd: this.path, ...ACCOUNT }).output();
    if (!success) throw new Error(`${program} failed: ${await new Blob([stdout, stderr]).text()}`);
  }

  /** Starts the server, waits until it logs `ready`, and returns its port. */
  async serve(program: string, argsFor: (port: number) => string[], ready: string) {
    for (let attempt = 1;; attempt++) {
      const port = freePort();
      const logPath = `${this.path}/log-${attempt}`;
      const args = ["-c", 'exec "$@" >"$0" 2>&1', logPath, program, ...argsFor(port)];
      Deno.writeTextFileSync(logPath, "");
      Deno.chmodSync(logPath, 0o666);
      const server = new Deno.Command("sh", { args, cwd: this.path, stdin: "null", ...ACCOUNT }).spawn();
      let ended = false;
      server.status.then(() => ended = true);
      await until(`${program} to start`, () => ended || Deno.readTextFileSync(logPath).includes(ready), 120);
      if (!ended) {
        this.#server = server;
        return port;
      }
      // Another test may have taken the port in the meantime.
      if (attempt === 5) throw new Error(`${program} did not start: ${Deno.readTextFileSync(logPath)}`);
    }
  }

  async stop(signal: Deno.Signal) {
    this.#server?.kill(signal);
    await this.#server?.status;
    Deno.removeSync(this.path, { recursive: true });
  }
}

export function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}
