import { ContentStore, writeUnflushed } from "../../../core/kit/snapshot.ts";
import { type StateFolder, writeAll } from "../../../core/kit/system.ts";
import { newerFormat, parseJson, ToolError } from "../../../core/kit/tool.ts";

/** What one run of a task gave. `files`, `log` and `value` are hashes of stored content. */
export interface Result {
  version: number;
  key: string;
  /** The digest of its outputs. */
  outputs: string;
  /** A list of `StoredFile`. It is missing when the outputs can be recognised and not restored. */
  files?: string;
  log?: string;
  value?: string;
  duration_ms: number;
}

export interface StoredFile {
  /** From the task's folder. */
  path: string;
  kind: "file" | "folder" | "link";
  mode: number;
  /** A file's SHA-256, or a link's target. */
  hash: string;
}

export const RESULT_VERSION = 1;
export const DEFAULT_MAX_BYTES = 5 * 1024 ** 3;
const SHA_256 = /^[\da-f]{64}$/;
/** A line for the size at the last count, and one for what each later run added. */
export const SIZES = "sizes";

/** The results on this machine: `results/` by key, and all that they name in `content/`. */
export class LocalCache {
  readonly folder: StateFolder;
  readonly results: StateFolder;
  readonly content: ContentStore;
  #addedBytes = 0;

  constructor(home: StateFolder) {
    this.folder = home.folder("cache");
    this.results = this.folder.folder("results");
    this.content = new ContentStore(this.folder.folder("content"));
  }

  /** Throws if it is damaged or newer. `name` starts with its key. */
  read(name: string): Result | undefined {
    const bytes = this.results.read(name);
    return bytes && parseResult(bytes, name.slice(0, 64), this.results.pathOf(name));
  }

  /** The time of a result's file is that of its last use. */
  markUsed(name: string): void {
    using file = this.results.open(name);
    file.utimeSync(new Date(), new Date());
  }

  write(name: string, result: Result): void {
    const text = JSON.stringify(result);
    writeUnflushed(this.results, name, text);
    this.#addedBytes += text.length;
  }

  async filesOf({ files }: Result): Promise<StoredFile[]> {
    const list = files === undefined ? [] : parseJson(new TextDecoder().decode(await this.content.read(files)));
    if (Array.isArray(list) && list.every(isStoredFile)) return list;
    throw new ToolError("damaged_state", "Its list of files is damaged.");
  }

  /** The hashes of all the content that a result needs. */
  async contentOf(result: Result): Promise<Set<string>> {
    const files = (await this.filesOf(result)).flatMap(({ kind, hash }) => kind === "file" ? [hash] : []);
    return new Set([result.files, result.log, result.value, ...files].filter((hash) => hash !== undefined));
  }

  /** Notes what this process added, and prunes if the cache may have outgrown its cap. */
  async close(maxBytes = DEFAULT_MAX_BYTES): Promise<void> {
    const added = this.#addedBytes + this.content.addedBytes;
    if (added === 0) return;
    this.#addedBytes = this.content.addedBytes = 0;
    const lines = new TextDecoder().decode(this.folder.read(SIZES)).split("\n").filter(Boolean);
    const total = lines.reduce((sum, line) => sum + Number(line), added);
    if (lines.length === 0 || lines.length > 1000 || !(total <= maxBytes)) {
      return await (await import("./prune.ts")).prune(this, maxBytes);
    }
    using file = this.folder.open(SIZES, { append: true });
    writeAll(file, `${added}\n`);
  }
}

export function parseResult(bytes: Uint8Array, key: string, source: string): Result {
  const result = parseJson(new TextDecoder().decode(bytes)) as Result | null | undefined;
  if (result && result.version > RESULT_VERSION) throw newerFormat(source);
  const isWhole = result?.version === RESULT_VERSION && result.key === key && typeof result.outputs === "string" &&
    [result.files, result.log, result.value].every((hash) => hash === undefined || SHA_256.test(hash));
  if (isWhole) return result;
  throw new ToolError("damaged_state", "Its record is damaged.");
}

function isStoredFile(file: StoredFile | null): boolean {
  return typeof file?.path === "string" && typeof file.hash === "string" && Number.isInteger(file.mode) &&
    ["file", "folder", "link"].includes(file.kind);
}
