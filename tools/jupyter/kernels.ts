import { dirname } from "node:path";
import { abortable, isConfined, type Service, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { KernelClient } from "./kernel_client.ts";
import { DEFAULT_KERNEL, requireKernelspec } from "./kernelspecs.ts";

const MAX_KERNELS = 16;
/** How long a kernel's variables keep the keeper process alive after their last use. */
const KEEP_MS = 60 * 60 * 1000;

/** One kernel a notebook, by its real path, and one under "" for code without a notebook. */
export class Kernels implements Service {
  readonly running: Map<string, KernelClient> = new Map();
  readonly #starting = new Map<string, Promise<KernelClient>>();
  #usedAt = 0;

  /** A kernel keeps the sandbox that it started in, so calls under different policies share none. */
  static of(context: ToolContext): Kernels {
    const policy = JSON.stringify([isConfined(context.scope), context.settings.sandbox_policy]);
    return context.runtime.service(`jupyter:${policy}`, () => new Kernels());
  }

  get busy(): boolean {
    return Date.now() - this.#usedAt < KEEP_MS && [...this.running.values()].some((kernel) => !kernel.death);
  }

  /** The notebook's kernel, started if need be. `wanted` is what the caller asked for, and `usual` the notebook's own. */
  async use(context: ToolContext, path: string, wanted?: string, usual = DEFAULT_KERNEL): Promise<KernelClient> {
    this.#usedAt = Date.now();
    if (!this.running.has(path) && !this.#starting.has(path)) {
      this.#starting.set(path, this.#start(context, path, wanted ?? usual).finally(() => this.#starting.delete(path)));
    }
    const kernel = this.running.get(path) ?? await abortable(this.#starting.get(path)!, context.signal);
    if (kernel.death) {
      // Running on in a new kernel would hide that the variables are gone.
      await this.stop(path);
      throw kernel.death;
    }
    if (!wanted || wanted.toLowerCase() === kernel.spec.name) return kernel;
    throw new ToolError(
      "invalid_input",
      `The kernel ${kernel.spec.name} is running here. Set restart to change to ${wanted}.`,
    );
  }

  async restart(context: ToolContext, path: string, wanted?: string, usual?: string): Promise<KernelClient> {
    const name = wanted ?? this.running.get(path)?.spec.name ?? usual;
    // A mistyped name must not cost the running kernel.
    if (wanted) await requireKernelspec(context, wanted);
    await this.stop(path);
    return await this.use(context, path, name);
  }

  async stop(path: string): Promise<void> {
    const kernel = this.running.get(path);
    this.running.delete(path);
    await kernel?.stop();
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#starting.values());
    await Promise.all([...this.running.keys()].map((path) => this.stop(path)));
  }

  async #start(context: ToolContext, path: string, name: string): Promise<KernelClient> {
    if (this.running.size + this.#starting.size >= MAX_KERNELS) {
      throw new ToolError("unavailable", `${MAX_KERNELS} kernels are running. Shut one down with jupyter_kernel.`);
    }
    const kernel = await KernelClient.start(
      context,
      await requireKernelspec(context, name),
      path ? dirname(path) : context.workspace,
    );
    this.running.set(path, kernel);
    return kernel;
  }
}
