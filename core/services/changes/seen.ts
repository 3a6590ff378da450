import type { Service, Services } from "../../base/service.ts";
import { stampOf, statIfPresent } from "../../os/paths.ts";

const KEY = "seen-files";
const MAX_FILES = 10_000;

/** What each file was when this runtime last showed or wrote it: its digest, or its stamp if only a part was read. */
export class SeenFiles implements Service {
  readonly #digests = new Map<string, string>();

  static of(runtime: Services): SeenFiles {
    return runtime.service(KEY, () => new SeenFiles());
  }

  static running(runtime?: Services): SeenFiles | undefined {
    return runtime?.runningService<SeenFiles>(KEY);
  }

  has(real: string): boolean {
    return this.#digests.has(real);
  }

  /** Ask before a change. The result takes the digest that the file turns out to have had. */
  wasSeenAs(real: string): (sha256?: string | null) => boolean {
    const known = this.#digests.get(real);
    const info = known?.includes(" ") ? statIfPresent(real) : undefined;
    return (sha256) => known !== undefined && known === (info ? stampOf(info) : sha256);
  }

  set(real: string, seen: string | Deno.FileInfo): void {
    this.#digests.delete(real);
    this.#digests.set(real, typeof seen === "string" ? seen : stampOf(seen));
    if (this.#digests.size > MAX_FILES) this.#digests.delete(this.#digests.keys().next().value!);
  }

  close(): void {}
}
