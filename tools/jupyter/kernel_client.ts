import { connectLocal, signalGroup } from "../../core/kit/processes.ts";
import { abortable, messageOf, settlesWithin, sleep, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { type Channel, isIpykernel, type KernelProcess, launchKernel } from "./kernel_process.ts";
import type { Kernelspec } from "./kernelspecs.ts";
import { Codec, type Message } from "./messages.ts";
import { ZmtpSocket } from "./zmtp.ts";

const START_MS = 90_000;
const LOG_LENGTH = 2000;
/** Less than the time that a stopped call gets to hand over its result. */
const INTERRUPT_MS = 1500;

interface Pending {
  listen(message: Message): void;
  fail(error: ToolError): void;
}

/** A running kernel. */
export class KernelClient {
  /** Set once the kernel is gone. */
  death?: ToolError;
  readonly #sockets = new Map<Channel, ZmtpSocket>();
  readonly #pending = new Map<string, Pending>();
  readonly #executing = new Set<string>();
  #log = "";
  #published = false;
  #stopping?: Promise<void>;

  private constructor(readonly spec: Kernelspec, readonly launched: KernelProcess, readonly codec: Codec) {
    const { child } = launched;
    const logged = Promise.all([child.stdout, child.stderr].map(async (stream) => {
      for await (const text of stream.pipeThrough(new TextDecoderStream() as TransformStream<Uint8Array, string>)) {
        this.#log = (this.#log + text).slice(-LOG_LENGTH);
      }
    }));
    child.exitCode.then(async (code) => {
      await settlesWithin(logged, 200);
      await this.#lose(`it exited with code ${code}${code === 137 ? ", perhaps for lack of memory" : ""}`);
    });
  }

  static async start(context: ToolContext, spec: Kernelspec, cwd: string): Promise<KernelClient> {
    const codec = new Codec();
    const kernel = new KernelClient(spec, await launchKernel(context, spec, cwd, codec.key), codec);
    const signal = AbortSignal.any([context.signal, AbortSignal.timeout(START_MS)]);
    try {
      await abortable(kernel.#connect(), signal);
      return kernel;
    } catch (error) {
      if (!signal.aborted) await settlesWithin(kernel.launched.child.exitCode.then(() => sleep(250)), 1000);
      const reason = kernel.death?.cause ?? messageOf(error);
      await kernel.stop();
      const { loopback, backend } = await context.processes.sandbox();
      const hint = loopback !== "none"
        ? ""
        : ` With the network off, ${backend} also forbids loopback sockets, which ipykernel ` +
          "uses inside itself. Install bubblewrap, or turn the network on.";
      throw new ToolError(
        "unavailable",
        `The kernel ${spec.name} did not start: ${reason}.${hint} ${kernel.#log}`.trim(),
      );
    }
  }

  get busy(): boolean {
    return this.#executing.size > 0;
  }

  /** Runs code, and gives the kernel's reply once every output has come. The signal interrupts it. */
  async execute(code: string, signal: AbortSignal, onOutput: (message: Message) => void): Promise<Message["content"]> {
    // Waiting here and not in the kernel's queue means that a cancelled call never runs, nor interrupts another.
    while (this.busy && !this.death) await sleep(20, signal);
    signal.throwIfAborted();
    if (this.death) throw this.death;
    const id = crypto.randomUUID();
    const { promise, resolve, reject } = Promise.withResolvers<Message["content"]>();
    let reply: Message["content"] | undefined;
    let idle = false;
    const begun = Promise.withResolvers<void>();
    const listen = (message: Message): void => {
      if (message.type === "execute_reply") reply = message.content;
      else if (message.type === "status") idle = message.content.execution_state === "idle";
      else onOutput(message);
      if (message.type === "execute_input") begun.resolve();
      if (reply && idle) resolve(reply);
    };
    this.#executing.add(id);
    this.#pending.set(id, { listen, fail: reject });
    const done = promise.finally(() => [this.#executing, this.#pending].forEach((it) => it.delete(id)));
    const options = {
      silent: false,
      store_history: true,
      user_expressions: {},
      allow_stdin: false,
      stop_on_error: false,
    };
    this.#send("shell", "execute_request", { code, ...options }, id);
    try {
      return await abortable(done, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      // A kernel ignores an interrupt that comes before the code has begun.
      await settlesWithin(begun.promise, INTERRUPT_MS / 3);
      await this.interrupt(INTERRUPT_MS);
      throw error;
    }
  }

  /** Says whether the kernel became idle in time. */
  async interrupt(milliseconds: number): Promise<boolean> {
    if (!this.busy) return true;
    if (isIpykernel(this.spec) || this.spec.interrupt_mode === "message") {
      this.#send("control", "interrupt_request", {});
    } else signalGroup(this.launched.child.pid, "SIGINT");
    const [running] = this.#executing;
    for (const end = Date.now() + milliseconds; this.#executing.has(running) && Date.now() < end;) await sleep(20);
    return !this.#executing.has(running);
  }

  /** Lets an idle kernel run its exit handlers, and then ends all that it started. */
  stop(): Promise<void> {
    return this.#stopping ??= (async () => {
      const { child, folder } = this.launched;
      const polite = !this.death && !this.busy && this.#published;
      this.#fail(new ToolError("kernel_died", "The kernel was shut down or restarted."));
      if (polite) {
        this.#send("control", "shutdown_request", { restart: false });
        await settlesWithin(child.exitCode, 1000);
      }
      await child.stop();
      for (const socket of this.#sockets.values()) socket.connection.close();
      folder.remove("");
    })();
  }

  async #connect(): Promise<void> {
    const pause = async (milliseconds: number): Promise<void> => {
      await sleep(milliseconds);
      if (this.death) throw this.death;
    };
    for (const channel of ["shell", "control", "iopub"] as const) {
      let connection;
      while (!(connection = await connectLocal(this.launched.addressOf(channel)))) await pause(20);
      const socket = new ZmtpSocket(connection);
      this.#sockets.set(channel, socket);
      await socket.handshake(channel === "iopub" ? "SUB" : "DEALER");
      void this.#receive(channel, socket);
    }
    // A subscription takes a moment to hold, and whatever is published before then is lost.
    for (let tries = 0; !this.#published; tries++) {
      if (tries % 10 === 0) this.#send("shell", "kernel_info_request", {});
      await pause(20);
    }
  }

  #send(channel: Channel, type: string, content: object, id: string = crypto.randomUUID()): void {
    this.#sockets.get(channel)!.send(this.codec.encode(id, type, content)).catch((error) => this.#disconnected(error));
  }

  async #receive(channel: Channel, socket: ZmtpSocket): Promise<void> {
    try {
      for (;;) {
        const parts = await socket.receive();
        const message = this.codec.decode(parts);
        if (!message.parent) continue;
        this.#published ||= channel === "iopub";
        this.#pending.get(message.parent)?.listen(message);
      }
    } catch (error) {
      await this.#disconnected(error);
    }
  }

  /** If the process is ending too, its exit code tells more. */
  async #disconnected(error: unknown): Promise<void> {
    if (!this.death && !await settlesWithin(this.launched.child.exitCode, 2000)) await this.#lose(messageOf(error));
  }

  #lose(reason: string): Promise<void> {
    const message = `The kernel died: ${reason}. Its variables are lost, and the next run starts a new one.`;
    this.#fail(new ToolError("kernel_died", `${message} ${this.#log}`.trim(), { cause: reason }));
    return this.stop();
  }

  #fail(death: ToolError): void {
    this.death ??= death;
    for (const { fail } of this.#pending.values()) fail(this.death);
  }
}
