// A client of the Turborepo remote cache API.
import { concatBytes } from "../../../core/kit/system.ts";
import { messageOf, redactText, ToolError } from "../../../core/kit/tool.ts";
import type { Graph } from "../graph.ts";
import type { LocalCache, Result } from "./local.ts";
import type { RemoteSettings } from "./remote_settings.ts";

const MAX_ARTIFACT_BYTES = 512 * 1024 * 1024;
/** How long the server may stay silent, and the slowest transfer that is waited for. */
const SILENCE_MS = 4000;
const SLOWEST_BYTES_PER_MS = 250;
const UPLOADS_AT_ONCE = 3;
const HINTS: Record<number, string> = {
  400: " Most servers need a team and a token: see HANZO_REMOTE_CACHE_TEAM and HANZO_REMOTE_CACHE_TOKEN.",
  401: " Check the token.",
  403: " Check the token and the team, or set read_only.",
};
const encoder = new TextEncoder();

/** One run's use of the server. After one failure it is left alone, so an outage costs one warning. */
export class RemoteCache {
  readonly #outage = new AbortController();
  readonly #lanes: Promise<void>[] = Array(UPLOADS_AT_ONCE).fill(Promise.resolve());
  #sent = 0;
  #takesUploads: boolean;

  constructor(readonly graph: Graph, readonly settings: RemoteSettings, readonly local: LocalCache) {
    this.#takesUploads = !settings.readOnly;
    if (settings.problem) this.#giveUp(settings.problem);
    else if (!/^https?:$/.test(URL.parse(settings.url)?.protocol ?? "")) {
      this.#giveUp("Its URL must start with https:// or http://.");
    } else if (!graph.context.network.enabled) this.#giveUp("The network is off.");
  }

  /** Its content goes into the local cache. It throws if the artifact is damaged or wrongly signed. */
  async fetch(key: string): Promise<Result | undefined> {
    const artifact = await this.#request(key, {}, 0, async (response, wait) => {
      if (response.status === 404) return void await response.body?.cancel();
      if (response.status !== 200) throw await refusal(response);
      const body = await gather(response.body!, (bytes) => wait(bytes));
      return { body, tag: response.headers.get("x-artifact-tag") };
    });
    if (!artifact) return undefined;
    const { body, tag } = artifact;
    if (!body) throw new ToolError("content_too_large", `It has over ${MAX_ARTIFACT_BYTES} bytes.`);
    if (this.settings.signingKey && !await this.#isSigned(key, body, tag)) {
      throw new ToolError("damaged_state", tag ? "Its signature is wrong." : "It has no signature.");
    }
    return await (await import("./archive.ts")).unpack(this.local, key, new Blob([body]), this.graph.context.signal);
  }

  /** Sends it while the run goes on. */
  send(result: Result): void {
    const lane = this.#sent++ % UPLOADS_AT_ONCE;
    this.#lanes[lane] = this.#lanes[lane].then(() => this.#upload(result))
      .catch((error) => this.graph.warn(`A result was not sent to the remote cache. ${messageOf(error)}`));
  }

  async idle(): Promise<void> {
    await Promise.all(this.#lanes);
  }

  async #upload(result: Result): Promise<void> {
    if (!this.#takesUploads || this.#outage.signal.aborted || this.graph.context.signal.aborted) return;
    const body = await gather((await import("./archive.ts")).pack(this.local, result));
    if (!body) throw new Error(`It has over ${MAX_ARTIFACT_BYTES} bytes.`);
    const headers = {
      "content-type": "application/octet-stream",
      "x-artifact-duration": String(result.duration_ms),
      ...this.settings.signingKey && { "x-artifact-tag": await this.#tagOf(result.key, body) },
    };
    const tooLarge = await this.#request(
      result.key,
      { method: "PUT", headers, body },
      body.length,
      async (response) => {
        if (![200, 201, 202, 204, 403, 413].includes(response.status)) throw await refusal(response);
        await response.body?.cancel();
        // A token that may only read is still good for that.
        if (response.status === 403 && this.#takesUploads) {
          this.#takesUploads = false;
          this.graph.warn(`The remote cache takes no results: it answered 403.${HINTS[403]}`);
        }
        return response.status === 413;
      },
    );
    if (tooLarge) throw new Error(`The server takes none of ${body.length} bytes.`);
  }

  /** `undefined` in an outage. `read` calls `wait` with the bytes that have come, which earn it more time. */
  async #request<T>(
    key: string,
    init: RequestInit & { headers?: Record<string, string> },
    bytes: number,
    read: (response: Response, wait: (bytes: number) => void) => Promise<T>,
  ): Promise<T | undefined> {
    if (this.#outage.signal.aborted) return undefined;
    const { context } = this.graph;
    const { url, token, team } = this.settings;
    const target = new URL(url);
    target.pathname = `${target.pathname.replace(/(\/v8(\/artifacts)?)?\/*$/, "")}/v8/artifacts/${key}`;
    if (team) target.searchParams.set(team.startsWith("team_") ? "teamId" : "slug", team);
    const headers = { ...init.headers, ...token && { authorization: `Bearer ${token}` } };
    const late = new AbortController();
    const started = performance.now();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const wait = (moved: number): void => {
      clearTimeout(timer);
      const left = started + SILENCE_MS + moved / SLOWEST_BYTES_PER_MS - performance.now();
      const limit = moved > bytes ? Math.min(left, SILENCE_MS) : left;
      timer = setTimeout(() => late.abort(new Error("It did not answer in time.")), limit);
    };
    try {
      wait(bytes);
      const signal = AbortSignal.any([late.signal, this.#outage.signal]);
      return await read(await context.network.fetch(target, { ...init, headers, signal }, { configured: true }), wait);
    } catch (error) {
      if (!context.signal.aborted) this.#giveUp(messageOf(late.signal.reason ?? error));
    } finally {
      clearTimeout(timer);
    }
  }

  #giveUp(reason: string): void {
    if (this.#outage.signal.aborted) return;
    this.#outage.abort();
    const { token } = this.settings;
    this.graph.warn(
      `The remote cache is not used in this run. ${redactText(token ? reason.replaceAll(token, "***") : reason, 500)}`,
    );
  }

  async #tagOf(key: string, body: Uint8Array): Promise<string> {
    return new Uint8Array(await crypto.subtle.sign("HMAC", await this.#secret(), this.#signed(key, body))).toBase64();
  }

  async #isSigned(key: string, body: Uint8Array, tag: string | null): Promise<boolean> {
    if (!tag || !/^[A-Za-z\d+/]{43}=$/.test(tag)) return false;
    return await crypto.subtle.verify(
      "HMAC",
      await this.#secret(),
      Uint8Array.fromBase64(tag),
      this.#signed(key, body),
    );
  }

  #secret(): Promise<CryptoKey> {
    const algorithm = { name: "HMAC", hash: "SHA-256" };
    return crypto.subtle.importKey("raw", encoder.encode(this.settings.signingKey), algorithm, false, [
      "sign",
      "verify",
    ]);
  }

  /** As turbo signs: each field after its length, with the team only if it is an id. */
  #signed(key: string, body: Uint8Array): Uint8Array<ArrayBuffer> {
    const { team = "" } = this.settings;
    const texts = ["artifact-signature:v2", key, team.startsWith("team_") ? team : ""];
    const fields = [...texts.map((text) => encoder.encode(text)), body].flatMap((field) => {
      const length = new Uint8Array(8);
      new DataView(length.buffer).setBigUint64(0, BigInt(field.length), true);
      return [length, field];
    });
    return concatBytes(fields) as Uint8Array<ArrayBuffer>;
  }
}

/** `undefined` if it is over the limit. */
async function gather(
  stream: ReadableStream<Uint8Array>,
  progress?: (bytes: number) => void,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > MAX_ARTIFACT_BYTES) return undefined;
    chunks.push(chunk);
    progress?.(size);
  }
  return concatBytes(chunks) as Uint8Array<ArrayBuffer>;
}

async function refusal(response: Response): Promise<Error> {
  await response.body?.cancel();
  return new Error(`It answered ${response.status}.${HINTS[response.status] ?? ""}`);
}
