import type { Service, Services } from "../../base/service.ts";

const KEY = "seen-files";
const MAX_FILES = 10_000;

/** The digest that each file had when this runtime last showed or wrote all of it. */
export class SeenFiles implements Service {
  readonly #digests = new Map<string, string>();

  static of(runtime: Services): SeenFiles {
    return runtime.service(KEY, () => new SeenFiles());
  }

  static running(runtime?: Services): SeenFiles | undefined {
    return runtime?.runningService<SeenFiles>(KEY);
  }

  get(real: string): string | undefined {
    return this.#digests.get(real);
  }

  set(real: string, sha256: string): void {
    this.#digests.delete(real);
    this.#digests.set(real, sha256);
    if (this.#digests.size > MAX_FILES) this.#digests.delete(this.#digests.keys().next().value!);
  }

  close(): void {}
}
